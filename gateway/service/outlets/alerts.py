"""Turns the records into alerts. Marking news as seen and queueing it for each channel are one transaction."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress

import structlog
from pydantic import Field
from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.clock import wait
from gateway.domain.errors import Refused, Unavailable, listed, quoted, suggestion
from gateway.domain.time import span_text
from gateway.service.fields import Name, Page, PageQuery, Request, page_by_id
from gateway.service.outlets import newsdesk
from gateway.service.outlets.bulletin import Kind, News
from gateway.service.outlets.channel import Channel
from gateway.service.outlets.courier import DOCUMENT, ChannelView, Courier
from gateway.service.outlets.newsdesk import Bookmark, Findings
from gateway.service.outlets.troubles import NO_TROUBLE, Trouble
from gateway.service.parts import Loops, Parts
from gateway.store import documents
from gateway.store.alerts import Position

BROKER_GRACE_SECONDS = 30
LOOK_EVERY_SECONDS = 10  # besides after each run

_UNSAVED_RUNS = 5000  # that were no news, and that a restart may read again
# These pace our own work and mean nothing to a schedule, so they are real time.
_PAUSE_SECONDS = 0.05
_LONGEST_YIELD_PAUSES = 40

log = structlog.get_logger()


class TestRequest(Request):
    channel: Name | None = Field(None, description="By default every one.")


class TestView(TypedDict):
    name: str
    delivered: bool
    error: str | None


class Alerts:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._saving = asyncio.Lock()
        self._couriers = {
            name: Courier(parts, Channel(name, url), self._saving) for name, url in parts.settings.channels.items()
        }
        self._bookmark = Bookmark(position=Position(0))
        self._saved_up_to = 0
        self._troubles: dict[int, Trouble] = {}
        self._unknown: dict[str, str] = {}  # channels that are no longer configured, with a task that names each
        self._link_changed_at = parts.clock.elapsed()
        self._wake = asyncio.Event()
        self._looking = False

    @property
    def busy(self) -> bool:
        """Whether there is work to do that does not wait for the clock."""
        return self._looking or self._wake.is_set() or any(courier.busy for courier in self._couriers.values())

    async def load(self) -> None:
        database = self._parts.database
        for courier in self._couriers.values():
            await courier.channel.open()
        for name, stored in (await database.read(documents.load, DOCUMENT)).items():
            if name in self._couriers:
                self._couriers[name].restore(stored)
            else:
                log.warning("alert.channel_removed", channel=name, detail="what waited for it is dropped")
                await database.write(documents.remove, DOCUMENT, [name])
        if not self._couriers:
            await database.write(newsdesk.forget)
            return
        self._bookmark, self._troubles = await database.write(newsdesk.begin)
        self._parts.scheduler.recorder.listeners.append(lambda _changes: self._wake.set())
        self._parts.hub.on_link.append(self._link_changed)
        self._wake.set()

    def loops(self) -> Loops:
        deliveries = {f"channel {name}": courier.run for name, courier in self._couriers.items()}
        return deliveries and {"alerts": self._run, **deliveries}

    def _link_changed(self, up: bool) -> None:
        self._link_changed_at = self._parts.clock.elapsed()

    async def _run(self) -> None:
        while True:
            await wait(self._parts.clock, self._wake, LOOK_EVERY_SECONDS)
            self._looking = True
            try:
                with suppress(Unavailable):
                    await self._look()
            finally:
                self._looking = False

    async def _look(self) -> None:
        parts = self._parts
        for _ in range(_LONGEST_YIELD_PAUSES):
            if not parts.scheduler.recorder.hurry:
                await asyncio.sleep(_PAUSE_SECONDS)
            if not parts.scheduler.recorder.starting:
                break
        found = await parts.database.read(newsdesk.look, self._bookmark, self._troubles, parts.clock.now())
        self._look_at_link(found)
        if found.news or found.troubles or found.bookmark.position.last - self._saved_up_to > _UNSAVED_RUNS:
            await self._post(found)
        self._bookmark = found.bookmark
        for task, trouble in found.troubles.items():
            self._troubles[task] = trouble
            if trouble == NO_TROUBLE:
                del self._troubles[task]
        if found.more:
            self._wake.set()

    def _look_at_link(self, found: Findings) -> None:
        """A connection that is back within the grace is no news, and one must last as long to count as back."""
        clock, link = self._parts.clock, self._parts.hub.link
        seconds = clock.elapsed() - self._link_changed_at
        if link.connected == found.bookmark.broker_lost and seconds >= BROKER_GRACE_SECONDS:
            found.bookmark.broker_lost = not link.connected
            since = clock.now() - round(seconds * 1000)
            lost = f"No connection to {link.address} for {span_text(seconds)}; no task runs until it is back."
            back = f"Connected to {link.address} again."
            found.news.append(
                News(Kind.BROKER_BACK, since, back) if link.connected else News(Kind.BROKER_LOST, since, lost)
            )

    async def _post(self, found: Findings) -> None:
        posts = {courier: courier.sorted(found.news) for courier in self._couriers.values()} if found.news else {}
        async with self._saving:
            records = {courier.channel.name: courier.stored_with(post) for courier, post in posts.items()}

            def write(connection: Connection) -> None:
                newsdesk.save(connection, found)
                documents.save(connection, DOCUMENT, records)

            await self._parts.database.write(write)
            for courier, post in posts.items():
                courier.accept(post)
        self._saved_up_to = found.bookmark.position.last
        for news in found.news:
            if news.channel is not None and news.channel not in self._couriers:
                self._unknown[news.channel] = news.task
                log.error("alert.given_up", channel=news.channel, task_id=news.task, error="it is not configured")

    def notices(self) -> Iterator[str]:
        for view in (courier.view() for courier in self._couriers.values()):
            if view["error"]:
                counts = f"{view['waiting']:,} waiting, {view['given_up']:,} given up"
                yield f"alert channel {view['name']}: {view['error']} ({counts})"
        for name, task in self._unknown.items():
            yield f"alert channel {name}: {task} sends to it, but it is no longer configured"

    def channels(self, query: PageQuery) -> Page[ChannelView]:
        return page_by_id([(name, courier.view()) for name, courier in self._couriers.items()], query)

    async def test(self, request: TestRequest) -> Page[TestView]:
        if not self._couriers:
            raise Refused("No alert channel is configured; add one under [channels], and start the gateway again.")
        if request.channel is not None and request.channel not in self._couriers:
            # The value is not repeated if it is an address, which may hold a secret.
            asked = "that" if "/" in request.channel else quoted(request.channel)
            hint = suggestion(request.channel, self._couriers)
            raise Refused(f"No alert channel is called {asked}; choose {listed(self._couriers)}.{hint}")
        names: Sequence[str] = [request.channel] if request.channel else sorted(self._couriers)
        errors = await asyncio.gather(*(self._couriers[name].test() for name in names))
        return {
            "items": [
                {"name": name, "delivered": error is None, "error": error}
                for name, error in zip(names, errors, strict=True)
            ],
            "next_cursor": None,
        }
