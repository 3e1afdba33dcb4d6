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
                name = capability_used(use, capabilities)
                if any(use in step.steps for step in _restoring(plan)):
                    _require_readable(capabilities.properties[name])
            except Refused as problem:
                problems[str(problem)] += names
                kind = type(problem)
        if problems:
            raise kind(" ".join(_sentence(names, problem) for problem, names in list(problems.items())[:5]))


def _restoring(plan: Plan) -> Iterator[Temporarily]:
    return (step for step in walk(plan.steps) if isinstance(step, Temporarily) and not step.afterwards)


def _sentence(names: list[str], problem: str) -> str:
    return f"For {listed(map(quoted, names), 5)}, {problem}{'' if problem.endswith('?') else '.'}"


def opens_guarded(plan: Plan, devices: Mapping[str, KnownDevice]) -> bool:
    """Whether the plan may unlock or open a lock, door or gate. Anything but plainly shutting counts."""
    return any(
        not _plainly_shuts(use, devices[device].capabilities)
        for use, touched in uses(plan, list(devices))
        if not isinstance(use, Compare | Read | Remind)
        for device in touched
        if devices[device].capabilities.guarded
    )


def _plainly_shuts(step: DeviceStep, capabilities: Capabilities) -> bool:
    if isinstance(step, Invoke):
        return step.command.lower() in ("lock", "close")
    if not isinstance(step, Set):
        return False
    prop, value = values.resolve_write(capabilities, step.property, step.value, step.unit)
    return prop.role in (Role.LOCK, Role.POSITION) and value == values.native_value(prop, prop.role is Role.LOCK)
