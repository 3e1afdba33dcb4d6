"""Plans and schedules in words."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby, islice

from device_adapters.capabilities import Role, Scalar
from gateway.domain import plan as p
from gateway.domain.directory import KnownDevice
from gateway.domain.errors import listed
from gateway.domain.occurrences import Recurring
from gateway.domain.schedule import Calendar, CronSchedule, Interval, Once, Schedule, Sun
from gateway.domain.time import span_text, zone
from gateway.domain.triggers import OnDevice, OnEvent, OnFolder, OnPresence, OnState
from gateway.domain.units import number_text
from gateway.language.cron_words import describe_cron, describe_weekdays, joined

_NAMES_SHOWN = 3
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
_VERBS: dict[str, tuple[str, str]] = {
    Role.POWER: ("turn off", "turn on"),
    Role.LOCK: ("unlock", "lock"),
    Role.POSITION: ("close", "open"),
}
_STATES: dict[str, tuple[str, str]] = {
    Role.POWER: ("off", "on"),
    Role.LOCK: ("unlocked", "locked"),
    Role.POSITION: ("closed", "open"),
    Role.OPEN: ("closed", "open"),
}
_OPERATORS = {"<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least", "==": "is", "!=": "is not"}


def describe_duration(seconds: int) -> str:
    parts = []
    for name, size in _UNITS:
        count, seconds = divmod(seconds, size)
        if count:
            parts.append(f"{count} {name}{'s' * (count != 1)}")
    return " ".join(parts) or "0 seconds"


def describe_schedule(schedule: Schedule, timezone: str, devices: Mapping[str, KnownDevice] | None = None) -> str:
    """`devices` is the task's scope. Without it, devices go by their ids."""
    reader = _Reader(devices or {})
    match schedule:
        case Once():
            return f"Once, on {_moment(schedule.at, timezone)} ({timezone})"
        case OnDevice():
            pause = schedule.cooldown_seconds
            return f"When {reader.trigger(schedule)}" + f", at most once in {describe_duration(pause)}" * bool(pause)
        case OnFolder():
            matching = "" if schedule.pattern == "*" else f" matching {schedule.pattern}"
            return f"When a file{matching} is {' or '.join(schedule.changes)} in {schedule.path}"
        case Recurring():
            limits = list(_limits(schedule, timezone, reader))
            elapsed = isinstance(schedule, Interval) and not (schedule.starts_at or schedule.ends_at)
            return _capitalised(", ".join([_rhythm(schedule), *limits]) + ("" if elapsed else f" ({timezone})"))
    return "Only when run by hand"


def _moment(at: datetime, timezone: str) -> str:
    local = at.astimezone(zone(timezone))
    return f"{local:%a} {local.day} {local:%b %Y} at {local:%H:%M:%S}".removesuffix(":00")


def _rhythm(schedule: Recurring) -> str:
    match schedule:
        case Interval():
            period = describe_duration(schedule.seconds)
            return "every " + (period.removeprefix("1 ") if period.count(" ") == 1 else period)
        case CronSchedule():
            return describe_cron(schedule.expression)
        case Calendar():
            text, every = "; and ".join(map(describe_cron, schedule.expressions)), schedule.every
            return text + (f", once in {every.count} {every.unit}s counting from {every.anchor}" if every else "")
    assert isinstance(schedule, Sun)
    offset = schedule.offset_seconds
    lead = f"{describe_duration(abs(offset))} {'before' if offset < 0 else 'after'}" if offset else "at"
    which = "once" if schedule.count == 1 and not schedule.weekdays else _on_days(schedule.weekdays or ())
    return f"{which}{',' * bool(offset)} {lead} {schedule.event}"


def _on_days(weekdays: Sequence[int]) -> str:
    days = describe_weekdays(",".join(map(str, weekdays)) or "*")
    return f"on {days}" if days else "every day"


def _limits(schedule: Recurring, timezone: str, reader: "_Reader") -> Iterator[str]:
    if schedule.jitter_seconds:
        yield f"up to {describe_duration(schedule.jitter_seconds)} later at random"
    if holidays := schedule.except_holidays:
        where = ", ".join(filter(None, (holidays.region, holidays.country)))
        yield "except on public holidays" + (where and f" in {where}")
    if dates := schedule.except_dates:
        yield f"except on {listed(sorted(dates), 6)}"
    for word, at in (("from", schedule.starts_at), ("until", schedule.ends_at)):
        if at:
            yield f"{word} {_moment(at, timezone)}"
    if schedule.until:
        yield f"until {reader.condition(schedule.until)}"
    if schedule.count and not (isinstance(schedule, Sun) and schedule.count == 1 and not schedule.weekdays):
        yield f"{schedule.count:,} time{'s' * (schedule.count != 1)}"


def describe_plan(plan: p.Plan, devices: Mapping[str, KnownDevice]) -> str:
    return _capitalised(_Reader(devices).steps(plan.steps, "; then ")) + "."


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _value(value: Scalar, unit: str | None) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, str):
        return {"max": "its maximum", "min": "its minimum"}.get(value, value)
    return number_text(value, unit)


class _Reader:
    def __init__(self, devices: Mapping[str, KnownDevice]) -> None:
        self._devices = devices

    def steps(self, steps: Sequence[p.Step], separator: str = " and ") -> str:
        return separator.join(map(self._step, steps)) or "do nothing"

    def _names(self, ids: p.Devices) -> str:
        chosen = self._devices if ids is None else ids
        names = [self._devices[id_].name if id_ in self._devices else id_ for id_ in islice(chosen, _NAMES_SHOWN)]
        if len(chosen) > _NAMES_SHOWN:
            return f"{len(chosen):,} devices ({', '.join(names)}, …)"
        return joined(names) or "the device"

    def _of(self, name: str, ids: p.Devices) -> str:
        return f"the {name.replace('_', ' ')} of {self._names(ids)}"

    def _step(self, step: p.Step) -> str:
        match step:
            case p.Set(value=bool(value)) if step.property in _VERBS:
                return f"{_VERBS[step.property][value]} {self._names(step.devices)}"
            case p.Set():
                return f"set {self._of(step.property, step.devices)} to {_value(step.value, step.unit)}"
            case p.Adjust():
                verb = "raise" if step.by > 0 else "lower"
                return f"{verb} {self._of(step.property, step.devices)} by {number_text(abs(step.by), step.unit)}"
            case p.Toggle():
                return f"toggle {self._of(step.property, step.devices)}"
            case p.Invoke():
                given = joined([f"{name} {_value(value, None)}" for name, value in step.parameters.items()])
                return f"send {step.command}{given and ' with ' + given} to {self._names(step.devices)}"
            case p.Remind():
                shown = self._devices if step.devices is None else step.devices
                return f"show the reminder “{step.text}”" + (f" on {self._names(step.devices)}" if shown else "")
            case p.Notify():
                return f"tell you “{step.text}”" + (f" on the channel {step.channel}" if step.channel else "")
            case p.Read():
                return f"report {self._of(step.property, step.devices)}"
            case p.If():
                otherwise = f"; otherwise {self.steps(step.otherwise)}" if step.otherwise else ""
                return f"if {self.condition(step.condition)}, {self.steps(step.then)}{otherwise}"
            case p.Temporarily():
                afterwards = self.steps(step.afterwards) if step.afterwards else "put back what was there"
                return f"{self.steps(step.steps)} for {describe_duration(step.seconds)}, then {afterwards}"
            case p.Programme():
                return self._programme(step)
            case p.SaveResult():
                return f"add the result to the file {step.path}"
            case p.TakeBackup():
                return f"take a backup as {step.path}"
            case p.AskAgent():
                return f"ask the agent: “{step.prompt}”"

    def _programme(self, programme: p.Programme) -> str:
        steps = [step for slot in programme.slots for step in slot.steps]
        alike = len({(step.property, step.devices) for step in steps}) == 1 and all(s.steps for s in programme.slots)

        def setting(slot: p.Slot) -> str:
            last = slot.steps[-1] if alike and not isinstance(slot.steps[-1].value, bool) else None
            return f"{_value(last.value, last.unit) if last else self.steps(slot.steps)} at {slot.at}"

        days = (
            f"{_on_days(weekdays)}, {joined(list(map(setting, slots)))}"
            for weekdays, slots in groupby(programme.slots, key=lambda slot: slot.weekdays)
        )
        about = f" for {self._of(steps[0].property, steps[0].devices)}" if alike else ""
        return f"follow a weekly programme{about}: {'; '.join(days)}"

    def trigger(self, trigger: OnDevice) -> str:
        watched = trigger.devices or tuple(self._devices)
        who = self._names(trigger.devices) if len(watched) < 2 else f"any of {self._names(trigger.devices)}"
        if isinstance(trigger, OnEvent):
            return f"{who} reports {trigger.event}"
        assert isinstance(trigger, OnState | OnPresence)
        lasting = f" for {describe_duration(trigger.for_seconds)}" if trigger.for_seconds else ""
        if isinstance(trigger, OnState):
            return self.condition(trigger.condition, about=trigger.devices) + lasting
        return f"{who} {'has been' if lasting else 'goes'} {'online' if trigger.online else 'offline'}{lasting}"

    def condition(self, condition: p.Condition, nested: bool = False, about: p.Devices = None) -> str:
        """`about` holds the devices that a test which names none is judged on."""
        if isinstance(condition, p.Not):
            return f"it is not so that {self.condition(condition.condition, True, about)}"
        if isinstance(condition, p.Combine):
            word = " and " if condition.test == "all" else " or "
            text = word.join(self.condition(inner, True, about) for inner in condition.conditions)
            return f"({text})" if nested else text
        alone = not condition.device and len(about or self._devices) > 1
        device = "a device" if alone else self._names((condition.device,) if condition.device else about)
        operator = _OPERATORS[condition.operator]
        if isinstance(condition.value, bool) and condition.property in _STATES:
            return f"{device} {operator} {_STATES[condition.property][condition.value]}"
        name = condition.property.replace("_", " ")
        subject = f"a device's own {name}" if alone else f"the {name} of {device}"
        if seconds := condition.average_over_seconds:
            subject += f", averaged over the last {span_text(seconds)},"
        return f"{subject} {operator} {_value(condition.value, condition.unit)}"
