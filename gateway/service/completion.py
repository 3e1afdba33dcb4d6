"""Fills in what a schedule leaves to the configuration, and checks the parts of a task that reach beyond its plan."""

import secrets
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gateway.devices.device import Device
from gateway.domain import values
from gateway.domain.days_off import PublicHolidays
from gateway.domain.errors import Refused, listed, quoted, suggestion
from gateway.domain.occurrences import Recurring
from gateway.domain.paths import path_of
from gateway.domain.plan import Condition, Notify, Plan, Programme, SaveResult, TakeBackup, comparisons, walk
from gateway.domain.programmes import cron_lines, programme_of, starts
from gateway.domain.schedule import Calendar, Interval, Schedule, Sun
from gateway.domain.time import Instant, to_datetime
from gateway.domain.triggers import OnDevice, OnEvent, OnFolder, OnState
from gateway.settings import Settings


def completed(schedule: Schedule | None, plan: Plan | None, settings: Settings, now: Instant) -> Schedule | None:
    """What is filled in is stored, so a later change to the configuration moves no task."""
    if plan and (programme := programme_of(plan)):
        schedule = _of_programme(programme, schedule)
    if isinstance(schedule, OnFolder):
        return schedule.model_copy(update={"path": str(watched_folder(schedule.path, settings))})
    if not isinstance(schedule, Recurring):
        return schedule
    filled: dict[str, Any] = {}
    if isinstance(schedule, Sun) and schedule.latitude is None and schedule.longitude is None:
        filled |= {"latitude": settings.latitude, "longitude": settings.longitude}
    if (holidays := schedule.except_holidays) and holidays.country is None:
        filled["except_holidays"] = PublicHolidays(country=settings.country, region=holidays.region or settings.region)
    if schedule.jitter_seconds and schedule.jitter_seed is None:
        filled["jitter_seed"] = secrets.randbits(32)
    if isinstance(schedule, Interval) and schedule.goes_by_days and schedule.starts_at is None:
        schedule.model_copy(update={"jitter_seconds": None, "except_holidays": None, "except_dates": None}).check(
            now, "UTC"
        )
        filled["starts_at"] = to_datetime(now + schedule.seconds * 1000)
    return schedule.model_copy(update=filled) if filled else schedule


def _of_programme(programme: Programme, schedule: Schedule | None) -> Calendar:
    """A programme's times are its slots'; a schedule beside it only lends its dates and days off."""
    if any(count > 1 for count in Counter(start for slot in programme.slots for start in set(starts(slot))).values()):
        raise Refused("Two slots of the programme begin on the same day at the same time; join them into one.")
    if schedule is not None and (not isinstance(schedule, Calendar) or schedule.every or schedule.jitter_seconds):
        raise Refused("A weekly programme runs at its own slots' times; to move those, change its instruction.")
    lines = cron_lines(programme.slots)
    return schedule.model_copy(update={"expressions": lines}) if schedule else Calendar(expressions=lines)


def watched_folder(path: str, settings: Settings) -> Path:
    """The real folder, which must lie under a configured root. A relative path starts at the first root that has it."""
    roots = [root.expanduser().resolve() for root in settings.watch_roots]
    if not roots:
        raise Refused(f"No folder may be watched, {quoted(path)} included; list some in the setting `watch_roots`.")
    try:
        found = [(root / path).resolve() for root in roots]
        found = [folder for folder in found if any(map(folder.is_relative_to, roots)) and folder.is_dir()]
    except (OSError, ValueError, RuntimeError):
        found = []
    if not found:
        raise Refused(
            f"{quoted(path)} is not a folder under {listed(roots)}; create it there, or add to `watch_roots`."
        )
    return found[0]


def schedule_devices(schedule: Schedule | None) -> list[str]:
    """The devices that a schedule names."""
    condition = _condition(schedule)
    named = [test.device for test in comparisons(condition) if test.device] if condition else []
    return [*(schedule.devices or () if isinstance(schedule, OnDevice) else ()), *named]


def _condition(schedule: Schedule | None) -> Condition | None:
    return (
        schedule.condition
        if isinstance(schedule, OnState)
        else schedule.until
        if isinstance(schedule, Recurring)
        else None
    )


def check_schedule(schedule: Schedule | None, devices: Mapping[str, Device]) -> list[tuple[str, str]]:
    """Refuse a trigger or end condition that its devices cannot give, or list the devices and properties read."""
    condition = _condition(schedule)
    if condition is None and not isinstance(schedule, OnDevice):
        return []
    if outside := [name for name in schedule_devices(schedule) if name not in devices]:
        raise Refused(
            f"The schedule watches {listed(map(quoted, outside))}, which is not among the task's devices; add it."
        )
    watched = schedule.watched(devices) if isinstance(schedule, OnDevice) else list(devices)
    if not watched:
        raise Refused("The schedule watches a device, but none is selected; name one, or pass devices or tags.")
    if isinstance(schedule, OnEvent):
        for device in (devices[name] for name in watched if schedule.event not in devices[name].capabilities.events):
            events = device.capabilities.events
            known = f"it has {listed(events)}" if events else "it declares none"
            hint = suggestion(schedule.event, events)
            raise Refused(f"{quoted(device.name)} has no event {quoted(schedule.event)}; {known}.{hint}")
    read = []
    for test in comparisons(condition) if condition else ():
        for device in (devices[name] for name in ((test.device,) if test.device else watched)):
            try:
                prop, _ = values.resolve_test(device.capabilities, test.property, test.operator, test.value, test.unit)
            except Refused as problem:
                raise Refused(f"For {quoted(device.name)}, {problem}.") from None
            read.append((device.id, prop.name))
    return read


def check_outlets(plan: Plan, settings: Settings) -> None:
    """A task can name a channel or a file under the results folder, and never an address."""
    for step in walk(plan.steps):
        if isinstance(step, Programme) and (len(plan.steps) > 1 or step is not plan.steps[0]):
            raise Refused("A weekly programme is a whole task; put the other steps in a task of their own.")
        if isinstance(step, Notify) and step.channel is not None and step.channel not in settings.channels:
            known = f"choose {listed(settings.channels)}" if settings.channels else "add it under [channels]"
            hint = suggestion(step.channel, settings.channels)
            raise Refused(f"No alert channel is called {quoted(step.channel)} in the configuration; {known}.{hint}")
        if isinstance(step, SaveResult | TakeBackup):
            if settings.results_dir is None:
                raise Refused(f"There is nowhere to write {quoted(step.path)}; set `results_dir` in the configuration.")
            path_of(step, to_datetime(0))
