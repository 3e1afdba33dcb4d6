from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import connect
from gateway.cli.options import Json, TaskId
from gateway.cli.run_display import await_run, print_run

PANEL = "Tasks"


def command(
    task: TaskId,
    only_failed: Annotated[
        bool, typer.Option("--only-failed", help="Only for the devices that failed in its last run.")
    ] = False,
    no_wait: Annotated[bool, typer.Option("--no-wait", help="Return as soon as the run is queued.")] = False,
    as_json: Json = False,
) -> None:
    """Run a task now, and show what the devices did.

    Its schedule stays as it is. The exit status is 1 unless the run succeeds.
    """
    api = connect()
    run = api.call("POST", "/tasks/{}/run", task, only_failed=only_failed or None)
    for reason in run.get("left_out", ()):
        output.warn(reason)
    try:
        run = run if no_wait else await_run(api, run)
    except KeyboardInterrupt:
        output.note()
        output.note(f"The run goes on; `gateway history {run['id']}` shows how it ends.")
        raise
    output.print_json(run) if as_json else print_run(run)
    if not no_wait and run["status"] != "succeeded":
        raise typer.Exit(1)
