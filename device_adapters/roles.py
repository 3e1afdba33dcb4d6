"""What a property or a device is, judged from its names where the protocol does not say.

A wrong role sends a wrong command, so only well-known names get one; any property can still be used by its name.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from device_adapters.capabilities import Kind, Property, Role

_UNITS = {
    spelling: unit
    for unit, spellings in {
        "°C": "c °c ºc ℃ degc celsius centigrade degreec degreesc degreecelsius degreescelsius 摄氏度",
        "°F": "f °f ºf ℉ degf fahrenheit degreef degreesf degreefahrenheit degreesfahrenheit 华氏度",
        "K": "k °k kelvin",
        "%": "% ％ percent percentage pct %rh rh% 百分比",
        "mired": "mired mireds mirek",
        "W": "w watt watts",
    }.items()
    for spelling in spellings.split()
}

_NUMERIC = ("int", "float")
_CHOICE = ("enum", "string")
_DEGREES = (None, "°C", "°F", "K")
_LEVEL = (None, "%")

# The types and units that a role may have, and its names with the separators left out.
_RULES: tuple[tuple[Role, tuple[str, ...], tuple[str | None, ...], str], ...] = (
    (
        Role.TARGET_TEMPERATURE,
        _NUMERIC,
        _DEGREES,
        r"(target|set|desired|wanted)temp(erature)?|temp(erature)?(target|set|setpoint|setting)|target"
        r"|(current|occupied|target)?(heat|heating)?setpoint(temp|temperature)?|目标温度|设定温度",
    ),
    (
        Role.TEMPERATURE,
        _NUMERIC,
        _DEGREES,
        r"(current|local|room|measured|actual|ambient|indoor|air)?temp(erature)?(current)?|(当前|室内)?温度",
    ),
    (Role.HUMIDITY, _NUMERIC, _LEVEL, r"(current|local|room|relative|indoor|air)?humidity|(当前)?湿度"),
    (Role.MODE, _CHOICE, (None,), r"(system|hvac|ac|operation|operating|work|working|thermostat)?mode|模式"),
    (Role.PRESET, _CHOICE, (None,), r"preset(mode)?"),
    (Role.ECO, ("bool", "enum"), (None,), r"(eco|economy)(mode|enabled)?"),
    (
        Role.POWER,
        ("bool", "switch"),
        (None,),
        r"(power|switch|relay)(state|status|on|switch)?|(is)?(on|powered(on)?)|onoff|state|output|开关|电源",
    ),
    (Role.BRIGHTNESS, _NUMERIC, _LEVEL, r"brightness(level|pct|percent)?|dimmer|dimlevel|亮度"),
    (Role.COLOR, ("color",), (None,), r".*"),
    (Role.COLOR_TEMPERATURE, _NUMERIC, (None, "K", "mired"), r"colou?rtemp(erature)?(kelvin)?|ct|色温"),
    (Role.SPEED, (*_NUMERIC, "enum"), _LEVEL, r"(fan)?speed(level)?|fan(mode|level)|风速"),
    (Role.POSITION, _NUMERIC, _LEVEL, r"(current|cover|blind|curtain|shutter|door|gate)?position"),
    (Role.LOCK, ("bool",), (None,), r"(is|door)?lock(ed|state)?"),
    (Role.LOCK, ("bolt",), (None,), r"(door)?(lock|bolt)?(state|status)?"),
    (Role.OPEN, ("bool",), (None,), r"(is|door|window)?open(ed)?"),
    (Role.OCCUPANCY, ("bool",), (None,), r"occupancy|occupied|presence|motion(detected)?"),
    (Role.BATTERY, _NUMERIC, _LEVEL, r"battery(level|percent|percentage)?|电量"),
)
_ROLES = tuple((role, types, units, re.compile(names)) for role, types, units, names in _RULES)
_BARE_TEMPERATURE = ("temperature", "temp", "温度")

_KEYPAD_LOCK = re.compile(r"\b(child|key|keypad|button|screen|display) ?lock\b|童锁")
_BARRIER = re.compile(r"\b(garage|gates?|doors?|barrier|(smart|door|pad|un)?locks?|deadbolt)\b|车库|门|锁")
_LOCK = re.compile(r"\b((smart|door|pad)?locks?|deadbolt)\b|锁")
_OPENER = re.compile(r"\b(opener|with|and)\b|[&+]")
_LIGHT = re.compile(r"\b(lights?|lamps?|bulbs?)\b|灯")
_FAN = re.compile(r"\bfans?\b|风扇")


def normal_unit(unit: object) -> str | None:
    """One spelling for the units that are converted; any other is kept as it is."""
    if not isinstance(unit, str) or not unit.strip():
        return None
    return _UNITS.get(re.sub(r"[\s_]", "", unit).casefold(), unit.strip())


def unit_in_name(name: str) -> str | None:
    """`target_temp_f` is in degrees Fahrenheit."""
    found = re.search(r"(temp|temperature|setpoint) (c|f|celsius|fahrenheit)$", name_words(name))
    return normal_unit(found[2]) if found else None


def types_for(role: Role) -> tuple[str, ...]:
    """The types that a property can have if it is given this role outright."""
    usual = next(types for candidate, types, _, _ in _RULES if candidate is role)
    if role in (Role.POWER, Role.POSITION, Role.LOCK, Role.OPEN, Role.OCCUPANCY):
        return ("bool", "enum", "string", *_NUMERIC)
    return usual if "enum" in usual else (*usual, "enum")


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """`Target-Temp` and `target_temp` alike."""
    return re.sub(r"[\W_]", "", name).casefold()


def infer_role(prop: Property) -> Role | None:
    """The role that one property's name, type and unit suggest. See `with_roles` for a whole device."""
    name, unit = fold(prop.name), normal_unit(prop.unit)
    choices = {str(value).casefold() for value in prop.values}
    shape = "switch" if choices == {"on", "off"} else "bolt" if choices >= {"locked", "unlocked"} else None
    for role, types, units, names in _ROLES:
        if (prop.type in types or shape in types) and unit in units and names.fullmatch(name):
            # Something that can be told to open is a door or a valve, not a contact.
            return Role.POSITION if role is Role.OPEN and prop.writable else role
    return None


def with_roles(properties: Iterable[Property]) -> dict[str, Property]:
    """A device's properties by name, with units normalised and missing roles inferred. A given role has no rival."""
    given = list(properties)
    taken = {prop.role for prop in given if prop.role}
    inferred = {prop.name: infer_role(prop) for prop in given if not prop.role}
    has_setpoint = Role.TARGET_TEMPERATURE in taken or Role.TARGET_TEMPERATURE in inferred.values()
    result = {}
    for prop in given:
        role = inferred.get(prop.name)
        if role is Role.TEMPERATURE and prop.writable and not has_setpoint and fold(prop.name) in _BARE_TEMPERATURE:
            role = Role.TARGET_TEMPERATURE
        role = prop.role or (None if role in taken else role)
        result[prop.name] = replace(prop, role=role, unit=normal_unit(prop.unit))
    return result


@lru_cache(maxsize=4096)
def name_words(name: str) -> str:
    """`setDoor_2` as lower-case words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-._\d]", " ", name).casefold()


def infer_kind(properties: Iterable[Property], name: str = "") -> Kind:
    """`name` is the product's or model's. It only decides what the roles leave open."""
    given = list(properties)
    settable = {prop.role for prop in given if prop.writable}
    words = name_words(name)
    if Role.TARGET_TEMPERATURE in settable:
        return Kind.THERMOSTAT
    if Role.LOCK in settable:
        return Kind.LOCK
    if Role.POSITION in settable:
        return Kind.COVER
    if _FAN.search(words) and settable & {Role.POWER, Role.SPEED}:
        return Kind.FAN
    if settable & {Role.BRIGHTNESS, Role.COLOR, Role.COLOR_TEMPERATURE}:
        return Kind.LIGHT
    if Role.POWER in settable and _LIGHT.search(words):
        return Kind.LIGHT
    if Role.POWER in settable:
        return Kind.LOCK if _LOCK.search(words) else Kind.FAN if Role.SPEED in settable else Kind.SWITCH
    return Kind.SENSOR if given and not settable else Kind.OTHER


def is_guarded(properties: Iterable[Property], name: str = "", *, commands: Collection[str] = ()) -> bool:
    """Whether the device can let someone in. In doubt it is guarded, which only keeps it out of "all"."""
    given = list(properties)
    settable = [prop for prop in given if prop.writable]
    if any(prop.role is Role.LOCK for prop in (given if commands else settable)):
        return True
    if not (settable or commands) or infer_kind(given, name) is Kind.THERMOSTAT:
        return False
    # A "garage light" is only named after its place, unlike a "garage door with light".
    is_fitting = infer_kind(given, name) in (Kind.LIGHT, Kind.FAN) and not _OPENER.search(name_words(name))
    own_name = () if is_fitting else (name,)
    texts = (name_words(text) for text in (*own_name, *commands, *(prop.name for prop in settable)))
    return any(_BARRIER.search(_KEYPAD_LOCK.sub("", text)) for text in texts)
