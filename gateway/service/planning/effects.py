"""What a plan may do to devices at one occurrence, told from the plan alone."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from device_adapters.capabilities import Property
from gateway.devices.device import Device
from gateway.domain import values
from gateway.domain.errors import Refused
from gateway.domain.plan import Adjust, If, Invoke, Plan, Remind, Set, Step, Temporarily, Toggle
from gateway.domain.programmes import programme_of, steps_in_force
from gateway.domain.time import Instant


class Effect(NamedTuple):
    step: Set | Adjust | Toggle | Invoke | Remind
    conditional: bool = False
    for_seconds: int | None = None

    def reaches(self, device: str) -> bool:
        return self.step.devices is None or device in self.step.devices


def steps_at(plan: Plan, at: Instant, timezone: str) -> tuple[Step, ...]:
    programme = programme_of(plan)
    return steps_in_force(programme, at, timezone) if programme else plan.steps


def effects(steps: tuple[Step, ...], *, conditional: bool = False) -> Iterator[Effect]:
    for step in steps:
        if isinstance(step, If):
            yield from effects(step.then + step.otherwise, conditional=True)
        elif isinstance(step, Temporarily):
            yield from (Effect(inner, conditional, step.seconds) for inner in step.steps)
        elif isinstance(step, Set | Adjust | Toggle | Invoke | Remind):
            yield Effect(step, conditional)


def written(step: Set, device: Device) -> tuple[Property, Any] | None:
    """The device's own property and value, or None if it can no longer take the step."""
    try:
        return values.resolve_write(device.capabilities, step.property, step.value, step.unit)
    except Refused:
        return None
