"""Configuration. Flags beat GATEWAY_* variables, which beat the TOML file."""

import tomllib
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, EnvSettingsSource, SettingsConfigDict, SettingsError

from gateway.domain.errors import Refused, quoted, suggestion
from gateway.domain.time import zone_name


def host_and_port(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit("//" + address)
        if parts.hostname and parts.port is not None and not parts.path:
            return parts.hostname, parts.port
    except ValueError:
        pass
    raise ValueError(f"{quoted(address)} is not HOST:PORT; write, for example, 127.0.0.1:8780")


class Settings(BaseSettings):
    """config/gateway.example.toml explains each setting."""

    model_config = SettingsConfigDict(env_prefix="GATEWAY_", env_nested_delimiter="__", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=lambda: user_data_path("device-gateway", appauthor=False))
    database: str | None = Field(None, repr=False)
    timezone: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    listen: str = "127.0.0.1:8780"
    token: SecretStr | None = None
    tls_cert_file: Path | None = None
    tls_key_file: Path | None = None

    broker: str | None = Field(None, repr=False)
    broker_username: str | None = None
    broker_password: SecretStr | None = None
    broker_ca_file: Path | None = None
    broker_cert_file: Path | None = None
    broker_key_file: Path | None = None
    broker_protocol: Literal["auto", "5", "3.1.1"] = "auto"
    broker_keepalive_seconds: int = Field(15, ge=1, le=3600)
    embedded_broker_listen: str = "127.0.0.1:1883"
    announce_runs: bool = True
    device_chat: bool = False

    timeout_seconds: float = Field(300, ge=1, le=86_400)
    stale_after_seconds: float = Field(3600, ge=1, le=1e9)
    max_awaiting_replies: int = Field(500, ge=1, le=60_000)
    mesh_gap_seconds: float = Field(0.25, ge=0, le=60)
    shutdown_grace_seconds: float = Field(10, ge=0, le=3600)

    max_devices: int = Field(100_000, ge=1)
    history_runs: int = Field(1_000_000, ge=100)
    history_runs_per_task: int = Field(1000, ge=1)

    adapters: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @field_validator("listen", "embedded_broker_listen")
    @classmethod
    def _address(cls, address: str) -> str:
        host_and_port(address)
        return address

    @field_validator("timezone")
    @classmethod
    def _zone(cls, name: str | None) -> str | None:
        return name and zone_name(name)

    @field_validator("data_dir")
    @classmethod
    def _folder(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @model_validator(mode="after")
    def _certificate_with_key(self) -> Self:
        if self.tls_key_file and not self.tls_cert_file:
            raise ValueError("tls_key_file is set without tls_cert_file; set both for HTTPS")
        return self

    @property
    def database_url(self) -> str:
        return self.database or f"sqlite:///{self.data_dir / 'gateway.db'}"


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """A flag of None was not given."""
    values = _read(config) if config else {}
    for name in values.keys() - Settings.model_fields.keys():
        raise Refused(f"{config} has the unknown setting {quoted(name)}.{suggestion(name, Settings.model_fields)}")
    try:
        values = _merged(values, EnvSettingsSource(Settings)())
        return Settings(**values | {name: value for name, value in flags.items() if value is not None})
    except SettingsError as problem:
        raise Refused(f"A GATEWAY_* variable is not valid: {problem}; a table is written as JSON.") from None
    except ValidationError as problem:
        raise Refused(" ".join(map(_complaint, problem.errors()))) from None


def _complaint(error: Any) -> str:
    name = ".".join(map(str, error["loc"]))
    secret = any(word in name for word in ("password", "token", "key", "broker", "database"))
    shown = "" if secret or isinstance(error["input"], dict) else f" {quoted(error['input'])}"
    return f"The setting {name}{shown} is not valid: {error['msg'].removeprefix('Value error, ')}."


def _merged(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    tables = [
        name for name in lower.keys() & upper.keys() if isinstance(lower[name], dict) and isinstance(upper[name], dict)
    ]
    return lower | upper | {name: _merged(lower[name], upper[name]) for name in tables}


def _read(config: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except OSError as problem:
        raise Refused(f"Cannot read the configuration {config}: {problem.strerror}. Check the path.") from None
    except ValueError as problem:
        raise Refused(f"The configuration {config} is not valid TOML in UTF-8: {problem}.") from None
    # A path in the file means the same wherever the gateway is started from.
    paths = {
        name: value for name, value in values.items() if name.endswith(("_dir", "_file")) and isinstance(value, str)
    }
    return values | {name: config.parent / Path(value).expanduser() for name, value in paths.items()}
