"""A time that each device reads in its own zone. A task has one zone, so several zones need a task each."""

from collections.abc import Mapping, Sequence

from gateway.devices.device import Device
from gateway.domain.checks import targets
from gateway.domain.errors import Refused, listed, quoted
from gateway.domain.narrowing import narrowed
from gateway.domain.plan import DeviceStep, If, Plan, comparisons, walk


class SeveralZones(Refused):
    def __init__(self, message: str, zones: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.zones = zones


def _acted_on(plan: Plan | None, devices: Mapping[str, Device]) -> list[Device]:
    """A sensor that only a condition reads needs no zone."""
    return [devices[key] for key in (plan and targets(plan.steps, list(devices))) or devices]


def only_zone(plan: Plan | None, devices: Mapping[str, Device]) -> str:
    if not devices:
        raise Refused("Local time is a device's own, but none is selected; choose devices, or name a time zone.")
    acted_on = _acted_on(plan, devices)
    if missing := [quoted(device.name) for device in acted_on if device.label.timezone is None]:
        raise Refused(
            f"Local time needs each device's time zone, and there is none for {listed(missing)}; "
            "give each a zone, or name one zone in the sentence."
        )
    zones = sorted({device.label.timezone or "" for device in acted_on})
    if len(zones) > 1:
        raise SeveralZones(
            f"The devices are in {len(zones)} time zones ({listed(zones)}), and a task has one; "
            "send the same body as an item of POST /tasks/batch, which makes one task per zone.",
            zones,
        )
    return zones[0]


def in_zone(zone: str, plan: Plan | None, devices: Mapping[str, Device]) -> tuple[Plan | None, Mapping[str, Device]]:
    """The part of a plan, and of its devices, that belongs to one zone."""
    here = {device.id: device for device in _acted_on(plan, devices) if device.label.timezone == zone}
    if not here:
        raise Refused(f"None of the chosen devices is in the time zone {zone}; give them that zone, or choose another.")
    if plan is None or len(here) == len(devices):
        return plan, here
    tests = [test for step in walk(plan.steps) if isinstance(step, If) for test in comparisons(step.condition)]
    sensors = {test.device: devices[test.device] for test in tests if test.device and test.device not in here}
    if sensors or any(isinstance(step, DeviceStep) and step.devices for step in walk(plan.steps)):
        plan = Plan(steps=narrowed(plan.steps, list(devices), lambda _step, device: device in here, deviceless=True))
    return plan, here | sensors
