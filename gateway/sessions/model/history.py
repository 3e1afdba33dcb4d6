"""A device's past, for a model: numbers and outcomes, and none of another run's words."""

from collections.abc import Container
from typing import Any

from sqlalchemy import Connection, select

from gateway.devices.readings import COARSE, FINE, Bucket
from gateway.domain.time import Instant, iso
from gateway.sessions.world import World
from gateway.store import readings, runs, tables
from gateway.store.database import Database

MAX_HOURS = 168

_FINE_UP_TO_HOURS = 3
_MAX_RUNS = 20


async def reading_history(
    database: Database, world: World, device: str, name: str, hours: float, zone: str
) -> dict[str, Any]:
    now, length = world.clock.now(), FINE if hours <= _FINE_UP_TO_HOURS else COARSE
    starts = range((now - round(hours * COARSE)) // length * length, now + 1, length)
    buckets = [Bucket(*row) for row in await database.read(readings.buckets, device, name, length, starts)]
    if series := world.readings.get(device, name):
        if series.end:
            series.sum_up_hour()
        buckets += series.buckets(length)
    latest = {int(bucket.start): bucket for bucket in buckets if int(bucket.start) in starts}
    return {
        "period_minutes": length // 60_000,
        "columns": ["start", "mean", "min", "max"],
        "rows": [[iso(start, zone), round(b.mean, 2), b.low, b.high] for start, b in sorted(latest.items())],
    }


def command_history(
    connection: Connection, device: str, since: Instant, zone: str, visible: Container[str]
) -> list[dict[str, Any]]:
    """Newest first. Parameters are left out, since they can be someone's reminder."""
    its_tasks = select(tables.task_devices.c.task_id).where(tables.task_devices.c.device_id == device)
    recent = (tables.runs.c.task_id.in_(its_tasks), tables.runs.c.finished_at >= since, tables.runs.c.actions != "[]")
    return [
        {
            "at": iso(action.get("sent_at", run.due_at), zone),
            **{name: value for name, value in action.items() if name in ("property", "value", "command", "outcome")},
        }
        for run in runs.where(connection, *recent, limit=_MAX_RUNS)
        for action in reversed(run.actions)
        if action["device"] == device and (action.get("property") or action["command"]) in visible
    ]
