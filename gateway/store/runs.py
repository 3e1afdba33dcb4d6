"""Reading runs."""

from collections.abc import Iterable, Sequence
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, func, select

from gateway.domain import ids
from gateway.domain.errors import NotFound
from gateway.domain.runs import ACTIVE, Run
from gateway.domain.time import Instant
from gateway.store.bulk import among
from gateway.store.tables import runs, tasks

_JSON = Run._fields.index("cause")  # this field and the rest are stored as JSON
_ALL = select(*(runs.c[name] for name in Run._fields))


def _decoded(text: str | None) -> Any:
    try:
        return text and orjson.loads(text)
    except orjson.JSONDecodeError:
        return ()  # a damaged record must not keep the gateway from starting, or hide the other runs


def where(connection: Connection, *conditions: ColumnElement[bool], limit: int | None = None) -> list[Run]:
    """Newest first."""
    found = connection.execute(_ALL.where(*conditions).order_by(runs.c.id.desc()).limit(limit))
    return [Run._make((*row[:_JSON], *map(_decoded, row[_JSON:]))) for row in found]


def _of_agent(agent: str | None) -> list[ColumnElement[bool]]:
    owned = select(tasks.c.id).where(tasks.c.id == runs.c.task_id, tasks.c.agent == agent).exists()
    return [] if agent is None else [owned]


def get(connection: Connection, number: int, agent: str | None = None) -> Run:
    if found := where(connection, runs.c.id == number, *_of_agent(agent)):
        return found[0]
    raise NotFound(f"There is no run {ids.run_id(number)}; list the runs to see which are kept.")


def page(
    connection: Connection,
    *,
    before: int | None,
    limit: int,
    task: int | None = None,
    status: str | None = None,
    agent: str | None = None,
) -> list[Run]:
    conditions = _of_agent(agent)
    if before is not None:
        conditions.append(runs.c.id < before)
    if task is not None:
        conditions.append(runs.c.task_id == task)
    if status is not None:
        # Beside a task, the expression keeps the planner from scanning every run with that status.
        conditions.append((runs.c.status if task is None else runs.c.status + "") == status)
    return where(connection, *conditions, limit=limit)


def with_status(connection: Connection, status: str) -> list[Run]:
    return where(connection, runs.c.status == status)


def active_of(connection: Connection, task: int) -> list[Run]:
    return where(connection, runs.c.task_id == task, runs.c.finished_at.is_(None))


def activity(connection: Connection, numbers: Iterable[int]) -> Sequence[tuple[int, int, str, str, Instant]]:
    """The task, id, status, trigger and due time of these tasks' unfinished runs."""
    query = select(runs.c.task_id, runs.c.id, runs.c.status, runs.c.trigger, runs.c.due_at)
    # The sum keeps the planner on the few active runs instead of these tasks' whole histories.
    mine = among(runs.c.task_id + 0, numbers)
    return connection.execute(query.where(runs.c.status.in_(ACTIVE), mine)).all()


def count_active(connection: Connection) -> dict[str, int]:
    query = select(runs.c.status, func.count()).where(runs.c.status.in_(ACTIVE)).group_by(runs.c.status)
    return dict(connection.execute(query).all())


def started_since(connection: Connection, first_id: int, due_at: Instant) -> list[Run]:
    return where(connection, runs.c.id > first_id, runs.c.due_at >= due_at, runs.c.started_at.is_not(None))


def begun_since(connection: Connection, task: int, since: Instant) -> list[Run]:
    return where(connection, runs.c.task_id == task, func.coalesce(runs.c.started_at, runs.c.due_at) >= since)


def last_started(connection: Connection, within_ms: int, limit: int) -> list[Run]:
    """Among the newest `limit` runs, those that started in the last moments before the latest start."""
    newest = runs.c.id > (connection.scalar(select(func.max(runs.c.id))) or 0) - limit
    latest = connection.scalar(select(func.max(runs.c.started_at)).where(newest))
    return [] if latest is None else where(connection, newest, runs.c.started_at >= latest - within_ms)


def has_due(connection: Connection, task: int, due_at: Instant) -> bool:
    return bool(where(connection, runs.c.task_id == task, runs.c.due_at == due_at, limit=1))


def occurrences(connection: Connection, task: int, since: Instant) -> set[Instant]:
    """The occurrences from `since` on that already have a run."""
    # The sum keeps the planner on this task's runs instead of every task's since then.
    query = select(runs.c.occurrence).where(runs.c.task_id == task, runs.c.occurrence + 0 >= since)
    return set(connection.scalars(query))
