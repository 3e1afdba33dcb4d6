from itertools import chain
from typing import Annotated, Literal

import typer

from gateway.cli.client import connect
from gateway.cli.listing import Limit, page_size, print_list
from gateway.cli.options import Json, complete_device
from gateway.cli.task_display import print_tasks

PANEL = "Tasks"

Status = Literal["scheduled", "paused", "completed", "cancelled"]


def command(
    words: Annotated[
        str | None, typer.Argument(metavar="WORDS", help="Search ids, names, instructions and device names.")
    ] = None,
    active: Annotated[
        bool | None,
        typer.Option("--active/--completed", help="Only open tasks, or only ended ones.", show_default=False),
    ] = None,
    status: Annotated[
        Status | None, typer.Option("--status", metavar="STATUS", help="scheduled, paused, completed or cancelled.")
    ] = None,
    device: Annotated[
        str | None,
        typer.Option(
            "--device", "-d", metavar="DEVICE", help="Only this device's tasks.", autocompletion=complete_device
        ),
    ] = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List tasks, the open ones first."""
    api, size = connect(), page_size(limit, as_json)
    views = ["active", "completed"] if active is None else ["active" if active else "completed"]
    tasks = chain(*(api.walk("/tasks", page_size=size, view=v, status=status, device=device, q=words) for v in views))
    filtered = words or status or device or active is not None
    empty = "No task matches." if filtered else "No tasks yet. `gateway add --help` shows how to create one."
    print_list(tasks, print_tasks, empty, limit, as_json)
