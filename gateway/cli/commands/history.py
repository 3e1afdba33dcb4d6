from functools import partial
from typing import Annotated, Literal

import typer

from gateway.cli import output
from gateway.cli.client import connect
from gateway.cli.listing import Limit, page_size, print_list
from gateway.cli.options import Json, complete_task, task_id
from gateway.cli.run_display import print_run, print_runs

PANEL = "History"

Status = Literal["queued", "running", "succeeded", "failed", "skipped"]


def command(
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="TASK|RUN",
            help="One task's runs, or one run in full, such as run-001.",
            autocompletion=complete_task,
        ),
    ] = None,
    status: Annotated[
        Status | None, typer.Option("--status", metavar="STATUS", help="queued, running, succeeded, failed or skipped.")
    ] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """List runs, newest first, or show one in full."""
    api = connect()
    if subject and subject.startswith("run-"):
        run = api.get("/runs/{}", subject)
        output.print_json(run) if as_json else print_run(run, in_full=True)
        return
    place = ("/runs",) if subject is None else ("/tasks/{}/runs", task_id(subject))
    runs = api.walk(*place, page_size=page_size(limit, as_json), status=status)
    show = partial(print_runs, of_one_task=subject is not None)
    print_list(runs, show, f"No {status} runs." if status else "No runs yet.", limit, as_json)
