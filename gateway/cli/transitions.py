"""Pausing, resuming, skipping and cancelling, which differ only in their words."""

from collections.abc import Sequence
from typing import Annotated

import typer

from gateway.cli import output
from gateway.cli.client import Document, connect, given
from gateway.cli.output import moment, styled
from gateway.cli.task_display import coming_up, print_warnings
from gateway.domain.errors import Refused, listed

Everything = Annotated[bool, typer.Option("--all", help="Every active task.")]
Until = Annotated[
    str | None,
    typer.Option("--until", metavar="WHEN", help="Resume by itself: 2027-03-01, 'Monday', 'tomorrow at 6 PM'."),
]


def selection(
    tasks: Sequence[str] | None, devices: Sequence[str] | None, tags: Sequence[str] | None, everything: bool
) -> Document:
    """Empty when the tasks are named one by one."""
    if bool(tasks) + bool(devices or tags) + everything != 1:
        raise Refused("Choose the tasks in one way: by id, with --device and --tag, or with --all.")
    return given(devices=devices, tags=tags, all=everything or None)


def print_switched(done: str, answer: Document, as_json: bool) -> None:
    if as_json:
        output.print_json(answer)
        return
    which = f": {listed(answer['tasks'])}" if 0 < answer["changed"] == len(answer["tasks"]) else "."
    output.say(f"{done} {output.counted(answer['changed'], 'task')}{which}")
    unchanged = output.counted(answer["unchanged"], "task") if answer["unchanged"] else None
    output.fields([("Until", moment(answer["resume_at"]) if answer["changed"] else None), ("Left alone", unchanged)])
    print_warnings(answer)


def apply(
    action: str, done: str, task_ids: Sequence[str], as_json: bool, body: Document | None = None, method: str = "POST"
) -> None:
    api, changed = connect(), []
    # A mistyped id stops the command before anything has changed.
    for task_id in [api.get("/tasks/{}", task_id)["id"] for task_id in dict.fromkeys(task_ids)]:
        task = api.call(method, f"/tasks/{{}}/{action}", task_id, body=body)
        changed.append(task)
        if not as_json:
            output.say(f"{done} ", styled(task["id"], "bold"), f": {task['name']}")
            undoing = (moment(run["due_at"]) for run in task["follow_ups"])
            output.fields([*coming_up(task), *output.labelled("Still undoes", undoing)])
    if as_json:
        output.print_one_or_all(changed)
