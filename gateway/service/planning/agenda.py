"""Everything that will happen in a period, in time order. Only the tasks of one page are ever read in full."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from heapq import merge
from itertools import islice, product
from typing import NamedTuple

from pydantic import AwareDatetime, Field
from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain.errors import Refused
from gateway.domain.runs import Run
from gateway.domain.tasks import DAMAGE, Task
from gateway.domain.time import Instant, iso, to_instant
from gateway.service import drafting
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.fields import DeviceName, Name, Page, PageQuery
from gateway.service.parts import Parts
from gateway.service.planning.entries import Entries, EntryView
from gateway.service.planning.timeline import DAY_MS, Timing, resumed
from gateway.service.slicing import in_slices
from gateway.store import planning, runs, tables, tasks
from gateway.store.bulk import among

MAX_DAYS = 366
MAX_DAYS_AHEAD = 2 * MAX_DAYS

# What a task does at one instant, in order. A run that is already stored comes after these, by its id.
_RESUME, _OCCURRENCE, _STORED_RUN = 0, 1, 2


class AgendaQuery(PageQuery):
    start: AwareDatetime | None = Field(None, description="By default, and at the earliest, now.")
    end: AwareDatetime | None = Field(None, description="Not included. By default a week after the start.")
    device: DeviceName | None = None
    tag: Name | None = Field(None, description="Only the devices that have this tag now.")
    task: Name | None = None


class _Place(NamedTuple):
    at: Instant
    task: int
    what: int


def _places(timing: Timing, numbers: Sequence[int], start: Instant, end: Instant) -> Iterator[_Place]:
    # A damaged task is set aside when it comes due, so nothing of it will happen.
    with suppress(*DAMAGE):
        for at in timing.between(start, end):
            yield from (_Place(at, number, _OCCURRENCE) for number in numbers)


def _sources(
    connection: Connection, chosen: planning.Filter, start: Instant, end: Instant, limit: int
) -> Iterator[Iterator[_Place]]:
    # No task that comes due later than these can be on the page.
    soonest = [number for at, number in planning.due_first(connection, chosen, start, limit) if at < end]
    for task in tasks.by_ids(connection, soonest):
        yield _places(Timing.of(task), [task.id], start, end)
    for numbers, *timing in planning.timings_due_by(connection, chosen, start):
        yield _places(Timing(*timing), numbers, start, end)
    for numbers, task in planning.timings_resumed_by(connection, chosen, end - 1):
        with suppress(*DAMAGE):
            at = task.resume_at or start
            yield _places(Timing.of(task._replace(**resumed(task, at))), numbers, start, end)
            yield (_Place(when, number, _RESUME) for when, number in product([at], numbers))
    waiting = planning.waiting_runs(connection, chosen, start, end)
    yield iter(sorted(_Place(at, task, _STORED_RUN + run) for at, task, run in waiting))


def _read(
    connection: Connection, chosen: planning.Filter, after: _Place, end: Instant, limit: int
) -> tuple[list[_Place], dict[int, Task], dict[int, Run]]:
    merged = merge(*_sources(connection, chosen, after.at, end, limit))
    places = list(islice((place for place in merged if place > after), limit))
    stored = [place.what - _STORED_RUN for place in places if place.what >= _STORED_RUN]
    return (
        places,
        {task.id: task for task in tasks.by_ids(connection, {place.task for place in places})},
        {run.id: run for run in runs.where(connection, among(tables.runs.c.id, stored))},
    )


class Agenda:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents

    async def list(self, caller: Caller, query: AgendaQuery, devices: Collection[str] | None = None) -> Page[EntryView]:
        """`devices` are ids, for a caller that has several in place of the query's one."""
        start, end = self._period(query)
        after = max(_Place(*query.position(3) or (0, 0, 0)), _Place(start, 0, 0))
        after = min(after, _Place(end, 0, 0))
        if query.device or query.tag:
            names, tags = ([given] if given else [] for given in (query.device, query.tag))
            devices = drafting.select(self._agents.directory(caller.agent), names, tags).keys()
        numbers = [ids.task_number(query.task)] if query.task else None
        if numbers:
            await self._parts.database.read(tasks.get, numbers[0], caller.agent)
        chosen = planning.matching(caller.agent, numbers=numbers, devices=devices)
        places, owners, stored = await self._parts.database.read(_read, chosen, after, end, query.limit + 1)
        entries, items = Entries(self._parts, devices), []
        async for at, number, what in in_slices(places[: query.limit]):
            with suppress(*DAMAGE):
                if what >= _STORED_RUN:
                    entry = entries.of_run(owners[number], stored[what - _STORED_RUN])
                else:
                    entry = (entries.of_resume if what == _RESUME else entries.of_occurrence)(owners[number], at)
                items += [entry] if entry else []
        more = len(places) > query.limit
        return {"items": items, "next_cursor": ".".join(map(str, places[query.limit - 1])) if more else None}

    def _period(self, query: AgendaQuery) -> tuple[Instant, Instant]:
        now = self._parts.clock.now()
        asked = to_instant(query.start) if query.start else now
        start = max(asked, now)
        end = to_instant(query.end) if query.end else start + 7 * DAY_MS
        if query.start and end <= asked:
            raise Refused(f"The period ends at {query.end}, which is not after its start; give a later `end`.")
        if end - start > MAX_DAYS * DAY_MS or end > now + MAX_DAYS_AHEAD * DAY_MS:
            raise Refused(
                f"The agenda covers up to {MAX_DAYS} days at a time, and no more than {MAX_DAYS_AHEAD} days ahead "
                f"(it is now {iso(now // 1000 * 1000)}); ask for a shorter or nearer period."
            )
        return start, max(start, end)
