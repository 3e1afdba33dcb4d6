"""Keeps the history of numeric readings on disk, and serves it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import Field
from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.clock import sleep
from gateway.devices.readings import COARSE, FINE, KEPT, Bucket, Series
from gateway.domain.errors import Refused, Unavailable, quoted
from gateway.domain.time import Instant, iso
from gateway.domain.values import find_property
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.fields import Name, Request, Timestamp
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.store import readings

STORED = {FINE: 2 * 288, COARSE: 400 * 24}  # buckets on disk, by their length: two days, and 400
MAX_ROWS = 1_500_000  # of each length; a large fleet keeps fewer buckets

_SAVE_AFTER_MS = 90_000  # after a bucket ends: well away from the whole minutes at which tasks come due
_BATCH = 1000


class ReadingsQuery(Request):
    property: Name = Field(description="A property's name or role.")
    hours: float = Field(24, gt=0, le=STORED[COARSE], description="How far back to go.")


class PointView(TypedDict):
    at: Timestamp  # the start of its period
    mean: float
    min: float
    max: float


class ReadingsView(TypedDict):
    device: str
    property: str
    unit: str | None
    step_seconds: int
    points: list[PointView]  # oldest first; a period with no report has none


class ReadingHistory:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents
        self._memory = parts.world.readings
        self._saved_until: Instant = 0
        parts.hub.watchers.append(self._memory.heard)

    async def load(self) -> None:
        now, devices = self._parts.clock.now(), self._parts.hub.registry.by_id
        hour = now - now % COARSE

        def read(connection: Connection) -> None:
            # Nothing else touches the memory before the link is up.
            for length, since in ((FINE, hour - COARSE), (COARSE, hour - (KEPT[COARSE] - 1) * COARSE)):
                for device, name, *bucket in readings.recent(connection, length, since, now):
                    if device in devices and (series := self._memory.series(device, name)):
                        series.keep(length, bucket)

        await self._parts.database.read(read)
        self._saved_until = now

    async def run(self) -> None:
        clock = self._parts.clock
        try:
            while True:
                await sleep(clock, (FINE - (clock.now() - _SAVE_AFTER_MS) % FINE) / 1000)
                await self.save()
        finally:
            await self.save()

    async def save(self) -> None:
        """What cannot be written stays in memory for the next time."""
        now, unsaved, database = self._parts.clock.now(), self._memory.unsaved, self._parts.database
        since, pending = min(self._saved_until, now), list(unsaved)
        with suppress(Unavailable):
            for start in range(0, len(pending), _BATCH):
                batch = pending[start : start + _BATCH]
                rows = [row async for series in in_slices(batch) for row in _rows(series, since, now)]
                await database.write(readings.save, rows)
                unsaved.difference_update(series for series in batch if not series.end)
            self._saved_until = now
            for length in STORED if pending else ():
                await database.write(readings.trim, length, now - self._span(length))

    def _span(self, length: int) -> int:
        return length * min(STORED[length], MAX_ROWS // max(1, self._memory.count))

    async def of(self, caller: Caller, name: str, query: ReadingsQuery) -> ReadingsView:
        directory = self._agents.directory(caller.agent)
        device = directory.find(name)
        try:
            prop = find_property(device.capabilities, query.property, writable=False)
            if prop.type not in ("int", "float"):
                raise Refused(f"{prop.name} is not a number, and only numbers keep a history")
        except Refused as problem:
            raise Refused(f"For {quoted(device.name)}, {str(problem).rstrip('.')}.".replace("?.", "?")) from None
        now, span = self._parts.clock.now(), round(query.hours * COARSE)
        length = FINE if span <= self._span(FINE) else COARSE
        starts = range((now - span) // length * length, now + 1, length)
        stored = await self._parts.database.read(readings.buckets, device.id, prop.name, length, starts)
        found = {int(row[0]): Bucket(*row) for row in stored}
        if series := self._memory.get(device.id, prop.name):
            if series.end:
                series.sum_up_hour()
            found |= {int(bucket.start): bucket for bucket in series.buckets(length) if int(bucket.start) in starts}
        return {
            "device": device.id,
            "property": prop.name,
            "unit": prop.unit,
            "step_seconds": length // 1000,
            "points": [
                {"at": iso(start), "mean": float(f"{bucket.mean:.8g}"), "min": bucket.low, "max": bucket.high}
                for start, bucket in sorted(found.items())
            ],
        }


def _rows(series: Series, since: Instant, now: Instant) -> Iterator[Sequence[Any]]:
    if series.end:
        series.sum_up_hour()
    if series.end <= now:
        series.close()
    for length in STORED:
        for start, *values in series.buckets(length, since - length + 1):
            yield length, int(start), series.device, series.name, *values
