"""From a Zigbee2MQTT `definition` to capabilities."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import orjson

from device_adapters.capabilities import Capabilities, Command, Kind, Property, Role, Scalar
from device_adapters.payloads import is_id, number, printable
from device_adapters.roles import infer_kind, is_guarded, normal_unit
from device_adapters.zigbee2mqtt.meaning import Feature, assign_roles, programmes

_PUBLISHED, _SETTABLE, _GETTABLE = 1, 2, 4
_GROUPS = ("light", "switch", "fan", "cover", "lock", "climate")
_WHOLE_NUMBERS = ("brightness", "color_temp", "position", "tilt", "speed")
_PULSES = ("trigger", "pulse")


@dataclass(frozen=True)
class Model:
    """All that like devices share."""

    spec: str  # JSON, kept as text: as objects, megabytes of it would lengthen every garbage collection
    battery: bool
    description: str
    capabilities: Capabilities = field(compare=False)
    presses: dict[str, Scalar]  # the value that each command without parameters sends

    @cached_property
    def _guarded(self) -> Capabilities:
        return replace(self.capabilities, guarded=True)

    def capabilities_for(self, name: str) -> Capabilities:
        """A plain relay or motor may work a door, and then only its name says so."""
        own = self.capabilities
        moving = [prop for prop in own.properties.values() if prop.role in (Role.POWER, Role.POSITION)]
        pulses = [command for command in own.commands if command.startswith(_PULSES)]
        if own.guarded or own.kind in (Kind.THERMOSTAT, Kind.LIGHT, Kind.FAN):
            return own
        names = (name, self.description)
        return self._guarded if any(is_guarded(moving, text, commands=pulses) for text in names) else own


def model_for(definition: dict[str, Any], battery: bool) -> Model:
    spec = {key: definition.get(key) for key in ("vendor", "model", "description", "exposes")}
    return model_from(orjson.dumps(spec, option=orjson.OPT_SORT_KEYS).decode(), battery)


@lru_cache(maxsize=1024)
def model_from(text: str, battery: bool) -> Model:
    spec = orjson.loads(text)
    features: dict[str, Feature] = {}
    commands: dict[str, Command] = {}
    presses: dict[str, Scalar] = {}
    events: tuple[str, ...] = ()
    for expose, group, endpoint in _leaves(spec["exposes"]):
        if (prop := _property(expose)) is None:
            continue
        name = str(expose.get("name", prop.name))
        if prop.name == "action":
            events = tuple(value for value in prop.values if isinstance(value, str) and is_id(value))
        elif prop.writable and (press := _press(prop, name, group)) is not None:
            commands[prop.name], presses[prop.name] = Command(name=prop.name, label=prop.label), press
        else:
            if prop.type == "json":
                if prop.writable and (parameters := _parameters(expose)):
                    commands[prop.name] = Command(name=prop.name, label=prop.label, parameters=parameters)
                prop = replace(prop, writable=False)
            if prop.readable or prop.writable:
                features.setdefault(prop.name, Feature(prop, name, group, endpoint, str(expose.get("category") or "")))
    found = list(features.values())
    roles = assign_roles(found)
    properties = {key: replace(feature.prop, role=roles.get(key)) for key, feature in features.items()}
    kind = _kind(found, properties)
    capabilities = Capabilities(
        kind=kind,
        model=printable(" ".join(spec[key] for key in ("vendor", "model") if isinstance(spec[key], str))),
        properties=properties,
        commands=commands,
        events=events,
        guarded=Role.LOCK in roles.values(),
        battery=battery,
        programmes=programmes(found) if kind is Kind.THERMOSTAT else (),
    )
    return Model(text, battery, str(spec["description"]), capabilities, presses)


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _leaves(exposes: object) -> Iterator[tuple[dict[str, Any], str, str]]:
    for expose in _objects(exposes):
        grouped = expose.get("type") in _GROUPS
        for leaf in _objects(expose.get("features")) if grouped else [expose]:
            yield leaf, expose["type"] if grouped else "", str(leaf.get("endpoint") or expose.get("endpoint") or "")


def _property(expose: dict[str, Any]) -> Property | None:
    key, access = expose.get("property"), expose.get("access")
    if access is None:  # older bridges give a composite's access only on its features
        access = next((feature.get("access") for feature in _objects(expose.get("features"))), None)
    if not isinstance(key, str) or not is_id(key) or not isinstance(access, int) or not (typed := _typed(expose)):
        return None
    return Property(
        name=key,
        label=printable(str(expose.get("label") or "")),
        readable=bool(access & (_PUBLISHED | _GETTABLE)),
        writable=bool(access & _SETTABLE),
        pollable=bool(access & _GETTABLE),
        **typed,
    )


def _typed(expose: dict[str, Any]) -> dict[str, Any] | None:
    name = expose.get("name")
    match expose:
        case {"type": "binary", "value_on": str() | int() as on, "value_off": str() | int() as off} if on != off:
            if name in ("contact", "garage_door_contact") and isinstance(on, bool):
                on, off = False, True  # true is closed, whichever way round the definition has it
            return {"type": "bool", "on": on, "off": off}
        case {"type": "numeric"}:
            low, high, step = (number(expose.get(key)) for key in ("value_min", "value_max", "value_step"))
            unit = normal_unit(expose.get("unit"))
            return {
                "type": "int" if name in _WHOLE_NUMBERS and expose.get("access") in (3, 7) else "float",
                "unit": printable(unit, 20) if unit else "mired" if name == "color_temp" else None,
                "min": 0 if low is None and name == "brightness" else low,
                "max": 254 if high is None and name == "brightness" else high,
                "step": step if step and step > 0 else None,
            }
        case {"type": "enum", "values": [_, *_] as values}:
            return {"type": "enum", "values": tuple(dict.fromkeys(v for v in values if isinstance(v, Scalar)))}
        case {"type": "text" | "enum"}:
            return {"type": "string"}
        case {"type": "composite" | "list"}:
            return {"type": "color" if name in ("color_xy", "color_hs") else "json"}
    return None


def _press(prop: Property, name: str, group: str) -> Scalar | None:
    """What a button sends. It is a command, because a write may be resent and a second press undoes the first."""
    if prop.type == "bool" and name in _PULSES:
        return prop.on
    return prop.values[0] if len(prop.values) == 1 and not group and name != "system_mode" else None


def _parameters(composite: dict[str, Any]) -> dict[str, Property]:
    found = [_property(feature) for feature in _objects(composite.get("features"))]
    if any(prop is None or prop.type == "json" for prop in found):
        return {}
    return {prop.name: replace(prop, required=False) for prop in found if prop}


def _kind(features: list[Feature], properties: dict[str, Property]) -> Kind:
    groups = {feature.group for feature in features}
    if "climate" in groups:
        return Kind.THERMOSTAT
    kind = infer_kind(properties.values(), "fan" if "fan" in groups else "light" if "light" in groups else "")
    # A sensor with a few settings is still a sensor.
    senses = any(prop.role and not prop.writable for prop in properties.values())
    return Kind.SENSOR if kind is Kind.OTHER and senses else kind
