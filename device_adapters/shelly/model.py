"""Capabilities from a device's components.

A component's shape is the little of its status and config that decides them, as JSON that can be stored.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import orjson

from device_adapters.capabilities import Capabilities, Command, Programme, Property, Role
from device_adapters.payloads import number, printable
from device_adapters.roles import infer_kind, infer_role, is_guarded, normal_unit
from device_adapters.shelly.components import MISSING, TYPES, VIRTUAL, at, split

Shape = dict[str, Any]
_KEY = re.compile(rf"({'|'.join(TYPES)}):\d{{1,4}}", re.ASCII)
_PUSHES = ("single_push", "double_push", "triple_push", "long_push")


@dataclass(frozen=True)
class Model:
    capabilities: Capabilities
    places: dict[str, tuple[str, str]]  # each property's component and path
    names: dict[str, dict[str, str]]  # each component's properties, by path


def is_component(key: object) -> bool:
    return isinstance(key, str) and bool(_KEY.fullmatch(key))


def flat_name(*parts: str) -> str:
    return re.sub(r"[:.]", "_", "_".join(parts))


def shape_of(key: str, status: object, config: object, attrs: object = None) -> Shape:
    kind, _ = split(key)
    fields = [prop.name for prop in TYPES[kind].fields if at(status, prop.name) is not MISSING]
    if kind == "cover":  # only a calibrated cover goes to a position
        fields = [path for path in fields if path != "current_pos"]
        fields += ["current_pos"] if at(status, "pos_control") is True else []
    if kind == "input" and at(config, "type") == "button":
        fields = []
    paths = ["name", "addr", "ct_range"]
    paths += ["min", "max", "options", "access", "meta.ui.unit", "meta.ui.view"] if kind in VIRTUAL else []
    found = {path: at(config, path) for path in paths} | {"role": at(attrs, "role")}
    return {"fields": fields} | {path: value for path, value in found.items() if value not in (MISSING, None)}


def model_for(model: str, shapes: dict[str, Shape], name: str, *, lights: bool, sleeps: bool, battery: bool) -> Model:
    key = (model, orjson.dumps(shapes, option=orjson.OPT_SORT_KEYS), lights, sleeps, battery)
    plain = _model(*key, False)
    properties = plain.capabilities.properties.values()
    # A relay may work a door, and then only a name says so.
    names = {name, *(prop.label for prop in properties if prop.writable)}
    return _model(*key, True) if not lights and any(is_guarded(properties, text) for text in names) else plain


@lru_cache(maxsize=1024)
def _model(model: str, text: bytes, lights: bool, sleeps: bool, battery: bool, guarded: bool) -> Model:
    shapes: dict[str, Shape] = orjson.loads(text)
    properties: dict[str, Property] = {}
    places: dict[str, tuple[str, str]] = {}
    names: dict[str, dict[str, str]] = {}
    # Real components first, so that a virtual one takes only a role that is still free.
    for key in sorted(shapes, key=lambda key: split(key)[0] in VIRTUAL):
        kind, shape = split(key)[0], shapes[key]
        for prop in TYPES[kind].fields:
            if (path := prop.name) in shape["fields"]:
                # A valve is a device of its own, whichever slot of the gateway holds it.
                name = path if kind == "blutrv" else flat_name(key, path)
                prop = replace(prop, name=name, label=printable(str(shape.get("name", ""))), pollable=not sleeps)
                properties[name] = _virtual(prop, shape, properties) if kind in VIRTUAL else _limited(prop, shape)
                places[name], names.setdefault(key, {})[path] = (key, path), name
    if any(prop.role is Role.TARGET_TEMPERATURE for prop in properties.values()):
        _leave_roles_to_thermostat(properties, places)
    stops = [flat_name(key, "stop") for key in shapes if split(key)[0] == "cover"]
    places |= {flat_name(key, "stop"): (key, "state") for key in shapes if split(key)[0] == "cover"}
    capabilities = Capabilities(
        kind=infer_kind(properties.values(), "light" if lights else ""),
        model=model,
        properties=properties,
        commands={name: Command(name=name, label="Stop") for name in stops},
        events=tuple(flat_name(key, push) for key in shapes if split(key)[0] == "input" for push in _PUSHES),
        guarded=guarded,
        battery=battery or sleeps,
        programmes=tuple(Programme(property=p, values=(True,)) for p in properties if p.endswith("schedules_enable")),
    )
    return Model(capabilities, places, names)


def _limited(prop: Property, shape: Shape) -> Property:
    match shape.get("ct_range"):
        case [int(low), int(high)] if prop.role is Role.COLOR_TEMPERATURE:
            return replace(prop, min=low, max=high)
    return prop


def _virtual(prop: Property, shape: Shape, others: dict[str, Property]) -> Property:
    options = shape.get("options")
    values = tuple(option for option in options if isinstance(option, str)) if isinstance(options, list) else ()
    unit = normal_unit(shape.get("meta.ui.unit"))
    prop = replace(
        prop,
        type="enum" if values and prop.type == "string" else prop.type,
        values=values if prop.type == "string" else (),
        unit=unit and printable(unit, 20),
        min=number(shape.get("min")),
        max=number(shape.get("max")),
        writable="w" in str(shape.get("access", "w")).replace("*", "w") and shape.get("meta.ui.view") != "label",
    )
    meaning = str(shape.get("role", prop.label))
    role = infer_role(replace(prop, name="power" if shape.get("role") == "enable" else meaning))
    return prop if any(other.role is role for other in others.values()) else replace(prop, role=role)


def _leave_roles_to_thermostat(properties: dict[str, Property], places: dict[str, tuple[str, str]]) -> None:
    """Its relay and its sensor are components too, but "turn it off" and "the temperature" mean the thermostat's."""
    own = {prop.role for name, prop in properties.items() if places[name][0].startswith("thermostat")} - {None}
    for name, prop in properties.items():
        if prop.role in own and not places[name][0].startswith("thermostat"):
            properties[name] = replace(prop, role=None)
