"""A run's log lines. They are made from its record, so they are stored once and last as long as it does."""

from collections.abc import Iterator
from typing import Any

from gateway.domain import ids
from gateway.domain.runs import GOOD, Run, RunStatus

Line = dict[str, Any]  # has `at` (an instant), `level` and `event`


def run_lines(run: Run) -> Iterator[Line]:
    """Oldest first."""
    yield from opening_lines(run)
    yield from closing_lines(run)


def _bound(run: Run) -> Line:
    return {"task_id": ids.task_id(run.task_id), "run_id": ids.run_id(run.id), "session_id": ids.session_id(run.id)}


def opening_lines(run: Run) -> Iterator[Line]:
    if run.started_at is not None:
        yield {
            "at": run.started_at,
            "level": "info",
            "event": "run.started",
            **_bound(run),
            "trigger": run.trigger,
            "late_ms": run.started_at - run.due_at,
            "missed": run.missed,
        }
    elif run.status == RunStatus.QUEUED:
        yield {"at": run.due_at, "level": "info", "event": "run.queued", **_bound(run), "waiting_for": run.waiting_for}


def closing_lines(run: Run) -> Iterator[Line]:
    bound = _bound(run)
    for entry in run.transcript:
        yield {"level": "info", **bound, **entry}
    for action in run.actions:
        if action["outcome"]:
            line: Line = {"level": "info" if action["outcome"] in GOOD else "warning", "event": "action.finished"}
            line |= bound | action
            line["device_id"] = line.pop("device")
            line["at"] = line.pop("settled_at", run.finished_at)
            line.pop("sent_at", None)
            yield line
    if run.finished_at is not None:
        line = {
            "at": run.finished_at,
            "level": "info" if run.status == RunStatus.SUCCEEDED else "warning",
            "event": "run.finished",
            **bound,
            "status": run.status,
            "duration_ms": run.finished_at - (run.started_at or run.finished_at),
        }
        yield line | {"reason": run.reason, "detail": run.error or run.result} if run.reason else line
