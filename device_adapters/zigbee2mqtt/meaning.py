"""Which of a Zigbee device's properties carries each role, and when it follows a programme of its own."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from device_adapters.capabilities import Programme, Property, Role


class Feature(NamedTuple):
    prop: Property
    name: str  # the meaning; `prop.name` is the JSON key, which adds the endpoint
    group: str  # "light", "climate" and so on, or "" outside any
    endpoint: str
    category: str  # "config", "diagnostic" or ""


_NUMERIC = ("int", "float")
_SETPOINTS = "occupied_heating_setpoint current_heating_setpoint target_temperature occupied_cooling_setpoint"
_PRESETS = "preset programming_operation_mode operating_mode work_mode zone_mode profile mode"
_PROGRAMME_CHOICES = (*_PRESETS.split(), "system_mode", "schedule_mode", "manual_mode")
_PROGRAMME_VALUE = re.compile(r"auto|complex|schedule.*|program.*|\d\+\d|7", re.IGNORECASE)
_PLAIN: tuple[tuple[Role, str, tuple[str, ...], str | None], ...] = (
    (Role.TARGET_TEMPERATURE, _SETPOINTS, _NUMERIC, None),
    (Role.BRIGHTNESS, "brightness", _NUMERIC, "light"),
    (Role.COLOR_TEMPERATURE, "color_temp", _NUMERIC, "light"),
    (Role.COLOR, "color_xy color_hs", ("color",), "light"),
    (Role.POSITION, "position", _NUMERIC, "cover"),
    (Role.POSITION, "state", ("enum",), "cover"),
    (Role.HUMIDITY, "humidity", _NUMERIC, None),
    (Role.OCCUPANCY, "occupancy presence", ("bool",), None),
    (Role.BATTERY, "battery", _NUMERIC, None),
    (Role.OPEN, "contact garage_door_contact window_open window", ("bool",), None),
)


def _best(
    features: Sequence[Feature], names: str, types: tuple[str, ...], fits: Callable[[Feature], object] = bool
) -> list[Feature]:
    """The features with the earliest of `names`: the device's main one, or else one for each endpoint."""
    for name in names.split():
        if found := [f for f in features if f.name == name and f.prop.type in types and fits(f)]:
            return [f for f in found if not f.endpoint] or found
    return []


def _offers(feature: Feature, value: str) -> bool:
    return feature.prop.writable and any(str(choice).casefold() == value for choice in feature.prop.values)


def _is_own_state(feature: Feature) -> bool:
    """A child lock or a window detector may be exposed as a lock or a switch, but under a key of its own."""
    return feature.prop.name in ("state", f"state_{feature.endpoint}")


def assign_roles(features: Sequence[Feature]) -> dict[str, Role]:
    """Roles by property name."""
    # A boiler controller's hot water is no room.
    features = [f for f in features if not (f.group == "climate" and f.endpoint == "water")]
    roles: dict[str, Role] = {}
    for role, found in _candidates(features):
        for feature in found:
            roles.setdefault(feature.prop.name, role)
    return roles


def _candidates(features: Sequence[Feature]) -> Iterator[tuple[Role, list[Feature]]]:
    for role, names, types, group in _PLAIN:
        usable = [f for f in features if group in (None, f.group)]
        if role is Role.TARGET_TEMPERATURE:
            usable = [f for f in usable if f.prop.writable and f.category != "config"]
        yield role, _best(usable, names, types)
    yield Role.LOCK, _best(features, "state", ("bool",), lambda f: f.group == "lock" and _is_own_state(f))
    yield Role.TEMPERATURE, _room_temperature(features)
    yield (
        Role.SPEED,
        _best(features, "speed mode", (*_NUMERIC, "enum"), lambda f: f.group == "fan")[:1]
        or _best(features, "fan_mode fan_speed", (*_NUMERIC, "enum"), lambda f: f.prop.writable),
    )
    if any(f.group == "climate" for f in features) or _best(features, _SETPOINTS, _NUMERIC):
        yield from _climate([f for f in features if f.group != "fan"])
    else:
        yield Role.POWER, _best(features, "state switch", ("bool",), _switches)
        yield Role.POSITION, _best(features, "state", ("bool",), lambda f: f.prop.on == "OPEN" and f.prop.writable)


def _switches(feature: Feature) -> bool:
    if feature.group in ("light", "fan"):
        return True
    if feature.group == "switch":
        return _is_own_state(feature)
    return not feature.group and not feature.category and feature.prop.writable and feature.prop.on != "OPEN"


def _room_temperature(features: Sequence[Feature]) -> list[Feature]:
    names = {f.name for f in features}
    # A metering relay's thermometer guards the relay.
    is_meter = "power" in names and "humidity" not in names
    return _best(features, "local_temperature", _NUMERIC) or _best(
        features, "temperature", _NUMERIC, lambda f: not (is_meter or f.prop.writable or f.category)
    )


def _climate(features: Sequence[Feature]) -> Iterator[tuple[Role, list[Feature]]]:
    # Some valves only report `system_mode`, and are switched through `preset`.
    modes = (
        _best(features, "system_mode", ("enum",), lambda f: f.prop.writable)
        or _best(features, "preset", ("enum",), lambda f: _offers(f, "off"))
        or _best(features, "system_mode", ("enum",))
    )
    presets = _best(features, _PRESETS, ("enum",), lambda f: f.prop.writable)
    yield Role.MODE, modes
    yield Role.PRESET, presets
    eco = [f for f in features if f.prop.type == "bool" and {f.name, f.endpoint} & {"eco", "eco_mode"}]
    if not eco and not any(_offers(f, "eco") for f in modes + presets):
        eco = _best(features, f"{_PRESETS} manual_mode", ("enum",), lambda f: _offers(f, "eco"))
    yield Role.ECO, eco
    # Beside a mode that can switch it off, a thermostat's `switch` is the relay that it drives.
    groups = ("",) if any(_offers(f, "off") for f in modes) else ("", "switch")
    yield Role.POWER, [f for f in features if f.prop.name == "state" and f.group in groups and _switches(f)]


def programmes(features: Sequence[Feature]) -> tuple[Programme, ...]:
    found = []
    for prop, name, group, _, _ in features:
        if prop.type == "bool" and name in ("schedule", "schedule_mode", "manual_mode"):
            found.append(Programme(property=prop.name, values=(prop.off if name == "manual_mode" else prop.on,)))
        # Where there is cooling too, `auto` chooses between heating and cooling.
        elif name in _PROGRAMME_CHOICES and group != "fan" and "cool" not in prop.values:
            values = tuple(value for value in prop.values if _PROGRAMME_VALUE.fullmatch(str(value)))
            found += [Programme(property=prop.name, values=values)] if values else []
    return tuple(found)
