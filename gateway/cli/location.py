"""Which gateway a command means. Flags beat GATEWAY_* variables, which beat the configuration file.

`settings(**flags)` gives the full, validated `Settings`, for commands that start a gateway, or reach its broker or
database. It costs the import of pydantic, so `connect()` reads only the little it needs, through `setting`.
"""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.domain.errors import Refused

if TYPE_CHECKING:
    from gateway.settings import Settings

PANEL = "Which gateway"

flags: dict[str, Path] = {}  # `data_dir` and `config`, where given


def _remember(param: typer.CallbackParam, value: str | None) -> None:
    if value is not None and param.name:
        flags[param.name] = Path(value)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, callback=_remember, expose_value=False, rich_help_panel=PANEL)


def options(
    data_dir: Annotated[str | None, _option("DIR", "Its data folder (GATEWAY_DATA_DIR).")] = None,
    config: Annotated[str | None, _option("FILE", "Its TOML configuration (GATEWAY_CONFIG).")] = None,
) -> None:
    """Declares the options that every command gets."""


def config_file() -> Path | None:
    given = flags.get("config") or os.environ.get("GATEWAY_CONFIG")
    return Path(given).expanduser() if given else None


def settings(**given: Any) -> "Settings":
    """A flag of None was not given."""
    from gateway.settings import load_settings

    return load_settings(config_file(), **{"data_dir": flags.get("data_dir")} | given)


@cache
def _configured(config: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as problem:
        settings()  # says what is wrong with the file, in the same words as `serve`
        raise Refused(f"Cannot read the configuration {config}: {problem}.") from None


def setting(name: str) -> str | None:
    """One text setting, not validated."""
    if given := flags.get(name) or os.environ.get(f"GATEWAY_{name.upper()}"):
        return str(given)
    config = config_file()
    if config is None or not (value := _configured(config).get(name)):
        return None
    return str(config.parent / Path(str(value)).expanduser() if name.endswith(("_dir", "_file")) else value)


def data_dir() -> Path:
    if folder := setting("data_dir"):
        return Path(folder).expanduser().absolute()
    from platformdirs import user_data_path

    return user_data_path("device-gateway", appauthor=False)


def database_file(url: str | None) -> Path:
    from gateway.store.database import sqlite_path

    if os.environ.get("GATEWAY_URL") and not (url or flags or setting("data_dir") or setting("database")):
        raise Refused(
            "This command works on the gateway's files, not through GATEWAY_URL. "
            "Run it on the gateway's machine, with --data-dir."
        )
    return sqlite_path(settings(database=url).database_url)
