from typing import Annotated

import typer

from gateway.cli import transitions
from gateway.cli.options import Json, TaskIds

PANEL = "Tasks"


def command(
    tasks: TaskIds,
    undo: Annotated[bool, typer.Option("--undo", help="Let it run after all.")] = False,
    as_json: Json = False,
) -> None:
    """Skip the next run of tasks.

    It goes on record as skipped at its time, and the run after it happens as usual.
    """
    if undo:
        transitions.apply("skip", "No longer skipping", tasks, as_json, method="DELETE")
    else:
        transitions.apply("skip", "Skipping", tasks, as_json)
