"""Arguments and options that several commands take, with their shell completion."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

from gateway.cli.client import connect
from gateway.cli.output import inert
from gateway.domain.errors import GatewayError


def completing(path: str, *fields: str, searched: bool = False) -> Callable[[str], list[tuple[str, str]]]:
    """Completes any of these fields of the items of a list."""

    def complete(incomplete: str) -> list[tuple[str, str]]:
        try:
            api = connect()
            api.timeout = 2
            items = api.items(path, limit=1000, q=incomplete if searched and incomplete else None)
        except GatewayError:
            return []
        return [
            (inert(item[field]), inert(item.get("name", "") if field == "id" else item["id"]))
            for item in items
            for field in fields
            if field == "id" or item[field] != item["id"]
        ]

    return complete


complete_task = completing("/tasks", "id", searched=True)
complete_device = completing("/devices", "id", "name", searched=True)
complete_agent = completing("/agents", "id")


def complete_zone(incomplete: str) -> list[str]:
    from gateway.domain.time import zone_names

    return [name for name in zone_names().values() if name.startswith(incomplete)]


def task_id(given: str) -> str:
    return f"timer-{given:0>3}" if given.isdecimal() else given


Json = Annotated[bool, typer.Option("--json", help="Print JSON, as the HTTP API gives it.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what it would do, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
_TASK: dict[str, Any] = {
    "help": "A task's id, such as timer-001, or just its number.",
    "parser": task_id,
    "autocompletion": complete_task,
}
TaskId = Annotated[str, typer.Argument(metavar="TASK", **_TASK)]
TaskIds = Annotated[list[str], typer.Argument(metavar="TASK...", **_TASK)]
SomeTaskIds = Annotated[list[str] | None, typer.Argument(metavar="TASK...", **_TASK)]
DeviceId = Annotated[
    str, typer.Argument(metavar="DEVICE", help="A device's id or name.", autocompletion=complete_device)
]
Devices = Annotated[
    list[str] | None,
    typer.Option(
        "--device", "-d", metavar="DEVICE", help="A device's id or name; repeatable.", autocompletion=complete_device
    ),
]
Tags = Annotated[
    list[str] | None, typer.Option("--tag", "-t", metavar="TAG", help="The devices that have this tag now; repeatable.")
]
Timezone = Annotated[
    str | None,
    typer.Option("--timezone", metavar="ZONE", help="An IANA name, such as Asia/Tokyo.", autocompletion=complete_zone),
]
AgentId = Annotated[
    str | None, typer.Option("--agent", metavar="AGENT", help="The agent to act as.", autocompletion=complete_agent)
]
Broker = Annotated[
    str | None, typer.Option("--broker", metavar="URL", help="mqtt://HOST:PORT or mqtts://HOST:PORT (GATEWAY_BROKER).")
]
Database = Annotated[
    str | None, typer.Option("--database", metavar="URL", help="Default: SQLite in the data folder (GATEWAY_DATABASE).")
]
