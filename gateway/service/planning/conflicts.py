"""Warns when another task sets the same property of the same device to another value at the same time.

Creation must stay quick, so requests that arrive together share one query, and that query already leaves out
tasks with the same plan and one-shots at other times.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from gateway.devices.device import Device
from gateway.domain import ids
from gateway.domain.cron import parse_cron
from gateway.domain.occurrences import LAST_INSTANT
from gateway.domain.plan import Set, load_plan, walk
from gateway.domain.programmes import programme_of
from gateway.domain.schedule import Calendar, CronSchedule, Interval, load_schedule
from gateway.domain.tasks import DAMAGE, Task
from gateway.domain.time import Instant, to_datetime
from gateway.domain.values import value_text
from gateway.service.parts import Parts
from gateway.service.planning.effects import effects, steps_at, written
from gateway.service.planning.timeline import Timing
from gateway.service.slicing import in_slices
from gateway.store import planning
from gateway.store.tasks import Draft

MAX_WARNINGS = 3
_MAX_DEVICES = 1000  # of one task
_MAX_STEPS = 100  # through two schedules in search of a common time
_INTERVAL_STEPS = 8  # an interval drifts past other times, and meeting one by chance much later is no conflict
_BATCH_NEIGHBOURS = 20  # earlier items of the same request, on one device

Notes = list[tuple[int, str]]


class _Side(NamedTuple):
    number: int  # 0 for another item of the request
    agent: str
    plan: str
    timing: Timing


@lru_cache(maxsize=4096)
def _sets_anything(plan: str) -> bool:
    return any(isinstance(step, Set) for step in walk(load_plan(plan).steps))


@lru_cache(maxsize=4096)
def _minutes_of_day(stored: str) -> frozenset[int] | None:
    schedule = load_schedule(stored)
    if not isinstance(schedule, CronSchedule | Calendar) or schedule.jitter_seconds:
        return None
    lines = schedule.expressions if isinstance(schedule, Calendar) else (schedule.expression,)
    return frozenset(minute for line in lines for minute in parse_cron(line).minutes)


def _plainly_apart(one: Timing, other: Timing) -> bool:
    """Most pairs are told apart without working out any occurrence."""
    if ((one.due or 0) - (other.due or 0)) % 1000:
        return True
    minutes, others = _minutes_of_day(one.schedule), _minutes_of_day(other.schedule)
    return bool(minutes and others and one.timezone == other.timezone and minutes.isdisjoint(others))


@lru_cache(maxsize=4096)
def _common_times(one: Timing, other: Timing, wanted: int) -> Sequence[Instant]:
    found: list[Instant] = []
    start = max(one.due or 0, other.due or 0)
    drifts = any(isinstance(load_schedule(timing.schedule), Interval) for timing in (one, other))
    for _ in range(_INTERVAL_STEPS if drifts else _MAX_STEPS):
        first, second = one.first_from(start), other.first_from(start)
        if first is None or second is None or len(found) == wanted:
            break
        if first == second and first not in (one.skip_at, other.skip_at):
            found.append(first)
        start = max(first, second) + (first == second)
    return found


def _settings(side: _Side, device: Device, at: Instant) -> Iterator[tuple[str, Any, bool]]:
    """Each property and value, and whether it is conditional. Of a run's plain writes only the last counts."""
    settled = set()
    for effect in reversed(list(effects(steps_at(load_plan(side.plan), at, side.timing.timezone)))):
        write = isinstance(effect.step, Set) and effect.reaches(device.id) and written(effect.step, device)
        if write and write[0].name not in settled:
            yield write[0].name, write[1], effect.conditional
            if not effect.conditional:
                settled.add(write[0].name)


def _clash(new: _Side, other: _Side, device: Device) -> str | None:
    weekly = programme_of(load_plan(new.plan)) or programme_of(load_plan(other.plan))
    for at in _common_times(new.timing, other.timing, _MAX_STEPS if weekly else 1):
        theirs = list(_settings(other, device, at))
        for name, value, conditional in _settings(new, device, at):
            for other_name, other_value, other_conditional in theirs:
                # Two conditions are usually written to exclude each other.
                if name == other_name and value != other_value and not (conditional and other_conditional):
                    return _warning(new, other, device, at, name, other_value, conditional or other_conditional)
    return None


def _warning(new: _Side, other: _Side, device: Device, at: Instant, name: str, value: Any, perhaps: bool) -> str:
    if other.agent != new.agent:
        who, shown = "A task of another agent", "another value"
    else:
        who = f"Task {ids.task_id(other.number)}" if other.number else "An earlier item of this request"
        shown = value_text(device.capabilities.properties[name], value)
    return (
        f"{who} {'may set' if perhaps else 'sets'} {name} of {device.name} to {shown} at the same time, first on "
        f"{to_datetime(at, new.timing.timezone):%a %Y-%m-%d at %H:%M}. The newer task wins; move or change one of them."
    )


def _comparable(task: Task) -> bool:
    return not task.id and task.next_run_at is not None and _sets_anything(task.plan)


class Conflicts:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._asked: dict[str, tuple[str, str, Instant, Instant]] = {}
        self._lookup: asyncio.Task[dict[str, list[_Side]]] | None = None
        self._looking = asyncio.Lock()

    async def advise(self, drafts: Sequence[Draft]) -> Notes:
        comparable = [(index, draft) for index, draft in enumerate(drafts) if _comparable(draft.task)]
        if not comparable:
            return []
        stored: dict[str, list[_Side]] = {}
        # A time counted from the moment of creation has milliseconds that no earlier task shares but by chance.
        if on_the_second := [draft for _, draft in comparable if (draft.task.next_run_at or 0) % 1000 == 0]:
            for draft in on_the_second:
                self._ask_about(draft)
            self._lookup = self._lookup or asyncio.create_task(self._look_up())
            stored = await asyncio.shield(self._lookup)
        if not stored and len(comparable) == 1:
            return []
        notes: Notes = []
        earlier: dict[str, list[_Side]] = defaultdict(list)
        async for index, (task, devices, _) in in_slices(comparable):
            new, warnings = _Side(0, task.agent, task.plan, Timing.of(task)), dict[_Side, str]()
            for key in devices[:_MAX_DEVICES]:
                if key in stored or key in earlier:
                    self._compare(new, key, (*stored.get(key, ()), *earlier[key][-_BATCH_NEIGHBOURS:]), warnings)
                earlier[key].append(new)
            notes += [(index, warning) for warning in warnings.values()]
        return notes

    def _compare(self, new: _Side, key: str, others: Sequence[_Side], warnings: dict[_Side, str]) -> None:
        device = self._parts.world.devices.get(key)
        for other in others:
            if device is None or len(warnings) == MAX_WARNINGS:
                return
            with suppress(*DAMAGE):
                if other.plan == new.plan or other in warnings or _plainly_apart(new.timing, other.timing):
                    continue
                if warning := _clash(new, other, device):
                    warnings[other] = warning

    def _ask_about(self, draft: Draft) -> None:
        task, first = draft.task, draft.task.next_run_at or 0
        last = first if task.runs_left == 1 else LAST_INSTANT
        for key in draft.devices[:_MAX_DEVICES]:
            _, plan, earliest, latest = self._asked.get(key) or (key, task.plan, first, last)
            self._asked[key] = (key, plan if plan == task.plan else "", min(earliest, first), max(latest, last))

    async def _look_up(self) -> dict[str, list[_Side]]:
        # One at a time, so that the requests which arrive meanwhile share the next.
        async with self._looking:
            asked, self._asked, self._lookup = self._asked, {}, None
            found = await self._parts.database.read(planning.neighbours, asked.values())
        stored: dict[str, list[_Side]] = {}
        for key, number, agent, plan, *timing in found:
            stored.setdefault(key, []).append(_Side(number, agent, plan, Timing(*timing)))
        return stored
