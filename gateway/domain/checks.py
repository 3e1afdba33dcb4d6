"""Whether a plan fits its devices."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from device_adapters.capabilities import Capabilities, Property, Role
from gateway.domain import values
from gateway.domain.directory import KnownDevice
from gateway.domain.errors import Refused, listed, quoted
from gateway.domain.plan import (
    Adjust,
    Compare,
    DeviceStep,
    If,
    Invoke,
    Plan,
    Programme,
    Read,
    Remind,
    Set,
    Step,
    Temporarily,
    Toggle,
    comparisons,
    walk,
)


def targets(steps: tuple[Step, ...], scope: Sequence[str]) -> Sequence[str]:
    """The devices that these steps act on or read out, in order."""
    named = [step.devices for step in walk(steps) if isinstance(step, DeviceStep)]
    return scope if None in named else list(dict.fromkeys(device for some in named for device in some or ()))


def judged(step: If, scope: Sequence[str]) -> Sequence[str]:
    """The devices whose own readings decide a condition that names none."""
    return targets(step.then + step.otherwise, scope) or scope


def uses(plan: Plan, scope: Sequence[str]) -> Iterator[tuple[DeviceStep | Compare, Sequence[str]]]:
    """Each step and comparison, with the devices that it touches."""
    for step in walk(plan.steps):
        if isinstance(step, DeviceStep):
            yield step, scope if step.devices is None else step.devices
        elif isinstance(step, If):
            for test in comparisons(step.condition):
                yield test, (test.device,) if test.device else judged(step, scope)


def capability_used(use: DeviceStep | Compare, capabilities: Capabilities) -> str:
    """The name of the property or command that a step needs, or a refusal if the device cannot do it."""
    match use:
        case Set():
            return values.resolve_write(capabilities, use.property, use.value, use.unit)[0].name
        case Compare():
            return values.resolve_test(capabilities, use.property, use.operator, use.value, use.unit)[0].name
        case Read():
            return values.find_property(capabilities, use.property, writable=False).name
        case Adjust() | Toggle():
            prop = values.find_property(capabilities, use.property, writable=True)
            _require_readable(prop)
            if isinstance(use, Adjust):
                values.adjustment(prop, use.by, use.unit)
            else:
                values.toggled(prop, values.native_value(prop, True))
            return prop.name
        case Invoke():
            values.resolve_call(capabilities, use.command, use.parameters)
            return use.command
        case Remind():
            if "notify" not in capabilities.commands:
                raise Refused("it cannot show reminders, as it declares no `notify` command; choose a device that does")
            values.resolve_call(capabilities, "notify", {"text": use.text})
            return "notify"


def _require_readable(prop: Property) -> None:
    if not prop.readable:
        raise Refused(f"{prop.name} is never reported, so its present value is unknown; give a value to set")


def check_plan(plan: Plan, devices: Mapping[str, KnownDevice]) -> None:
    """Refuse a plan that any of its devices cannot carry out, naming those devices."""
    for use, touched in uses(plan, list(devices)):
        if not touched and not isinstance(use, Remind):
            raise Refused("The instruction needs a device, but none is selected; name one, or pass devices or tags.")
        by_model: dict[Capabilities, list[str]] = defaultdict(list)
        for device in touched:
            if device not in devices:
                raise Refused(f"Device {quoted(device)} is outside the task's scope; cancel and recreate the task.")
            by_model[devices[device].capabilities].append(devices[device].name)
        problems: dict[str, list[str]] = defaultdict(list)
        kind = Refused
        for capabilities, names in by_model.items():
            try:
                _check_use(plan, use, capabilities)
            except Refused as problem:
                problems[str(problem)] += names
                kind = type(problem)
        if problems:
            raise kind(" ".join(_sentence(names, problem) for problem, names in list(problems.items())[:5]))


def _check_use(plan: Plan, use: DeviceStep | Compare, capabilities: Capabilities) -> None:
    name = capability_used(use, capabilities)
    for temporary in (step for step in walk(plan.steps) if isinstance(step, Temporarily)):
        if isinstance(use, Set | Adjust) and use in temporary.steps:
            if not temporary.afterwards:
                _require_readable(capabilities.properties[name])
            # A follow-up is tried until it works, however late, which must never open a door.
            if capabilities.guarded and not may_open(use, capabilities):
                raise Refused(
                    "it would be opened again later, at a time nobody can vouch for; schedule that separately"
                )


def _sentence(names: list[str], problem: str) -> str:
    return f"For {listed(map(quoted, names), 5)}, {problem}{'' if problem.endswith('?') else '.'}"


def opens_guarded(plan: Plan, devices: Mapping[str, KnownDevice]) -> bool:
    """Whether the plan may unlock or open a lock, door or gate."""
    return any(
        may_open(use, devices[device].capabilities)
        for use, touched in uses(plan, list(devices))
        if not isinstance(use, Compare)
        for device in touched
    )


def may_open(step: DeviceStep, capabilities: Capabilities) -> bool:
    """On a guarded device, anything but plainly shutting it counts as opening."""
    if not capabilities.guarded or isinstance(step, Read | Remind):
        return False
    if isinstance(step, Invoke):
        return step.command.lower() not in ("lock", "close")
    if not isinstance(step, Set):
        return True
    prop, value = values.resolve_write(capabilities, step.property, step.value, step.unit)
    return prop.role not in (Role.LOCK, Role.POSITION) or value != values.native_value(prop, prop.role is Role.LOCK)


def modes_first(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Many radiator valves reset their setpoint when the mode changes, so a mode goes before the setpoint beside it."""
    ordered: list[Step] = []
    for step in steps:
        if isinstance(step, If):
            step = step.model_copy(update={"then": modes_first(step.then), "otherwise": modes_first(step.otherwise)})
        elif isinstance(step, Programme):
            slots = tuple(slot.model_copy(update={"steps": modes_first(slot.steps)}) for slot in step.slots)
            step = step.model_copy(update={"slots": slots})
        before = ordered[-1] if ordered else None
        is_mode = isinstance(step, Set) and step.property in (Role.MODE, Role.PRESET, Role.ECO)
        follows_setpoint = isinstance(before, Set) and before.property == Role.TARGET_TEMPERATURE
        ordered.insert(len(ordered) - (is_mode and follows_setpoint), step)
    return tuple(ordered)
