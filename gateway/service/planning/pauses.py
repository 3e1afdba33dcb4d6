"""Pauses that end by themselves, pauses of many tasks, and holidays."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain import tasks as rules
from gateway.domain.errors import NotFound, Refused, listed, quoted, suggestion
from gateway.domain.schedule import load_schedule
from gateway.domain.scope import load_scope
from gateway.domain.tasks import DAMAGE, Changes, Task, TaskStatus
from gateway.domain.time import Instant
from gateway.domain.triggers import OnDevice
from gateway.service import drafting
from gateway.service.access import Caller
from gateway.service.core import Core
from gateway.service.fields import MAX_PAGE, DeviceName, Name, Page, PageQuery, Request, Timestamp, Zone, page_by_id
from gateway.service.parts import Parts
from gateway.service.planning.ends import end_of_pause
from gateway.service.planning.resuming import resume_if_sound
from gateway.service.planning.switching import Switching
from gateway.service.slicing import in_slices
from gateway.service.task_requests import MAX_DEVICES_PER_TASK
from gateway.service.task_views import TaskView, timestamp
from gateway.store import planning


class PauseTerms(Request):
    until: Name | None = Field(None, description="An ISO date or time, or words such as 'Monday' or 'in 3 days'.")
    timezone: Zone | None = Field(None, description="Of `until`. By default one task's own, or else the server's.")


class Selection(Request):
    tasks: tuple[Name, ...] = Field((), max_length=100_000)
    devices: tuple[DeviceName, ...] = Field((), max_length=MAX_DEVICES_PER_TASK, description="Their tasks.")
    tags: tuple[Name, ...] = Field((), max_length=100, description="The tasks of the devices that have any of these.")
    all: bool = False

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.tasks) + bool(self.devices or self.tags) + self.all != 1:
            raise ValueError("choose the tasks in one way: by `tasks`, by `devices` and `tags`, or with `all`")
        return self


class PauseMany(PauseTerms, Selection):
    pass


class NewHoliday(PauseMany):
    name: Name = "holiday"


class SwitchedView(TypedDict):
    changed: int
    unchanged: int
    tasks: list[str]  # the first 1,000 that changed
    resume_at: Timestamp | None
    warnings: list[str]


class HolidayView(TypedDict):
    name: str
    tasks: int
    resume_at: Timestamp | None


class Pauses:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._parts = parts
        self._core = core
        self._switching = Switching(parts, core)

    async def pause(self, caller: Caller, task_id: str, terms: PauseTerms) -> TaskView:
        zone = (await self._core.tasks.get(caller, task_id))["timezone"] if terms.until else "UTC"
        return await self._core.tasks.pause(caller, task_id, self._end(caller, terms, zone))

    async def pause_many(self, caller: Caller, request: PauseMany, holiday: str | None = None) -> SwitchedView:
        """A task that is paused already keeps its own terms, unless this very holiday paused it."""
        until = self._end(caller, request, self._parts.timezone)
        numbers, devices = await self._chosen(caller, request)

        def decide(task: Task) -> Changes:
            ours = task.status != TaskStatus.PAUSED or (holiday is not None and task.holiday == holiday)
            return rules.pause(task, until, holiday) if ours else {}

        changed = await self._switching.apply(numbers, decide)
        view = _view(numbers, changed)
        view["resume_at"] = timestamp(until, request.timezone or self._parts.timezone)
        wider = [
            ids.task_id(task.id) async for task in in_slices(changed if devices else ()) if _exceeds(task, devices)
        ]
        if wider:
            view["warnings"].append(f"These also act on other devices, and are paused for those too: {listed(wider)}.")
        if holiday and (watching := [ids.task_id(task.id) async for task in in_slices(changed) if _watches(task)]):
            view["warnings"].append(
                f"These watch devices, and will neither act nor alert meanwhile: {listed(watching)}. "
                "Resume those that should."
            )
        return view

    async def resume_many(self, caller: Caller, request: Selection) -> SwitchedView:
        numbers, _ = await self._chosen(caller, request)
        now = self._parts.clock.now()
        return _view(numbers, await self._switching.apply(numbers, lambda task: resume_if_sound(task, now)))

    async def start_holiday(self, caller: Caller, request: NewHoliday) -> SwitchedView:
        return await self.pause_many(caller, request, request.name)

    async def holidays(self, caller: Caller, query: PageQuery) -> Page[HolidayView]:
        found = await self._parts.database.read(planning.holidays, planning.matching(caller.agent))
        zone = self._parts.timezone
        return page_by_id(
            [(name, HolidayView(name=name, tasks=count, resume_at=timestamp(end, zone))) for name, count, end in found],
            query,
        )

    async def end_holiday(self, caller: Caller, name: str) -> SwitchedView:
        numbers = await self._parts.database.read(planning.open_ids, planning.matching(caller.agent, holiday=name))
        if not numbers:
            known = await self._parts.database.read(planning.holidays, planning.matching(caller.agent))
            hint = suggestion(name, [other for other, _, _ in known])
            raise NotFound(f"No holiday called {quoted(name)} is on; list the holidays to see which are.{hint}")
        now = self._parts.clock.now()
        changed = await self._switching.apply(
            numbers, lambda task: resume_if_sound(task, now) if task.holiday == name else {}, sync_because="resumed"
        )
        return _view(numbers, changed)

    def _end(self, caller: Caller, terms: PauseTerms, zone: str) -> Instant | None:
        if terms.until is None:
            return None
        directory = self._core.agents.directory(caller.agent)
        return end_of_pause(terms.until, self._parts.clock.now(), terms.timezone or zone, directory)

    async def _chosen(self, caller: Caller, request: Selection) -> tuple[Sequence[int], set[str]]:
        devices = set(drafting.select(self._core.agents.directory(caller.agent), request.devices, request.tags))
        named = {ids.task_number(task_id) for task_id in request.tasks}
        chosen = planning.matching(caller.agent, numbers=named or None, devices=devices or None)
        numbers = await self._parts.database.read(planning.open_ids, chosen)
        if missing := sorted(named.difference(numbers)):
            raise Refused(
                f"No active task has the id {listed(map(ids.task_id, missing))}, so nothing was changed; leave it out."
            )
        return numbers, devices


def _exceeds(task: Task, devices: set[str]) -> bool:
    try:
        return not devices.issuperset(load_scope(task.scope).capabilities)
    except DAMAGE:
        return False


def _watches(task: Task) -> bool:
    try:
        return isinstance(load_schedule(task.schedule), OnDevice)
    except DAMAGE:
        return False


def _view(numbers: Sequence[int], changed: Sequence[Task]) -> SwitchedView:
    return {
        "changed": len(changed),
        "unchanged": len(numbers) - len(changed),
        "tasks": [ids.task_id(task.id) for task in changed[:MAX_PAGE]],
        "resume_at": None,
        "warnings": [],
    }
