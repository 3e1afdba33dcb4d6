"""The agenda as an iCalendar feed."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pydantic import Field

from gateway.domain.time import Instant, to_datetime
from gateway.service.access import Caller
from gateway.service.fields import MAX_PAGE, DeviceName, Name, Request
from gateway.service.parts import Parts
from gateway.service.planning.agenda import MAX_DAYS, Agenda, AgendaQuery
from gateway.service.planning.entries import KIND_LABELS, EntryView
from gateway.service.planning.timeline import DAY_MS


class FeedQuery(Request):
    token: str | None = Field(None, description="A token of the kind `calendar`, for apps that cannot send a header.")
    days: int = Field(14, ge=1, le=MAX_DAYS)
    device: DeviceName | None = None
    tag: Name | None = None
    task: Name | None = None


class Feed:
    def __init__(self, parts: Parts, agenda: Agenda) -> None:
        self._parts = parts
        self._agenda = agenda

    async def ical(self, caller: Caller, query: FeedQuery) -> bytes:
        now = self._parts.clock.now()
        end = to_datetime(now + query.days * DAY_MS)
        asked = AgendaQuery(
            end=end, limit=MAX_PAGE, cursor=None, start=None, **query.model_dump(exclude={"token", "days"})
        )
        page = await self._agenda.list(caller, asked)
        places = [self._place(entry) for entry in page["items"]]
        return await asyncio.to_thread(_calendar, page["items"], places, now, cut_short=bool(page["next_cursor"]))

    def _place(self, entry: EntryView) -> str:
        known = self._parts.world.devices
        names = [known[key].name if key in known else key for key in entry["devices"][:3]]
        others = entry["device_count"] - len(names)
        return ", ".join(names) + (f" and {others:,} more" if others else "")


def _calendar(entries: Sequence[EntryView], places: Sequence[str], now: Instant, *, cut_short: bool) -> bytes:
    from icalendar import Calendar, Event  # slow to import, and few gateways need it

    calendar = Calendar(prodid="-//device-gateway//agenda//EN", version="2.0")
    calendar.add("x-wr-calname", "Device schedules")
    calendar.add("refresh-interval", timedelta(hours=1), parameters={"VALUE": "DURATION"})

    def add(uid: str, at: str, **texts: str) -> None:
        start = datetime.fromisoformat(at).astimezone(UTC)
        event = Event(uid=f"{uid}-{start:%Y%m%dT%H%M%S}@device-gateway", transp="TRANSPARENT")
        for name, value in {"dtstamp": to_datetime(now), "dtstart": start, **texts}.items():
            event.add(name, value)
        calendar.add_component(event)

    for entry, place in zip(entries, places, strict=True):
        add(
            entry["run_id"] or entry["task_id"] + "-resume" * (entry["kind"] == "resume"),
            entry["at"],
            summary=KIND_LABELS.get(entry["kind"], "") + entry["summary"],
            location=place,
            description=f"{entry['task_id']}: {entry['task_name']}",
        )
    if cut_short and entries:
        advice = "Add device=, tag= or task= to the feed's address to see further ahead."
        add("end", entries[-1]["at"], summary=f"The feed stops here, at {MAX_PAGE:,} entries", description=advice)
    return bytes(calendar.to_ical())
