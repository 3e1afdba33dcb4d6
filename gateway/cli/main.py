"""The entry point. Only the command that is asked for is imported."""

import atexit
import gc
import sys
from collections.abc import Iterator, MutableMapping
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from gateway.cli import commands, location, output
from gateway.domain.errors import GatewayError

PANELS = ("Start", "Tasks", "History", "Devices", "Manage")

_CONTEXT: dict[str, Any] = {"help_option_names": ["-h", "--help"]}


def _typer(**options: Any) -> typer.Typer:
    return typer.Typer(context_settings=_CONTEXT, **options)


def _build(function: Any, name: str | None = None) -> Any:
    single = _typer(add_completion=False)
    single.command(name)(function)
    return typer.main.get_command(single)


def _spare_validation(parameter: Any) -> None:
    """Typer imports pydantic to validate even an option that was left out, which doubles a command's time."""
    validate = parameter.process_value

    def process_value(ctx: Any, value: Any) -> Any:
        if parameter.required or (value is not None and parameter.rich_help_panel != location.PANEL):
            return validate(ctx, value)
        return parameter.callback(ctx, parameter, value) if parameter.callback else value

    parameter.process_value = process_value


def _completed(command: Any) -> Any:
    """Give a command and its subcommands the options that say which gateway is meant."""
    taken = {flag for parameter in command.params for flag in parameter.opts}
    command.params += [option for option in _build(location.options).params if taken.isdisjoint(option.opts)]
    for parameter in command.get_params(typer.Context(command, **_CONTEXT)):
        _spare_validation(parameter)
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""  # the help would say <bool>, as if a value were needed
    if not isinstance(command, _Root):
        for subcommand in getattr(command, "commands", {}).values():
            _completed(subcommand)
    return command


class _Commands(MutableMapping[str, Any]):
    """The modules in `gateway.cli.commands`, each loaded on first use."""

    def __init__(self) -> None:
        files = sorted(Path(commands.__file__).parent.glob("[a-z]*.py"))
        self._loaded: dict[str, Any] = dict.fromkeys(file.stem.replace("_", "-") for file in files)

    def __getitem__(self, name: str) -> Any:
        if self._loaded[name] is None:
            module = import_module(f"{commands.__name__}.{name.replace('-', '_')}")
            command = _build(module.command) if hasattr(module, "command") else typer.main.get_group(module.app)
            command.name, command.rich_help_panel = name, getattr(module, "PANEL", PANELS[-1])
            self._loaded[name] = _completed(command)
        return self._loaded[name]

    def __setitem__(self, name: str, command: Any) -> None:
        self._loaded[name] = command

    def __delitem__(self, name: str) -> None:
        del self._loaded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaded)

    def __len__(self) -> int:
        return len(self._loaded)


class _Root(TyperGroup):
    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        self.commands = _Commands()

    def list_commands(self, ctx: Any) -> list[str]:
        order = {panel: place for place, panel in enumerate(PANELS)}
        panels = {name: getattr(command, "rich_help_panel", "") for name, command in self.commands.items()}
        return sorted(panels, key=lambda name: order.get(panels[name], len(order)))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        output.say(f"device-gateway {version('device-gateway')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Say it once. The gateway runs it on time, never twice, and tells you what the device did.

    New here? Try `gateway demo`.
    """


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal that lacks a character still gets the rest
    root = _typer(cls=_Root, no_args_is_help=True, callback=_root)
    try:
        _completed(typer.main.get_command(root))(prog_name="gateway")
    except GatewayError as problem:
        output.error(problem)
        sys.exit(1)
    finally:
        atexit.register(gc.freeze)  # collecting garbage on the way out takes a tenth of a short command's time
