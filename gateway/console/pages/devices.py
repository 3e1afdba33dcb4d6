"""Devices: their state and history, setting them now, naming them, and nudging simulated ones."""

import asyncio
from contextlib import suppress
from typing import Any

from aiohttp import web

from device_adapters.capabilities import Property, Role, Scalar
from gateway.console import charts
from gateway.console.device_cards import card, with_role
from gateway.console.formats import link
from gateway.console.listings import device_choices, task_rows
from gateway.console.visit import Pages, Visit, done
from gateway.devices.device import Device
from gateway.domain import ids
from gateway.domain.errors import Conflict, Refused, Unavailable, quoted
from gateway.domain.plan import Plan, Set
from gateway.domain.runs import GOOD
from gateway.domain.time import iso
from gateway.domain.units import unit_of
from gateway.domain.values import find_property, native_value, value_text
from gateway.service.access import Need
from gateway.service.devices import DeviceChange, DeviceQuery
from gateway.service.fleet.readings import ReadingsQuery, ReadingsView
from gateway.service.task_requests import NewTask, TaskQuery
from gateway.simulation import nudges
from gateway.store import overview

_CARDS = 48
_TASKS = 20
_MARKS = 300
_NUDGE_SECONDS = 3
_HOURS = {"6": "6 hours", "24": "24 hours", "168": "7 days", "720": "30 days"}

pages = Pages()


@pages.get("/devices")
async def devices_page(visit: Visit) -> web.Response:
    service, caller = visit.service, visit.caller
    page = service.devices.list(caller, DeviceQuery(limit=_CARDS, **visit.given("q", "tag", "online", "cursor")))
    cards = [card(service.devices.find(caller, view["id"])) for view in page["items"]]
    strays = service.devices.unrecognised()["items"][:10]
    cards.sort(key=lambda one: one.name.casefold())
    return visit.render("devices.html", cards=cards, cursor=page["next_cursor"], strays=strays)


@pages.get("/device-choices")
async def choices(visit: Visit) -> web.Response:
    return visit.render("device_choices.html", choices=device_choices(visit, (), visit.text("q")))


@pages.get("/devices/{id}")
async def device_page(visit: Visit, id: str) -> web.Response:
    service, caller, now = visit.service, visit.caller, visit.parts.clock.now()
    device = service.devices.find(caller, id)
    zone, shown = device.label.timezone or visit.parts.timezone, card(device)
    hours = int(visit.text("hours")) if visit.text("hours") in _HOURS else 24
    span = charts.Span(now - hours * 3_600_000, now + 1)
    numbers = [one.prop for one in shown.readings if one.prop.type in ("int", "float") and one.prop.readable]
    measured = next((prop for prop in numbers if prop.name == visit.text("property")), numbers[0] if numbers else None)
    target = with_role(device, Role.TARGET_TEMPERATURE) if measured and measured.role is Role.TEMPERATURE else None
    series = [await _history(visit, device, prop if prop in numbers else None, hours) for prop in (measured, target)]
    runs = await visit.parts.database.read(overview.runs_on_device, device.id, caller.agent, *span, _MARKS)
    tasks = await service.tasks.list(caller, TaskQuery(view="active", device=device.id, limit=_TASKS))
    marks = [
        {"run": ids.run_id(run.id), "name": run.task_name, "at": iso(run.at, zone), "x": span.x(run.at), "status": how}
        | {"actions": run.actions or ()}
        for run in runs
        if (how := charts.outcome_on_device(run))
    ]
    return visit.render(
        "device.html",
        device=service.devices.view(device),
        label=device.label,
        card=shown,
        zone=zone,
        stale_before=iso(now - round(1000 * service.devices.view(device)["stale_after_seconds"])),
        chart=charts.chart(series[0], series[1], span, zone),
        charted=measured,
        hours=str(hours),
        spans=_HOURS,
        marks=marks,
        reminders=_reminders(runs, zone),
        simulated=nudges.is_simulated(device.id, device.capabilities),
        tasks=await task_rows(visit, tasks["items"]),
        more_tasks=tasks["next_cursor"] is not None,
    )


async def _history(visit: Visit, device: Device, prop: Property | None, hours: int) -> ReadingsView | None:
    readings = visit.service.fleet.readings
    return await readings.of(visit.caller, device.id, ReadingsQuery(property=prop.name, hours=hours)) if prop else None


def _reminders(runs: list[overview.DeviceRun], zone: str) -> list[dict[str, Any]]:
    """Those that the device gave a receipt for."""
    return [
        {"text": action.get("parameters", {}).get("text", ""), "at": iso(run.at, zone)}
        for run in runs
        for action in run.actions or ()
        if action.get("command") == "notify" and action["outcome"] in GOOD
    ]


def _typed(prop: Property, text: str) -> Scalar:
    """A form sends every value as text."""
    if prop.type == "bool":
        return {"on": True, "off": False}.get(text, text)
    if prop.type in ("int", "float") and not prop.values:
        with suppress(ValueError):
            if abs(number := float(text)) < 1e15:
                return number
        raise Refused(f"{quoted(text)} is not a number; give one such as 21.5.")
    return next((choice for choice in prop.values if str(choice) == text), text)


@pages.post("/devices/{id}/set")
async def set_now(visit: Visit, id: str) -> web.Response:
    """As a task that is due at once, so that it has the same checks and the same record as any other."""
    device = visit.service.devices.find(visit.caller, id)
    prop = find_property(device.capabilities, visit.text("property"), writable=True)
    unit = unit_of(prop) if prop.role is Role.TARGET_TEMPERATURE else None
    plan = Plan(steps=(Set(property=prop.name, value=_typed(prop, visit.text("value")), unit=unit),))
    request = NewTask(plan=plan, devices=(device.id,), **visit.given("key"))
    ((task, _),) = await visit.service.creation.create(visit.caller, [request], at_once=True)
    return done(f"Started {task['id']}: {task['summary']}")


@pages.post("/devices/{id}/label", Need.ADMIN)
async def relabel(visit: Visit, id: str) -> web.Response:
    typed = {name: visit.text(name) or None for name in ("name", "timezone", "stale_after_seconds")}
    tags = [tag for tag in visit.text("tags").splitlines() if tag.strip()]
    await visit.service.devices.change(visit.caller, id, DeviceChange.model_validate(typed | {"tags": tags}))
    return done("Saved.")


@pages.post("/devices/{id}/delete", Need.ADMIN)
async def forget(visit: Visit, id: str) -> web.Response:
    await visit.service.devices.delete(visit.caller, id)
    return done("The device is forgotten. It comes back if it reports again.", link("devices"))


@pages.post("/devices/{id}/nudge", Need.ADMIN)
async def nudge(visit: Visit, id: str) -> web.Response:
    device, hub = visit.service.devices.find(visit.caller, id), visit.parts.hub
    if not nudges.is_simulated(device.id, device.capabilities):
        raise Conflict(f"{quoted(device.name)} is not simulated, so its readings come from the real world.")
    prop = find_property(device.capabilities, visit.text("property"), writable=False)
    value, heard = native_value(prop, _typed(prop, visit.text("value"))), asyncio.Event()
    stop = hub.watch(device.id, lambda *_: heard.set() if device.state.get(prop.name) == value else None)
    try:
        hub.link.publish(nudges.TOPIC, nudges.message(device.id, prop.name, value))
        await asyncio.wait_for(heard.wait(), _NUDGE_SECONDS)
    except (TimeoutError, ConnectionError):
        raise Unavailable(
            f"{quoted(device.name)} did not report that value; check that `gateway simulate` and the broker are up."
        ) from None
    finally:
        stop()
    return done(f"{device.name} now reports {value_text(prop, value)}.")
