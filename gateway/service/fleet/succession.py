"""One task takes the place of another in one transaction, so that no occurrence is lost or runs twice."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain import tasks as rules
from gateway.domain.errors import Conflict
from gateway.domain.runs import SCHEDULED, Run
from gateway.domain.tasks import Task, TaskStatus
from gateway.domain.time import Instant
from gateway.store import ledger, lineage, task_log, tasks
from gateway.store.tasks import Draft


class Succession(NamedTuple):
    old: Task  # as it was when the draft was made
    draft: Draft  # its timing is filled in from the old task
    warnings: list[str]
    schedule: str  # the old one, but for the devices that it names


class Handover(NamedTuple):
    old: Task
    new: Task
    dropped: Sequence[Run]


def hand_over(connection: Connection, successions: Sequence[Succession], now: Instant) -> list[Handover]:
    closed = [_close(connection, succession, now) for succession in successions]
    (saved,) = tasks.create(connection, [[draft for _, draft, _ in closed]])
    if isinstance(saved, Conflict):
        raise saved
    done = [Handover(old, new, dropped) for (old, _, dropped), (new, _) in zip(closed, saved, strict=True)]
    lineage.link(connection, [(new.id, old.id) for old, new, _ in done])
    for old, new, _ in done:
        for task, event, field, other in ((old, "cancelled", "replaced_by", new), (new, "recreated", "replaces", old)):
            line = {"at": now, "level": "info", "event": f"task.{event}", "task_id": ids.task_id(task.id)}
            task_log.append(connection, task.id, line | {field: ids.task_id(other.id)})
    return done


def _close(connection: Connection, succession: Succession, now: Instant) -> tuple[Task, Draft, Sequence[Run]]:
    number, name = succession.old.id, ids.task_id(succession.old.id)
    dropped = ledger.drop_queued(connection, number, now, "cancelled", "the task was cancelled")
    old = tasks.get(connection, number)
    cancelled = rules.cancel(old)
    if old.version != succession.old.version:
        raise Conflict(f"Task {name} was changed just now, so nothing was recreated; try again.")
    # A run that was still waiting has sent nothing, so its occurrence passes to the new task.
    owed = [run.due_at for run in dropped if run.trigger in SCHEDULED]
    due = max(owed) if owed and old.status == TaskStatus.SCHEDULED else old.next_run_at
    if old.runs_left == 0:
        raise Conflict(f"Task {name} is in its last run, so nothing was recreated; try again when that has ended.")
    new = succession.draft.task._replace(
        status=old.status, schedule=succession.schedule, armed_at=old.armed_at, next_run_at=due, runs_left=old.runs_left
    )
    new = new._replace(skip_at=old.skip_at, resume_at=old.resume_at, holiday=old.holiday)
    if schedule_id := rules.schedule_name(old.key, old.conversation_id):
        # Or the model could not remove it, and setting it again would add a twin.
        new = new._replace(key=f"{old.conversation_id}/{schedule_id}/replaces/{name}")
    return tasks.change(connection, old, cancelled), succession.draft._replace(task=new), dropped
