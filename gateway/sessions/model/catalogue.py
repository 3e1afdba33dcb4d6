"""Devices as a model is told of them. Their names and labels travel as JSON data, never as instructions."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from typing import Any

from device_adapters.capabilities import Capabilities, Command, Property
from gateway.devices.device import Device
from gateway.domain.units import unit_of

MAX_LISTED = 50


def catalogue(devices: Iterable[Device], allowed: Callable[[Device, str], bool]) -> list[dict[str, Any]]:
    """Like devices share one entry."""
    groups: dict[tuple[Capabilities, tuple[str, ...]], list[Device]] = defaultdict(list)
    for device in devices:
        names = (*device.capabilities.properties, *device.capabilities.commands)
        groups[device.capabilities, tuple(name for name in names if allowed(device, name))].append(device)
    return [
        {
            "devices": [_device(device) for device in members],
            "kind": model.kind,
            "properties": {
                name: _value(prop) | {"writable": prop.writable}
                for name, prop in model.properties.items()
                if name in names
            },
            "commands": {
                name: {parameter.name: _value(parameter) for parameter in command.parameters.values()}
                for name, command in model.commands.items()
                if name in names and not _only_sets(command, model, names)
            },
        }
        for (model, names), members in groups.items()
    ]


def _only_sets(command: Command, model: Capabilities, allowed: Container[str]) -> bool:
    """A second way to write a property would only cost tokens."""
    prop = model.properties.get(command.name.removeprefix("set_"))
    return prop is not None and prop.writable and prop.name in allowed and command.parameters.keys() == {prop.name}


def _device(device: Device) -> dict[str, Any]:
    return {"id": device.id, "name": device.name} | ({"tags": device.tags} if device.tags else {})


def _value(prop: Property) -> dict[str, Any]:
    facts = {
        "type": prop.type,
        "role": prop.role if prop.role != prop.name else None,
        "unit": unit_of(prop),
        "min": prop.min,
        "max": prop.max,
        "step": prop.step,
        "choices": prop.values or None,
    }
    return {name: fact for name, fact in facts.items() if fact is not None}
