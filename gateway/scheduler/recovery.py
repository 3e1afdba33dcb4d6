"""Putting the stored state right after a stop, a damaged task or a clock that went back. Runs on a database thread."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain.occurrences import Recurring
from gateway.domain.runs import Run, RunStatus, interrupted
from gateway.domain.schedule import Interval, load_schedule
from gateway.domain.tasks import DAMAGE, FINISHED, Task, TaskStatus
from gateway.domain.time import Instant, iso
from gateway.scheduler import restore
from gateway.store import facts, ledger, runs, task_log, tasks
from gateway.store.tables import tasks as table

# Smaller corrections are ordinary clock discipline, and waiting them out repeats nothing.
BACKWARD_JUMP_MS = 2000

log = structlog.get_logger()


class Backlog(NamedTuple):
    queued: list[Run]  # oldest first
    tasks: dict[int, Task]
    overtaking: list[Run]  # runs that started after a queued one was due


def recover(connection: Connection, now: Instant, live: Collection[int], clock_went_back: bool) -> list[Run]:
    """Close the runs that a stop cut off, and follow a clock that was set back. Gives the closed runs."""
    if facts.get(connection, facts.COPIED_AT) is not None:
        # A backup that was put in place by hand.
        restore.settle(connection, now)
    cut_off = [interrupted(run, now) for run in runs.with_status(connection, RunStatus.RUNNING) if run.id not in live]
    ledger.write(connection, [], [ledger.Progress(run, RunStatus.RUNNING) for run in cut_off])
    newest = runs.page(connection, before=None, limit=1)
    last_seen = max(facts.get(connection, facts.LAST_SEEN_AT) or 0, *(run.started_at or 0 for run in newest), 0)
    if clock_went_back or now < last_seen - BACKWARD_JUMP_MS:
        log.warning("clock.went_back", now=iso(now), last_recorded=iso(last_seen))
        _rewind(connection, now)
    facts.put(connection, facts.LAST_SEEN_AT, now)
    return cut_off


def _rewind(connection: Connection, now: Instant) -> None:
    ahead = (table.c.armed_at > now) | (table.c.last_due_at > now)
    for task in tasks.where(connection, table.c.next_run_at > now, ahead):
        # A damaged task is set aside when it comes due.
        with suppress(*DAMAGE):
            schedule = load_schedule(task.schedule)
            if isinstance(schedule, Recurring):
                due = _first_not_run(connection, task, schedule, schedule.first(now, task.timezone))
                if due is not None and due < (task.next_run_at or 0):
                    tasks.change(connection, task, {"next_run_at": due})


def _first_not_run(connection: Connection, task: Task, schedule: Recurring, due: Instant | None) -> Instant | None:
    already = set() if due is None else runs.occurrences(connection, task.id, due)
    while due is not None and due in already:
        due = schedule.following(due, task.timezone)
    return due


def is_retracing(task: Task) -> bool:
    """Whether the task is due at a time that it has been through before, which only a clock set back can cause."""
    due = task.next_run_at or 0
    return due < task.armed_at or (task.last_due_at is not None and due <= task.last_due_at)


def realign(connection: Connection, numbers: Sequence[int], now: Instant) -> list[Task]:
    """Move retracing tasks past what already ran."""
    realigned = []
    for task in tasks.by_ids(connection, numbers):
        schedule, due = load_schedule(task.schedule), task.next_run_at
        if isinstance(schedule, Recurring) and due is not None and is_retracing(task):
            last = task.last_due_at or 0
            if now >= max(last, task.armed_at):
                # The clock has caught up, so the task goes on from where it really was.
                on_course = last >= task.armed_at and isinstance(schedule, Interval)
                due = (
                    schedule.following(last, task.timezone)
                    if on_course
                    else schedule.first(max(last, task.armed_at), task.timezone)
                )
            else:
                latest = schedule.latest(due, max(due, now), task.timezone).due
                fresh = _first_not_run(connection, task, schedule, latest)
                due = due if fresh == latest else fresh
            if due != task.next_run_at:
                ended = {} if due is not None else {"status": TaskStatus.COMPLETED}
                task = tasks.change(connection, task, {"next_run_at": due} | ended)
        realigned.append(task)
    return realigned


def set_aside(connection: Connection, number: int, problem: Exception, now: Instant) -> None:
    """Pause a task that cannot run, so that it holds up no other."""
    error = f"Set aside because its stored data is damaged ({type(problem).__name__}); delete it and create it again."
    pause_with_error(connection, number, "set_aside", error, now)


def pause_with_error(connection: Connection, number: int, reason: str, error: str, now: Instant) -> None:
    line = {"at": now, "level": "error", "event": f"task.{reason}", "task_id": ids.task_id(number), "error": error}
    for task in tasks.by_ids(connection, [number]):
        ledger.drop_queued(connection, number, now, reason, "the task was paused")
        status = task.status if task.status in FINISHED else TaskStatus.PAUSED
        tasks.change(connection, task, {"status": status, "next_run_at": None, "last_error": error})
        task_log.append(connection, number, line)
        log.error(f"task.{reason}", task_id=line["task_id"], error=error)


def backlog(connection: Connection) -> Backlog:
    queued = runs.with_status(connection, RunStatus.QUEUED)[::-1]
    owners = tasks.by_ids(connection, {run.task_id for run in queued})
    waiting = [run for run in queued if not run.is_follow_up]
    # A retry is stored later than the runs that may have overtaken the attempt before it.
    first_id = min(
        (ids.run_number((run.cause or {}).get("retry_of", ids.run_id(run.id))) for run in waiting), default=0
    )
    since = min((run.ranked_at or run.due_at for run in waiting), default=None)
    overtaking = [] if since is None else runs.started_since(connection, first_id, since)
    return Backlog(queued, {task.id: task for task in owners}, overtaking)
