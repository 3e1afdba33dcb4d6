"""A device's state, arranged for people."""

from typing import Any, NamedTuple

from device_adapters.capabilities import Kind, Property, Role
from gateway.console.formats import plain, words
from gateway.devices.device import Device
from gateway.domain.time import iso
from gateway.domain.values import value_text

_TELLING = (Role.TEMPERATURE, Role.LOCK, Role.POWER, Role.POSITION, Role.OPEN, Role.OCCUPANCY, Role.TARGET_TEMPERATURE)
_ORDER = {role: place for place, role in enumerate(dict.fromkeys((*_TELLING, Role.MODE, *Role)))}
_LONGEST_VALUE = 200


class Reading(NamedTuple):
    prop: Property
    label: str
    value: Any
    text: str | None  # None until the device has reported it
    at: str | None


class Card(NamedTuple):
    id: str
    name: str
    kind: Kind
    online: bool
    tags: tuple[str, ...]
    readings: list[Reading]  # the most telling first


def label_of(prop: Property) -> str:
    return "target" if prop.role is Role.TARGET_TEMPERATURE else words(prop.role or prop.name)


def with_role(device: Device, role: Role) -> Property | None:
    return next((prop for prop in device.capabilities.properties.values() if prop.role is role), None)


def shown_value(device: Device | None, name: str, value: Any) -> str:
    prop = device.capabilities.properties.get(name) if device else None
    return (value_text(prop, value) if prop else plain(value))[:_LONGEST_VALUE]


def card(device: Device) -> Card:
    readings = []
    properties = device.capabilities.properties.values()
    for prop in sorted(properties, key=lambda prop: _ORDER[prop.role] if prop.role else len(_ORDER)):
        value, at = device.state.get(prop.name), device.reported_at.get(prop.name)
        text = None if value is None else shown_value(device, prop.name, value)
        shared = prop.role and sum(other.role is prop.role for other in properties) > 1
        label = words(prop.name) if shared else label_of(prop)
        readings.append(Reading(prop, label, value, text, None if at is None else iso(at)))
    return Card(device.id, device.name, device.capabilities.kind, device.online, device.tags, readings)
