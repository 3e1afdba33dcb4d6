"""The week's timeline, and the editor of weekly programmes."""

from collections import defaultdict
from datetime import date, timedelta
from typing import Any

from aiohttp import web
from pydantic import BaseModel, Field, Json

from device_adapters.capabilities import Property, Role
from gateway.console import timeline
from gateway.console.device_cards import card, with_role
from gateway.console.formats import instant, link
from gateway.console.listings import device_choices, is_programme
from gateway.console.visit import Pages, Visit, done
from gateway.devices.device import Device
from gateway.domain.errors import NotFound, Refused, quoted
from gateway.domain.plan import Plan, Programme, Set, Slot
from gateway.domain.programmes import programme_of
from gateway.domain.time import to_datetime
from gateway.domain.units import unit_of
from gateway.service.devices import DeviceQuery
from gateway.service.fleet.readings import ReadingsQuery
from gateway.service.planning.agenda import AgendaQuery
from gateway.service.planning.copies import CopyRequest
from gateway.service.task_requests import NewTask, TaskChange, TaskQuery
from gateway.store import overview

_DEVICES = 8
_MARKS = 400  # of a device, each way from now
_HOUR_MS = 3_600_000

pages = Pages()


class _Week(BaseModel):
    week: int = Field(0, ge=-50, le=50)


class _Point(BaseModel):
    day: int
    at: str
    steps: tuple[Set, ...]


class _Points(BaseModel):
    points: Json[list[_Point]]


def _main_setting(device: Device) -> Property | None:
    found = (with_role(device, role) for role in (Role.TARGET_TEMPERATURE, Role.POWER))
    return next((prop for prop in found if prop and prop.writable), None)


async def _week_of(visit: Visit, device: Device, first: date) -> dict[str, Any]:
    service, caller, now = visit.service, visit.caller, visit.parts.clock.now()
    zone, prop = device.label.timezone or visit.parts.timezone, _main_setting(device)
    start, end = timeline.midnight(first, zone), timeline.midnight(first + timedelta(days=7), zone)
    runs = await visit.parts.database.read(overview.runs_on_device, device.id, caller.agent, start, end, _MARKS)
    # From now even for a later week, since that week begins where the days before it end.
    query = AgendaQuery(end=to_datetime(max(end, now + 1)), device=device.id, limit=_MARKS)
    agenda = await service.planning.agenda.list(caller, query)
    cut_at = agenda["items"][-1]["at"] if agenda["next_cursor"] and agenda["items"] else None
    changes: list[timeline.Change] = []
    if prop:
        history = None
        if start < now and prop.type in ("int", "float"):
            asked = ReadingsQuery(property=prop.name, hours=(now - start) / _HOUR_MS)
            history = await service.fleet.readings.of(caller, device.id, asked)
        value = device.state.get(prop.name)
        changes = [*timeline.past_changes(prop, runs, history), (now, value)]
        changes += timeline.planned_changes(prop, value, agenda["items"])
        changes += [(instant(cut_at), None)] if cut_at else []
    tasks = await service.tasks.list(caller, TaskQuery(view="active", device=device.id, limit=50))
    return {
        "card": card(device),
        "zone": zone,
        "days": list(timeline.days(first, zone, now, prop, changes, list(timeline.marks(runs, agenda["items"])))),
        "programmes": list(filter(is_programme, tasks["items"])),
        "programmable": prop is not None,
        "cut_at": cut_at,
        "more_runs": len(runs) == _MARKS,
    }


@pages.get("/week")
async def week_page(visit: Visit) -> web.Response:
    service, caller, week = visit.service, visit.caller, _Week(**visit.given("week")).week
    first = to_datetime(visit.parts.clock.now(), visit.parts.timezone).date() + timedelta(days=7 * week - 1)
    page = service.devices.list(caller, DeviceQuery(limit=_DEVICES, **visit.given("q", "cursor")))
    names = [visit.text("device")] if visit.text("device") else [view["id"] for view in page["items"]]
    weeks = [await _week_of(visit, device, first) for device in [service.devices.find(caller, key) for key in names]]
    return visit.render(
        "week.html",
        weeks=sorted(weeks, key=lambda one: (not any(day.marks for day in one["days"]), one["card"].name.casefold())),
        week=week,
        first=first,
        last=first + timedelta(days=6),
        cursor=None if visit.text("device") else page["next_cursor"],
    )


def _first_programme(prop: Property) -> Programme:
    """A common day, as a start for editing."""
    unit = unit_of(prop)
    warm, cool = (True, False) if prop.role is Role.POWER else (70, 62) if unit == "°F" else (21, 17)
    return Programme(
        slots=tuple(
            Slot(weekdays=tuple(range(7)), at=at, steps=(Set(property=str(prop.role), value=value, unit=unit),))
            for at, value in (("06:30", warm), ("22:00", cool))
        )
    )


def _editor(visit: Visit, programme: Programme, **values: Any) -> web.Response:
    by_day = defaultdict(list)
    for slot in sorted(programme.slots, key=lambda slot: slot.at):
        for day in {day % 7 for day in slot.weekdays}:
            by_day[day].append({"at": slot.at, "steps": [step.model_dump(exclude_none=True) for step in slot.steps]})
    return visit.render("programme.html", by_day=by_day, warmth=timeline.WARMTH_STEPS, **values)


@pages.get("/devices/{id}/programme")
async def new_programme_page(visit: Visit, id: str) -> web.Response:
    device = visit.service.devices.find(visit.caller, id)
    if (prop := _main_setting(device)) is None:
        raise Refused(f"{quoted(device.name)} has no target temperature or power to programme; write a task instead.")
    return _editor(visit, _first_programme(prop), task=None, devices=[device.id])


@pages.get("/tasks/{id}/programme")
async def programme_page(visit: Visit, id: str) -> web.Response:
    task = await visit.service.tasks.get(visit.caller, id)
    if not (task["plan"] and task["scope"] and (programme := programme_of(Plan.model_validate(task["plan"])))):
        raise NotFound(f"Task {id} is not a weekly programme; edit it on its own page.")
    return _editor(visit, programme, task=task, devices=task["scope"]["devices"], choices=device_choices(visit, ()))


def _plan(visit: Visit) -> Plan:
    days = defaultdict(list)
    for point in _Points.model_validate(visit.given("points")).points:
        days[point.at, point.steps].append(point.day)
    if not days:
        raise Refused("The programme has no change of setting; add one, or cancel the task.")
    slots = (Slot(weekdays=tuple(sorted(weekdays)), at=at, steps=steps) for (at, steps), weekdays in days.items())
    return Plan(steps=(Programme(slots=tuple(slots)),))


@pages.post("/devices/{id}/programme")
async def create_programme(visit: Visit, id: str) -> web.Response:
    device = visit.service.devices.find(visit.caller, id)
    request = NewTask(
        plan=_plan(visit), devices=(device.id,), timezone=device.label.timezone, **visit.given("name", "key")
    )
    ((task, _),) = await visit.service.creation.create(visit.caller, [request])
    return done(" ".join([f"Saved {task['id']}.", *task.get("warnings", [])]), link("week", device=device.id))


@pages.post("/tasks/{id}/programme")
async def change_programme(visit: Visit, id: str) -> web.Response:
    task = await visit.service.tasks.edit(visit.caller, id, TaskChange(plan=_plan(visit), **visit.given("name")))
    devices = task["scope"]["devices"] if task["scope"] else []
    return done(" ".join([f"Saved {id}.", *task.get("warnings", [])]), link("week", device=devices[:1]))


@pages.post("/tasks/{id}/copy")
async def copy(visit: Visit, id: str) -> web.Response:
    request = CopyRequest(devices=tuple(visit.every("devices")), **visit.given("name"))
    task = await visit.service.planning.copies.copy(visit.caller, id, request)
    return done(" ".join([f"Copied as {task['id']}.", *task.get("warnings", [])]), link("tasks", task["id"]))
