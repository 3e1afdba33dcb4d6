"""Delivers to one channel: one alert at a time, retried for some hours, and on disk until it is delivered."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import structlog
from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from gateway.clock import wait
from gateway.domain.errors import Unavailable
from gateway.domain.time import Instant
from gateway.service.fields import Timestamp
from gateway.service.outlets.bulletin import Bulletin, Kind, News
from gateway.service.outlets.channel import Alert, Channel
from gateway.service.outlets.tray import MESSAGES, TROUBLE, Tray
from gateway.service.parts import Parts
from gateway.service.task_views import timestamp
from gateway.store import documents

DOCUMENT = "alert_channel"

_STOP_GRACE_SECONDS = 10
_TEST = Alert("Test from the gateway", "Alerts reach this channel.")

log = structlog.get_logger()

Post = Mapping[str, Bulletin]  # by tray


class ChannelView(TypedDict):
    name: str
    waiting: int  # pieces of news
    given_up: int  # since the last delivery
    last_delivered_at: Timestamp | None
    error: str | None  # of the last attempt


class _Record(BaseModel):
    delivered_at: Instant | None = None
    error: str | None = None
    given_up: int = 0
    trays: dict[str, tuple[Bulletin, int]] = Field(default_factory=dict)  # each with its failures


class Courier:
    def __init__(self, parts: Parts, channel: Channel, saving: asyncio.Lock) -> None:
        self._parts = parts
        self._clock = parts.clock
        self._saving = saving  # held from making a record until it is on disk, so that none overtakes a newer one
        self._record = _Record()
        self._trays = {"messages": Tray(MESSAGES), "trouble": Tray(TROUBLE)}
        self._wake = asyncio.Event()
        self._sending = False
        self.channel = channel

    @property
    def busy(self) -> bool:
        return self._sending or self._next().due <= self._clock.elapsed()

    def restore(self, stored: str) -> None:
        self._record = _Record.model_validate_json(stored)
        for name, (bulletin, failures) in self._record.trays.items():
            self._trays[name].waiting, self._trays[name].failures = bulletin, failures

    def sorted(self, news: Sequence[News]) -> Post:
        mine = [item for item in news if item.channel in (None, self.channel.name)]
        return {
            "messages": Bulletin.of(item for item in mine if item.kind is Kind.MESSAGE),
            "trouble": Bulletin.of(item for item in mine if item.kind is not Kind.MESSAGE),
        }

    def stored_with(self, post: Post) -> str:
        trays = {name: (t.undelivered + post.get(name, Bulletin()), t.failures) for name, t in self._trays.items()}
        return self._record.model_copy(update={"trays": trays}).model_dump_json()

    def accept(self, post: Post) -> None:
        """Once it is on disk."""
        for name, bulletin in post.items():
            if bulletin:
                self._trays[name].add(bulletin, self._clock.elapsed())
                self._wake.set()

    def _next(self) -> Tray:
        return min(self._trays.values(), key=lambda tray: tray.due)

    async def run(self) -> None:
        while True:
            tray = self._next()
            if (pause := tray.due - self._clock.elapsed()) > 0:
                await wait(self._clock, self._wake, None if pause == math.inf else max(pause, 0.001))
                continue
            delivery = asyncio.create_task(self._deliver(tray))
            try:
                await asyncio.shield(delivery)
            except asyncio.CancelledError:
                # An alert that arrives without being recorded is sent again after the restart.
                with suppress(TimeoutError):
                    await asyncio.wait_for(delivery, _STOP_GRACE_SECONDS)
                raise

    async def _deliver(self, tray: Tray) -> None:
        self._sending = True
        try:
            bulletin = tray.take(self._clock.elapsed())
            alert = bulletin.alert(self._parts.timezone)
            error = await self.channel.send(alert)
            write: Callable[..., object] = log.info
            if error is None:
                tray.delivered()
                event = "alert.delivered"
            elif tray.failed():
                write, event = log.warning, "alert.failed"
            else:
                write, event = log.error, "alert.given_up"
                self._record.given_up += bulletin.size
            write(event, channel=self.channel.name, title=alert.title, error=error)
            await self._note(error)
        finally:
            self._sending = False

    async def test(self) -> str | None:
        error = await self.channel.send(_TEST)
        await self._note(error)
        return error

    async def _note(self, error: str | None) -> None:
        self._record.error = error
        if error is None:
            self._record.delivered_at, self._record.given_up = self._clock.now(), 0
        async with self._saving:
            # Memory stays right, and the next record brings the disk up to date.
            with suppress(Unavailable):
                await self._parts.database.write(documents.save, DOCUMENT, {self.channel.name: self.stored_with({})})

    def view(self) -> ChannelView:
        return {
            "name": self.channel.name,
            "waiting": sum(tray.undelivered.size for tray in self._trays.values()),
            "given_up": self._record.given_up,
            "last_delivered_at": timestamp(self._record.delivered_at, self._parts.timezone),
            "error": self._record.error,
        }
