from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import connect, given
from gateway.cli.options import Devices, Json, Tags, TaskId
from gateway.cli.task_display import print_task

PANEL = "Tasks"


def command(
    task: TaskId,
    device: Devices = None,
    tag: Tags = None,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="What to call the copy.")] = None,
    as_json: Json = False,
) -> None:
    """Copy a task, such as a weekly programme, to other devices.

    gateway copy timer-001 --device bedroom
    """
    copied = connect().post("/tasks/{}/copy", given(devices=device, tags=tag, name=name), task)
    output.print_json(copied) if as_json else print_task(copied, "Saved")
