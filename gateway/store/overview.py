"""Reads for the console's lists. None grows with the number of tasks or runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, case, func, select

from gateway.domain.runs import ActionRecord
from gateway.domain.time import Instant
from gateway.store.bulk import among
from gateway.store.tables import runs, task_devices, tasks

_LONGEST_ACTIONS = 20_000  # characters; a fleet's run is too large to open for one device's mark


class Heading(NamedTuple):
    name: str
    timezone: str


class Due(NamedTuple):
    task_id: int
    name: str
    summary: str
    timezone: str
    at: Instant
    skipped: bool | None


class Ending(NamedTuple):
    run_id: int
    status: str
    reason: str | None


class DeviceRun(NamedTuple):
    id: int
    task_id: int
    task_name: str
    status: str
    at: Instant
    actions: Sequence[ActionRecord] | None  # this device's; None in a run of very many devices


def headings(connection: Connection, numbers: Iterable[int]) -> dict[int, Heading]:
    query = select(tasks.c.id, tasks.c.name, tasks.c.timezone).where(among(tasks.c.id, numbers))
    return {number: Heading(*rest) for number, *rest in connection.execute(query)}


def next_due(connection: Connection, agent: str | None, limit: int) -> list[Due]:
    skipped = tasks.c.skip_at == tasks.c.next_run_at
    query = select(tasks.c.id, tasks.c.name, tasks.c.summary, tasks.c.timezone, tasks.c.next_run_at, skipped)
    query = query.where(tasks.c.next_run_at.is_not(None), *([] if agent is None else [tasks.c.agent == agent]))
    return list(map(Due._make, connection.execute(query.order_by(tasks.c.next_run_at).limit(limit))))


def last_endings(connection: Connection, numbers: Iterable[int]) -> dict[int, Ending]:
    """How each task's latest finished run ended."""
    own = runs.alias()
    latest = select(own.c.id).where(own.c.task_id == tasks.c.id, own.c.finished_at.is_not(None))
    newest = select(latest.order_by(own.c.id.desc()).limit(1).scalar_subquery()).where(among(tasks.c.id, numbers))
    query = select(runs.c.task_id, runs.c.id, runs.c.status, runs.c.reason).where(runs.c.id.in_(newest))
    return {number: Ending(*rest) for number, *rest in connection.execute(query)}


def runs_on_device(
    connection: Connection, device: str, agent: str | None, since: Instant, until: Instant, limit: int
) -> list[DeviceRun]:
    """Finished runs of the tasks that have the device in their scope, newest first."""
    at = func.coalesce(runs.c.started_at, runs.c.due_at)
    actions = case((func.length(runs.c.actions) <= _LONGEST_ACTIONS, runs.c.actions))
    query = (
        select(runs.c.id, tasks.c.id, tasks.c.name, runs.c.status, at, actions)
        .select_from(task_devices)
        .join(tasks, tasks.c.id == task_devices.c.task_id)
        .join(runs, runs.c.task_id == task_devices.c.task_id)
        .where(task_devices.c.device_id == device, at >= since, at < until, runs.c.finished_at.is_not(None))
        .where(*([] if agent is None else [tasks.c.agent == agent]))
    )
    found = connection.execute(query.order_by(at.desc()).limit(limit))
    return [DeviceRun._make((*row[:-1], _actions_on(device, row[-1]))) for row in found]


def _actions_on(device: str, stored: str | None) -> list[ActionRecord] | None:
    try:
        return [action for action in orjson.loads(stored or "") if action["device"] == device]
    except orjson.JSONDecodeError:
        return None
