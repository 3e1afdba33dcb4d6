"""Plans and schedules in words."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import islice

from device_adapters.capabilities import Role, Scalar
from gateway.domain import plan as p
from gateway.domain.directory import KnownDevice
from gateway.domain.occurrences import Recurring
from gateway.domain.programmes import cron_lines
from gateway.domain.schedule import Calendar, CronSchedule, Interval, Once, Schedule
from gateway.domain.time import span_text, zone
from gateway.domain.units import number_text
from gateway.language.cron_words import describe_cron, joined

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


def describe_schedule(schedule: Schedule, timezone: str) -> str:
    def moment(at: datetime) -> str:
        local = at.astimezone(zone(timezone))
        return f"{local:%a} {local.day} {local:%b %Y} at {local:%H:%M:%S}".removesuffix(":00")

    match schedule:
        case Once():
            return f"Once, on {moment(schedule.at)} ({timezone})"
        case Interval():
            period = describe_duration(schedule.seconds)
            text = "every " + (period.removeprefix("1 ") if period.count(" ") == 1 else period)
        case CronSchedule():
            text = describe_cron(schedule.expression)
        case Calendar():
            text = "; and ".join(map(describe_cron, schedule.expressions))
            if every := schedule.every:
                text += f", once in {every.count} {every.unit}s counting from {every.anchor.isoformat()}"
        case _:
            return "Only when run by hand"
    assert isinstance(schedule, Recurring)
    bounds = [f"{word} {moment(at)}" for word, at in (("from", schedule.starts_at), ("until", schedule.ends_at)) if at]
    times = [f"{schedule.count:,} time{'s' * (schedule.count != 1)}"] if schedule.count else []
    where = f" ({timezone})" if bounds or not isinstance(schedule, Interval) else ""
    return _capitalised(", ".join([text, *bounds, *times]) + where)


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
                return f"tell you “{step.text}”"
            case p.Read():
                return f"report {self._of(step.property, step.devices)}"
            case p.If():
                otherwise = f"; otherwise {self.steps(step.otherwise)}" if step.otherwise else ""
                return f"if {self._condition(step.condition)}, {self.steps(step.then)}{otherwise}"
            case p.Temporarily():
                afterwards = self.steps(step.afterwards) if step.afterwards else "put back what was there"
                return f"{self.steps(step.steps)} for {describe_duration(step.seconds)}, then {afterwards}"
            case p.Programme():
                slots = (
                    f"{describe_cron(line)}, {self.steps(slot.steps)}"
                    for slot in step.slots
                    for line in cron_lines([slot])
                )
                return "follow a weekly programme: " + "; ".join(slots)
            case p.SaveResult():
                return f"add the result to the file {step.path}"
            case p.TakeBackup():
                return f"take a backup as {step.path}"
            case p.AskAgent():
                return f"ask the agent: “{step.prompt}”"

    def _condition(self, condition: p.Condition, nested: bool = False) -> str:
        if isinstance(condition, p.Not):
            return f"it is not so that {self._condition(condition.condition, nested=True)}"
        if isinstance(condition, p.Combine):
            word = " and " if condition.test == "all" else " or "
            text = word.join(self._condition(inner, nested=True) for inner in condition.conditions)
            return f"({text})" if nested else text
        alone = not condition.device and len(self._devices) > 1
        device = "a device" if alone else self._names((condition.device,) if condition.device else None)
        operator = _OPERATORS[condition.operator]
        if isinstance(condition.value, bool) and condition.property in _STATES:
            return f"{device} {operator} {_STATES[condition.property][condition.value]}"
        name = condition.property.replace("_", " ")
        subject = f"a device's own {name}" if alone else f"the {name} of {device}"
        if seconds := condition.average_over_seconds:
            subject += f", averaged over the last {span_text(seconds)},"
        return f"{subject} {operator} {_value(condition.value, condition.unit)}"
