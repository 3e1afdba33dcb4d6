"""Pausing, resuming and cancelling, which differ only in their words."""

from collections.abc import Sequence

from gateway.cli import output
from gateway.cli.client import connect
from gateway.cli.output import moment, styled


def apply(action: str, done: str, task_ids: Sequence[str], as_json: bool) -> None:
    api, changed = connect(), []
    # A mistyped id stops the command before anything has changed.
    for task_id in [api.get("/tasks/{}", task_id)["id"] for task_id in dict.fromkeys(task_ids)]:
        task = api.post(f"/tasks/{{}}/{action}", None, task_id)
        changed.append(task)
        if not as_json:
            output.say(f"{done} ", styled(task["id"], "bold"), f": {task['name']}")
            undoing = (moment(run["due_at"]) for run in task["follow_ups"])
            output.fields([("Next run", moment(task["next_run_at"])), *output.labelled("Still undoes", undoing)])
    if as_json:
        output.print_one_or_all(changed)
