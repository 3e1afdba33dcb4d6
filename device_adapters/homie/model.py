"""Capabilities from a device's nodes, given in the form of a version 5 description."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import orjson

from device_adapters.capabilities import Capabilities, Command, Property, Role, ValueType
from device_adapters.homie.wire import Point
from device_adapters.payloads import is_id, number, printable
from device_adapters.roles import infer_kind, infer_role, is_guarded, normal_unit, with_roles

_TYPES: dict[str, ValueType] = {
    "integer": "int",
    "float": "float",
    "boolean": "bool",
    "json": "json",
    **dict.fromkeys(("string", "datetime", "duration", "enum", "color"), "string"),
}
_VAGUE = ("value", "state", "status", "on", "level", "degrees", "percent", "current", "active")
# Whatever is measured or switched here is not the room's or the device's main function.
_ASIDE = re.compile(
    r"(?<![a-z])(cpu|chip|core|board|internal|system|stats|config|settings|child|led|outdoor|outside|water|flow)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Model:
    capabilities: Capabilities
    points: dict[str, Point]  # by name
    paths: dict[str, Point]


def model_for(nodes: object, name: str) -> Model:
    text = orjson.dumps(nodes, option=orjson.OPT_SORT_KEYS)
    plain = _model(text, False)
    own = plain.capabilities
    return _model(text, True) if is_guarded(own.properties.values(), name, commands=own.commands) else plain


def _members(parent: object) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, member in parent.items() if isinstance(parent, dict) else ():
        if is_id(key) and not key.startswith("$") and isinstance(member, dict):
            yield key, member


@lru_cache(maxsize=256)
def _model(text: bytes, guarded: bool) -> Model:
    nodes = dict(_members(orjson.loads(text)))
    points = {p.prop.name: p for key, node in nodes.items() for p in _node(key, orjson.dumps(node))}
    state = {name: point.prop for name, point in points.items() if not point.momentary}
    if any(prop.role is Role.TARGET_TEMPERATURE for prop in state.values()):
        state = _as_thermostat(state, points)
    commands = {
        name: Command(name=name, label=point.prop.label, parameters={"value": _parameter(point.prop)})
        for name, point in points.items()
        if point.momentary and point.prop.writable
    }
    kinds = " ".join(f"{key} {node.get('type', '')}" for key, node in nodes.items() if not _ASIDE.search(key))
    capabilities = Capabilities(
        kind=infer_kind(state.values(), kinds),
        properties=state,
        commands=commands,
        events=tuple(name for name, point in points.items() if point.momentary and not point.prop.writable),
        guarded=guarded or is_guarded(state.values(), kinds, commands=commands),
        battery=any(prop.role is Role.BATTERY for prop in state.values()),
    )
    return Model(capabilities, points, {point.path: point for point in points.values()})


def _parameter(prop: Property) -> Property:
    return replace(prop, name="value", role=None, required=prop.type != "bool" and len(prop.values) != 1)


def _as_thermostat(state: dict[str, Property], points: dict[str, Point]) -> dict[str, Property]:
    """Its lock is a child lock, its position a valve's, and what the setpoint's own node offers comes first."""
    node_of = {name: points[name].path.partition("/")[0] for name in state}
    zones = {node_of[name] for name, prop in state.items() if prop.role is Role.TARGET_TEMPERATURE}
    taken = {prop.role for name, prop in state.items() if node_of[name] in zones}
    return {
        name: replace(prop, role=None)
        if prop.role in (Role.LOCK, Role.POSITION) or (prop.role in taken and node_of[name] not in zones)
        else prop
        for name, prop in state.items()
    }


@lru_cache(maxsize=1024)
def _node(node: str, text: bytes) -> list[Point]:
    content = orjson.loads(text)
    points = [point for key, entry in _members(content.get("properties")) if (point := _point(node, key, entry))]
    # Homie has no standard names, so each property goes by the first of its names that means something.
    aliases: dict[str, Point] = {}
    for point in points:
        key, label = point.path.partition("/")[2], point.prop.label
        names = [node, str(content.get("type")), label, key] if key.lower() in _VAGUE else [key, label, f"{node} {key}"]
        alias = next((name for name in names if infer_role(replace(point.prop, name=name))), None)
        if alias and not point.momentary and not _ASIDE.search(f"{node} {key} {label}"):
            aliases.setdefault(alias, point)
    roles: dict[Role | None, str] = {}
    for alias, prop in with_roles(replace(point.prop, name=alias) for alias, point in aliases.items()).items():
        if prop.writable or prop.role not in (Role.POWER, Role.TARGET_TEMPERATURE):
            roles.setdefault(prop.role, aliases[alias].path)
    by_path = {path: role for role, path in roles.items()}
    return [point._replace(prop=replace(point.prop, role=by_path.get(point.path))) for point in points]


def _point(node: str, key: str, entry: dict[str, Any]) -> Point | None:
    datatype, form, unit = str(entry.get("datatype")), entry.get("format"), normal_unit(entry.get("unit"))
    if datatype not in _TYPES:
        return None
    choices = form.split(",") if isinstance(form, str) and form else []
    prop = Property(
        name=f"{node}_{key}",
        type=_TYPES[datatype],
        label=printable(str(entry.get("name") or "")),
        unit=unit and printable(unit, 20),
        writable=entry.get("settable") is True and datatype != "json",
    )
    space = next((choice for choice in ("rgb", "hsv") if choice in choices), "") if datatype == "color" else ""
    if space:
        prop = replace(prop, type="color")
    elif datatype == "enum" and choices:
        prop = replace(prop, type="enum", values=tuple(dict.fromkeys(choices)))
    elif prop.type in ("int", "float") and len(choices) == 1:
        low, high, step = (*map(number, choices[0].split(":")), None, None)[:3]
        prop = replace(prop, min=low, max=high, step=step if step and step > 0 else None)
    # A meter that does not retain its readings is still a meter.
    is_reading = prop.type in ("int", "float") and not prop.writable
    return Point(prop, f"{node}/{key}", space, momentary=entry.get("retained") is False and not is_reading)
