from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import ApiError, connect
from gateway.cli.options import Json, TaskIds, Yes
from gateway.domain.errors import Conflict, listed

PANEL = "Tasks"


def command(
    tasks: TaskIds,
    yes: Yes = False,
    drop_follow_ups: Annotated[
        bool, typer.Option("--drop-follow-ups", help="Even if a temporary change has not been undone yet.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Delete tasks with their history and logs.

    Asks first about a task that is still open.
    """
    api = connect()
    found = [api.get("/tasks/{}", task) for task in dict.fromkeys(tasks)]
    if still_open := [
        f"{one['id']} ({one['name']})" for one in found if one["status"] not in ("completed", "cancelled")
    ]:
        output.confirm(f"Delete {listed(still_open)}, still open, with all history?", yes)
    for task in found:
        try:
            api.delete("/tasks/{}", task["id"], drop_follow_ups=drop_follow_ups or None)
        except ApiError as problem:
            raise Conflict(str(problem).replace("drop_follow_ups", "--drop-follow-ups")) from None
        if not as_json:
            output.say("Deleted ", output.styled(task["id"], "bold"), f": {task['name']}")
    if as_json:
        output.print_json({"deleted": [task["id"] for task in found]})
