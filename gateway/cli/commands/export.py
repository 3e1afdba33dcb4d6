from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import typer

from gateway.cli import files, output, yaml_text
from gateway.cli.client import Client, connect
from gateway.cli.options import complete_task, task_id
from gateway.domain.errors import Refused

PANEL = "Manage"


def command(
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="By default standard output.")
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="Write the runs, as CSV.")] = False,
    task: Annotated[
        str | None,
        typer.Option("--task", metavar="TASK", help="With --history: only its runs.", autocompletion=complete_task),
    ] = None,
    status: Annotated[
        Literal["succeeded", "failed", "skipped"] | None,
        typer.Option("--status", metavar="STATUS", help="With --history: succeeded, failed or skipped."),
    ] = None,
) -> None:
    """Write the scheduled and paused tasks as YAML for `gateway apply`, or the history as CSV."""
    if not history and (task or status):
        raise Refused("--task and --status choose runs; add --history, or leave them out.")
    if not history and file and file.suffix.lower() == ".csv":
        raise Refused(f"Tasks are written as YAML, not as {file}; end the name with .yaml, or add --history.")
    api = connect()
    with files.written(file) as target:
        if history:
            for piece in _pieces(api, task and task_id(task), status):
                target.write(piece)
        else:
            answer = api.get("/export/tasks")
            target.write(yaml_text.dump({"tasks": answer["tasks"]}))
            for warning in answer["warnings"]:
                output.warn(warning)
    if file and str(file) != "-":
        output.note(f"Wrote {'the history' if history else output.counted(len(answer['tasks']), 'task')} to {file}.")


def _pieces(api: Client, task: str | None, status: str | None) -> Iterator[bytes]:
    """Apart from the writing, so that a full disk is not taken for a lost gateway."""
    with api.open("GET", "/export/history", task_id=task, status=status) as answer:
        while piece := answer.read(2**16):
            yield piece
