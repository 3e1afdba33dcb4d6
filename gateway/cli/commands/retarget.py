from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import Document, connect
from gateway.cli.options import Devices, Json, Tags, TaskId, Yes
from gateway.domain.errors import listed

PANEL = "Tasks"


def command(
    task: TaskId,
    devices: Devices = None,
    tags: Tags = None,
    instruction: Annotated[str | None, typer.Option(metavar="TEXT", help="Also change what it does.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and stop.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Cancel a task and create it again for other devices, in one step.

    Without --device or --tag, it adds the devices that the task's tags match now. The schedule carries on, and each
    task links to the other.
    """
    api, body = connect(), {"devices": devices or [], "tags": tags or [], "instruction": instruction}
    answer = api.post("/tasks/{}/recreate", body | {"dry_run": True}, task)
    if not as_json:
        _print_change(answer["tasks"][0])
    if not dry_run:
        output.confirm(f"Cancel {task} and create this in its place?", yes)
        answer = api.post("/tasks/{}/recreate", body | {"expect": answer["digest"]}, task)
    if as_json:
        output.print_json(answer)
    elif not dry_run:
        output.say("Created ", output.styled(answer["tasks"][0]["id"], "bold"), f" in place of {task}.")


def _print_change(change: Document) -> None:
    devices = [
        (label, f"{len(change[key]):,}: {listed(change[key])}" if change[key] else None)
        for label, key in (("Adds", "added"), ("Drops", "removed"))
    ]
    output.fields([("When", change["schedule_summary"]), ("Does", change["summary"]), *devices])
    for warning in change["warnings"]:
        output.warn(warning)
