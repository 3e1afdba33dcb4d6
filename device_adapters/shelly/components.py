"""The kinds of Shelly component: what their status holds, and the calls that set it."""

from typing import Any, NamedTuple

from device_adapters.capabilities import Property, Role, ValueType


class ComponentType(NamedTuple):
    service: str  # as spelt in method names
    fields: tuple[Property, ...]  # each named by its path in the status


def _field(path: str, type: ValueType = "float", unit: str | None = None, role: Role | None = None) -> Property:
    return Property(name=path, type=type, unit=unit, role=role)


def _setting(path: str, type: ValueType, role: Role | None, **limits: Any) -> Property:
    return Property(name=path, type=type, role=role, writable=True, **limits)


_PERCENT = {"unit": "%", "min": 0, "max": 100}
_MAINS = (_field("voltage", unit="V"), _field("current", unit="A"))
# The temperature here is the relay's own.
_METER = (*_MAINS, _field("apower", unit="W"), _field("aenergy.total", unit="Wh"), _field("temperature.tC", unit="°C"))
_OUTPUT = _setting("output", "bool", Role.POWER)
_LIGHT = (_OUTPUT, _setting("brightness", "int", Role.BRIGHTNESS, **_PERCENT), *_METER)
_RGB = _setting("rgb", "color", Role.COLOR)
_CT = _setting("ct", "int", Role.COLOR_TEMPERATURE, unit="K", min=2700, max=6500)
_ROOM = _field("current_C", unit="°C", role=Role.TEMPERATURE)
_COVER_METHODS = {"open": "Open", "closed": "Close", "stopped": "Stop", "opening": "Open", "closing": "Close"}

TYPES = {
    "switch": ComponentType("Switch", (_OUTPUT, *_METER)),
    "light": ComponentType("Light", _LIGHT),
    "rgb": ComponentType("RGB", (*_LIGHT, _RGB)),
    "rgbw": ComponentType("RGBW", (*_LIGHT, _RGB, _setting("white", "int", None, min=0, max=255))),
    "cct": ComponentType("CCT", (*_LIGHT, _CT)),
    "rgbcct": ComponentType("RGBCCT", (*_LIGHT, _RGB, _CT)),
    "cover": ComponentType(
        "Cover",
        (
            _setting("state", "enum", Role.POSITION, values=tuple(_COVER_METHODS)),
            _setting("current_pos", "int", Role.POSITION, **_PERCENT),
            *_METER,
        ),
    ),
    "thermostat": ComponentType(
        "Thermostat",
        (
            _setting("target_C", "float", Role.TARGET_TEMPERATURE, unit="°C", min=5, max=35),
            _setting("enable", "bool", Role.POWER),
            _ROOM,
            _field("output", "bool"),
            _field("schedules.enable", "bool"),
        ),
    ),
    "blutrv": ComponentType(
        "BluTrv",
        (
            _setting("target_C", "float", Role.TARGET_TEMPERATURE, unit="°C", min=4, max=30),
            _ROOM,
            _field("pos", unit="%"),
            _field("battery", unit="%", role=Role.BATTERY),
        ),
    ),
    "boolean": ComponentType("Boolean", (_setting("value", "bool", None),)),
    "number": ComponentType("Number", (_setting("value", "float", None),)),
    "enum": ComponentType("Enum", (_setting("value", "string", None),)),
    "text": ComponentType("Text", (_setting("value", "string", None),)),
    "temperature": ComponentType("Temperature", (_field("tC", unit="°C", role=Role.TEMPERATURE),)),
    "humidity": ComponentType("Humidity", (_field("rh", unit="%", role=Role.HUMIDITY),)),
    "illuminance": ComponentType("Illuminance", (_field("lux", unit="lx"),)),
    "devicepower": ComponentType("DevicePower", (_field("battery.percent", unit="%", role=Role.BATTERY),)),
    "input": ComponentType("Input", (_field("state", "bool"), _field("percent", unit="%"))),
    "voltmeter": ComponentType("Voltmeter", _MAINS),
    "smoke": ComponentType("Smoke", (_field("alarm", "bool"),)),
    "flood": ComponentType("Flood", (_field("alarm", "bool"),)),
    "pm1": ComponentType("PM1", _METER),
    "em1": ComponentType("EM1", (*_MAINS, _field("act_power", unit="W"))),
    "em": ComponentType("EM", tuple(_field(f"{phase}_act_power", unit="W") for phase in ("a", "b", "c", "total"))),
}
VIRTUAL = ("boolean", "number", "enum", "text")
MISSING = object()


def at(document: object, path: str) -> Any:
    """The value at a dotted path, or MISSING. A failed sensor has its key, with null."""
    for key in path.split("."):
        document = document.get(key, MISSING) if isinstance(document, dict) else MISSING
    return document


def split(key: str) -> tuple[str, int]:
    kind, _, index = key.partition(":")
    return kind, int(index)


def setter(key: str, path: str, value: Any) -> tuple[str, dict[str, Any]]:
    """The method and parameters that set one field."""
    kind, index = split(key)
    if kind == "thermostat":
        return "Thermostat.SetConfig", {"config": {"id": index, path: value}}
    if kind == "blutrv":
        return "BluTRV.Call", {"id": index, "method": "TRV.SetTarget", "params": {"id": 0, path: value}}
    if kind == "cover" and path == "state":
        return f"Cover.{_COVER_METHODS[value]}", {"id": index}
    if kind == "cover":
        return "Cover.GoToPosition", {"id": index, "pos": value}
    if path == "output":
        change = {"on": value}
    elif path == "brightness":
        change = {"on": True, path: value} if value else {"on": False}
    else:
        change = {path: list(bytes.fromhex(value[1:])) if path == "rgb" else value}
    return f"{TYPES[kind].service}.Set", {"id": index, **change}
