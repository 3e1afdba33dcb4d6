"""Commands with subcommands, such as `gateway devices`."""

from typing import Any

import typer
from typer.core import TyperGroup


class _ListsByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and not {*self.commands, *ctx.help_option_names} & set(args):
            named = args and not args[0].startswith("-") and "show" in self.commands
            args = ["show" if named else "list", *args]
        return super().parse_args(ctx, args)


def collection(summary: str) -> typer.Typer:
    """With no subcommand it means `list`, and with only a name, `show`."""
    return typer.Typer(cls=_ListsByDefault, help=summary)
