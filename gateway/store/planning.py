"""Questions about what tasks will do, and changes to many tasks at once."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import orjson
from sqlalchemy import BigInteger, ColumnElement, Connection, Text, delete, func, or_, select, update

from gateway.domain.run_log import Line
from gateway.domain.runs import Run, RunStatus
from gateway.domain.tasks import FINISHED, Task, TaskStatus
from gateway.domain.time import Instant
from gateway.store import runs, tables, tasks
from gateway.store.bulk import among, encode, given_rows, insert_rows, rows_of
from gateway.store.tables import task_devices, task_log
from gateway.store.task_log import LINES_PER_TASK

NEIGHBOURS_PER_DEVICE = 500
_MAX_NEIGHBOURS = 2000

Filter = Sequence[ColumnElement[bool]]

_task = tables.tasks.c
_run = tables.runs.c
# The sum keeps the planner off the status index, which holds nearly every task under one value.
_status = _task.status + ""
_TIMING = (_task.schedule, _task.timezone, _task.next_run_at, _task.runs_left, _task.skip_at)


def matching(
    agent: str | None,
    *,
    numbers: Collection[int] | None = None,
    devices: Collection[str] | None = None,
    holiday: str | None = None,
) -> Filter:
    conditions = [] if agent is None else [_task.agent == agent]
    if numbers is not None:
        conditions.append(among(_task.id, numbers))
    if devices is not None:
        conditions.append(_task.id.in_(select(task_devices.c.task_id).where(among(task_devices.c.device_id, devices))))
    if holiday is not None:
        conditions += [_task.status == TaskStatus.PAUSED, _task.holiday == holiday]
    return conditions


def open_ids(connection: Connection, chosen: Filter) -> Sequence[int]:
    return connection.scalars(select(_task.id).where(_status.not_in(FINISHED), *chosen).order_by(_task.id)).all()


def due_first(connection: Connection, chosen: Filter, after: Instant, limit: int) -> Sequence[tuple[Instant, int]]:
    """The tasks whose next occurrence is the soonest after a time."""
    query = select(_task.next_run_at, _task.id).where(_task.next_run_at > after, *chosen)
    return connection.execute(query.order_by(_task.next_run_at, _task.status, _task.id).limit(limit)).all()


def timings_due_by(connection: Connection, chosen: Filter, until: Instant) -> list[tuple[Any, ...]]:
    """Tasks whose next occurrence is no later: each timing that they have, after its tasks' ids."""
    numbers = func.aggregate_strings(_task.id.cast(Text), " ")
    query = select(numbers, *_TIMING).where(_task.next_run_at <= until, *chosen).group_by(*_TIMING)
    return [(sorted(map(int, row[0].split())), *row[1:]) for row in connection.execute(query)]


def timings_resumed_by(connection: Connection, chosen: Filter, until: Instant) -> list[tuple[Sequence[int], Task]]:
    """Tasks whose pause ends by then, in groups that resume alike, each with one of its tasks."""
    query = select(func.aggregate_strings(_task.id.cast(Text), " ")).where(_task.resume_at <= until, *chosen)
    found = connection.scalars(query.group_by(*_TIMING, _task.resume_at, _task.policies))
    groups = {group[0]: group for group in (sorted(map(int, numbers.split())) for numbers in found)}
    return [(groups[task.id], task) for task in tasks.by_ids(connection, groups)]


def waiting_runs(connection: Connection, chosen: Filter, start: Instant, end: Instant) -> Sequence[tuple[int, ...]]:
    """The due time, task and id of each follow-up and retry in this span."""
    query = select(_run.due_at, _run.task_id, _run.id).join(tables.tasks, _task.id == _run.task_id + 0)
    waiting = (_run.status == RunStatus.QUEUED, _run.ranked_at.is_not(None), _run.due_at.between(start, end - 1))
    return connection.execute(query.where(*waiting, *chosen)).all()


def next_resume(connection: Connection) -> Instant | None:
    soonest: Instant | None = connection.scalar(select(func.min(_task.resume_at)).where(_task.resume_at.is_not(None)))
    return soonest


def due_to_resume(connection: Connection, now: Instant) -> Sequence[int]:
    return connection.scalars(select(_task.id).where(_task.resume_at <= now)).all()


def holidays(connection: Connection, chosen: Filter) -> Sequence[tuple[str, int, Instant | None]]:
    """Each one's name, how many tasks it holds, and its end."""
    query = select(_task.holiday, func.count(), func.max(_task.resume_at)).group_by(_task.holiday)
    return connection.execute(query.where(_task.status == TaskStatus.PAUSED, _task.holiday.is_not(None), *chosen)).all()


_PAUSE_FIELDS = ("id", "status", "version", "next_run_at", "armed_at", "resume_at", "holiday")
_paused = rows_of(tables.tasks, _PAUSE_FIELDS).subquery("paused")
_SAVE_PAUSES = (
    update(tables.tasks).where(_task.id == _paused.c.id).values({name: _paused.c[name] for name in _PAUSE_FIELDS[1:]})
)


def save_pauses(connection: Connection, changed: Sequence[Task], lines: Sequence[Line]) -> None:
    """Store what pausing or resuming changed, with a log line for each task."""
    connection.execute(_SAVE_PAUSES, encode([getattr(task, name) for name in _PAUSE_FIELDS] for task in changed))
    rows = [(task.id, orjson.dumps(line).decode()) for task, line in zip(changed, lines, strict=True)]
    insert_rows(connection, task_log, ("task_id", "line"), rows)
    age = func.row_number().over(partition_by=task_log.c.task_id, order_by=task_log.c.id.desc()).label("age")
    aged = select(task_log.c.id, age).where(among(task_log.c.task_id, [task.id for task in changed])).subquery()
    connection.execute(delete(task_log).where(task_log.c.id.in_(select(aged.c.id).where(aged.c.age > LINES_PER_TASK))))


def scheduled_tasks_of(connection: Connection, devices: Collection[str], *, programmes_only: bool) -> list[Task]:
    conditions = [_task.plan.startswith('{"steps":[{"step":"programme"')] if programmes_only else []
    return tasks.where(connection, *matching(None, devices=devices), _status == TaskStatus.SCHEDULED, *conditions)


def skipped_on_request(connection: Connection, numbers: Iterable[int]) -> set[tuple[int, Instant]]:
    query = select(_run.task_id, _run.due_at).where(among(_run.task_id, numbers), _run.reason == "on_request")
    return {(task, due_at) for task, due_at in connection.execute(query)}


def runs_due_since(connection: Connection, task: int, since: Instant) -> list[Run]:
    return runs.where(connection, _run.task_id == task, _run.due_at >= since, limit=50)


_asked = given_rows(device=Text(), plan=Text(), earliest=BigInteger(), latest=BigInteger()).subquery("asked")
_newest = task_devices.alias("newest")
_oldest_considered = (
    select(_newest.c.task_id)
    .where(_newest.c.device_id == _asked.c.device)
    .order_by(_newest.c.task_id.desc())
    .offset(NEIGHBOURS_PER_DEVICE - 1)
    .limit(1)
    .correlate(_asked)
    .scalar_subquery()
)
_NEIGHBOURS = (
    select(_asked.c.device, _task.id, _task.agent, _task.plan, *_TIMING)
    .select_from(_asked)
    # The empty text keeps the planner starting from the devices that are asked about.
    .join(task_devices, task_devices.c.device_id == _asked.c.device + "")
    .join(tables.tasks, _task.id == task_devices.c.task_id + 0)
    .where(
        task_devices.c.task_id >= func.coalesce(_oldest_considered, 0),
        _task.next_run_at + 0 <= _asked.c.latest,
        or_(_task.runs_left.is_distinct_from(1), _task.next_run_at + 0 >= _asked.c.earliest),
        _task.plan != _asked.c.plan,
    )
    .limit(_MAX_NEIGHBOURS)
)


def neighbours(connection: Connection, asked: Iterable[tuple[str, str, Instant, Instant]]) -> Sequence[Any]:
    """For each device, plan and span: the device's tasks that have another plan and may run in that span."""
    return connection.execute(_NEIGHBOURS, encode(asked)).all()
