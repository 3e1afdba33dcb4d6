"""From what a user said (a role, a value, a unit) to one device's own property and value. Nothing is clamped.

Refusals here are clauses without a full stop; `gateway.domain.checks` puts the device's name before them.
"""

import math
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import webcolors

from device_adapters.capabilities import Capabilities, Command, Property, Role, Scalar
from gateway.domain.errors import Refused, Unclear, listed, quoted, suggestion
from gateway.domain.units import WATTS, convert, convert_difference, number_text, to_percent, unit_of

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_ON = ("on", "true", "open", "opened", "lock", "locked", "enable", "enabled")
_OFF = ("off", "false", "close", "closed", "unlock", "unlocked", "disable", "disabled")
_SAME_MEANING = (
    _ON,
    _OFF,
    ("heat", "heating"),
    ("cool", "cooling"),
    ("auto", "automatic"),
    ("eco", "economy"),
    ("fanonly", "fan"),
    ("max", "maximum", "high", "fast"),
    ("min", "minimum", "low", "slow"),
)


def _fold(value: object) -> str:
    return re.sub(r"[\s_-]", "", str(value).casefold())


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


def _value_said(value: Scalar, unit: str | None) -> str:
    if isinstance(value, bool):
        return quoted("on" if value else "off")
    return quoted(value if isinstance(value, str) else number_text(value, unit))


def _candidates(capabilities: Capabilities, name: str, writable: bool) -> list[Property]:
    usable = [p for p in capabilities.properties.values() if (p.writable if writable else p.readable)]
    by_role = [p for p in usable if p.role == name]
    by_name = [p for p in usable if p.name == name]
    # A property that is merely called `power` or `temperature` may be a meter, so the role comes first.
    return [p for p in by_name if p.role == name] or by_role or by_name


def find_property(capabilities: Capabilities, name: str, *, writable: bool) -> Property:
    """The one property with this role or name."""
    found = _candidates(capabilities, name, writable)
    if name == Role.POSITION:
        found = [p for p in found if p.type in ("int", "float")] or found
    if len(found) == 1:
        return found[0]
    if found:
        raise Unclear(f"several properties could be the {name}: {listed(p.name for p in found)}; name one")
    meant = {p.name for p in _candidates(capabilities, name, writable=False)} if writable else set()
    if ways := [_way_to_call(command) for command in capabilities.commands.values() if meant & {*command.sets}]:
        raise Refused(f"{listed(sorted(meant))} cannot be set alone; say {' or '.join(ways[:3])}")
    usable = [p.name for p in capabilities.properties.values() if (p.writable if writable else p.readable)]
    verb = "set" if writable else "read"
    others = f"it can {verb} {listed(usable)}" if usable else f"it has nothing to {verb}"
    raise Refused(f"there is no {quoted(name)} to {verb}; {others}.{suggestion(name, usable)}".removesuffix("."))


def _way_to_call(command: Command) -> str:
    needed = [p for p in command.parameters.values() if p.required or p.name in command.sets]
    given = " and ".join(f"{p.name} {'|'.join(map(str, p.values[:5])) or 'VALUE'}" for p in needed)
    return f"'run {command.name}{' with ' * bool(given)}{given}'"


def _choice(prop: Property, value: Scalar) -> Scalar | None:
    if any(value == choice and type(value) is type(choice) for choice in prop.values):
        return value
    wanted = _fold(number_text(float(value)) if is_number(value) else value)
    for spellings in ((wanted,), *(group for group in _SAME_MEANING if wanted in group)):
        found = [choice for choice in prop.values if _fold(choice) in spellings]
        if len(found) == 1:
            return found[0]
    return None


def _truth(prop: Property, value: Scalar) -> bool | None:
    if isinstance(value, bool):
        return value
    if prop.role is Role.POSITION and value in (0, 100, "min", "max"):
        return value in (100, "max")
    return True if _fold(value) in _ON else False if _fold(value) in _OFF else None


def native_value(prop: Property, value: Scalar, unit: str | None = None) -> Any:
    """The property's own spelling of a value, within its type, range and step."""
    if prop.type == "bool":
        if (truth := _truth(prop, value)) is None:
            raise Refused(f"{prop.name} is either on or off, not {_value_said(value, unit)}")
        return prop.on if truth else prop.off
    if prop.type in ("int", "float") and not prop.values:
        return _native_number(prop, value, unit)
    if prop.values:
        said = _value_said(value, unit)
        if prop.role is Role.POSITION and _truth(prop, value) is not None and _choice(prop, value) is None:
            value = bool(_truth(prop, value))
        elif unit and is_number(value):
            value = convert(prop, float(value), unit)
        if (choice := _choice(prop, value)) is None:
            hint = suggestion(str(value), map(str, prop.values))
            raise Refused(f"{prop.name} cannot be {said}; choose {listed(prop.values, 20)}.{hint}".rstrip("."))
        return choice
    if prop.type == "color":
        return _hex_color(value)
    if prop.type == "json":
        raise Refused(f"{prop.name} is a structure, which a sentence cannot set")
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) else number_text(value, unit)


def is_color(name: str) -> bool:
    return _fold(name) in webcolors.names()


def _hex_color(value: Scalar) -> str:
    try:
        return webcolors.normalize_hex(str(value)) if str(value)[:1] == "#" else webcolors.name_to_hex(_fold(value))
    except ValueError:
        raise Refused(f"{quoted(value)} is not a colour; use a name such as orange, or #rrggbb") from None


def _native_number(prop: Property, value: Scalar, unit: str | None) -> float:
    if isinstance(value, bool) and prop.role is Role.POSITION:
        value, unit = 100 * value, "%"
    elif isinstance(value, bool) and prop.role is Role.POWER:
        value = int(value)
    elif value in ("max", "min"):
        end = prop.max if (value == "max") != prop.inverted else prop.min
        if end is None and to_percent(prop, 0) is None:
            raise Refused(f"{prop.name} declares no {value}imum; give a number")
        if value == "min" and prop.role in (Role.BRIGHTNESS, Role.SPEED) and not end and not prop.inverted:
            end = prop.step or 1  # zero is off, not the lowest setting
        value, unit = (end, None) if end is not None else (100 * (value == "max"), "%")
    if isinstance(value, str) or not is_number(value):
        raise Refused(f"{prop.name} takes a number, not {_value_said(value, unit)}")
    said = number_text(value, unit or unit_of(prop))
    exact = convert(prop, value, unit)
    if unit == "%" and not 0 <= value <= 100 and (prop.unit != "%" or prop.max is None):
        raise Refused(f"{said} is outside the range of {prop.name}; use 0% to 100%")
    # A converted number cannot be expected to land on a step, so it goes to the nearest.
    converted = exact != value
    number = _nearest_step(prop, exact, 0.1 if converted else None)
    _check_range(prop, number if converted else exact, said)
    if not converted and not math.isclose(number, exact, abs_tol=1e-9):
        step = number_text(prop.step or 1, unit_of(prop))
        raise Refused(f"{prop.name} moves in steps of {step}, so {said} cannot be set; use {number_text(number)}")
    return number


def _nearest_step(prop: Property, number: float, default_step: float | None) -> float:
    if step := prop.step or (1 if prop.type == "int" else default_step):
        base = (prop.min or 0) if prop.step else 0
        number = round(base + math.floor((number - base) / step + 0.5) * step, 9)
    return int(number) if number == int(number) else number


def _check_range(prop: Property, number: float, said: str) -> None:
    if (prop.min is not None and number < prop.min) or (prop.max is not None and number > prop.max):
        low, high = (None if end is None else number_text(end, unit_of(prop)) for end in (prop.min, prop.max))
        allowed = f"{low} to {high}" if low and high else f"{low} or more" if low else f"{high} or less"
        raise Refused(f"{said} is outside the range of {prop.name}; use {allowed}")


@lru_cache(maxsize=4096, typed=True)
def resolve_write(capabilities: Capabilities, name: str, value: Scalar, unit: str | None) -> tuple[Property, Any]:
    """The property and value that carry out a `Set`, also where a make spreads modes over other properties."""
    direct = _candidates(capabilities, name, writable=True)
    if name == Role.ECO and value is True and not direct:
        name, value = Role.MODE, "eco"
    if name == Role.ECO and isinstance(value, bool) and len(direct) == 1 and direct[0].values:
        return direct[0], _eco_choice(direct[0], value)
    if name == Role.POWER and (level := level_as_switch(capabilities)):
        if _truth(level, value) is not False:
            raise Unclear(f"it is switched on by choosing a {level.role}; which one?")
        return level, native_value(level, _lowest(level) or 0)
    if name == Role.POWER and not direct and (modes := _candidates(capabilities, Role.MODE, writable=True)):
        return _power_by_mode(modes, value)
    if name in (Role.MODE, Role.PRESET) and isinstance(value, str) and (found := _mode(capabilities, name, value)):
        return found
    prop = find_property(capabilities, name, writable=True)
    return prop, native_value(prop, value, unit)


def _eco_on(prop: Property) -> Scalar | None:
    return prop.on if prop.type == "bool" else _eco_choice(prop, True) if prop.values else None


def _eco_choice(prop: Property, on: bool) -> Scalar:
    """An eco property may be a list, such as eco and comfort, or off and manual_eco."""
    if (choice := _choice(prop, "eco") if on else None) is not None or (choice := _choice(prop, on)) is not None:
        return choice
    saving = [choice for choice in prop.values if "eco" in _fold(choice)]
    fitting = saving if on else [choice for choice in prop.values if choice not in saving]
    if len(fitting) != 1:
        raise Unclear(f"which value of {prop.name} turns eco {'on' if on else 'off'}: {listed(prop.values)}?")
    return fitting[0]


def level_as_switch(capabilities: Capabilities) -> Property | None:
    """The speed or brightness that stops a device which has no other way to be off."""
    writable = [p for p in capabilities.properties.values() if p.writable]
    if _candidates(capabilities, Role.POWER, writable=True):
        return None
    if any(p.role is Role.TARGET_TEMPERATURE or (p.role is Role.MODE and _choice(p, "off")) for p in writable):
        return None
    levels = [p for p in writable if p.role in (Role.SPEED, Role.BRIGHTNESS)]
    return levels[0] if len(levels) == 1 and _lowest(levels[0]) is not None else None


def _lowest(level: Property) -> Scalar | None:
    if level.values:
        return _choice(level, "off") or _choice(level, 0)
    return None if level.min or level.inverted else 0


def _power_by_mode(modes: list[Property], value: Scalar) -> tuple[Property, Any]:
    if len(modes) > 1:
        raise Unclear(f"several properties could switch it: {listed(p.name for p in modes)}; name one")
    mode = modes[0]
    if not _truth(mode, value):
        return mode, native_value(mode, value)
    running = [choice for choice in mode.values if _fold(choice) not in _OFF]
    if (choice := _choice(mode, "on")) is None and len(running) != 1:
        raise Unclear(f"it is switched on by choosing a mode; which one: {listed(running)}?")
    return mode, running[0] if choice is None else choice


def _mode(capabilities: Capabilities, name: str, value: str) -> tuple[Property, Any] | None:
    writable = [p for p in capabilities.properties.values() if p.writable]
    is_eco = _fold(value) in ("eco", "economy")
    other = Role.PRESET if name == Role.MODE else Role.MODE
    groups = [_candidates(capabilities, name, writable=True), [p for p in writable if p.role is other]]
    for group in (*groups, [p for p in writable if p.role is Role.ECO] if is_eco else []):
        found = [(p, _eco_on(p) if p.role is Role.ECO else _choice(p, value)) for p in group]
        found = [(prop, choice) for prop, choice in found if choice is not None]
        if len(found) == 1:
            return found[0]
        if found:
            raise Unclear(f"several properties have {quoted(value)}: {listed(p.name for p, _ in found)}; name one")
    if is_eco and any(p.role is Role.TARGET_TEMPERATURE for p in writable):
        raise Refused("there is no eco mode; set a lower target temperature instead, such as 'set 17°C'")
    if _fold(value) == "off" and len(power := _candidates(capabilities, Role.POWER, writable=True)) == 1:
        return power[0], native_value(power[0], False)
    return None


def resolve_call(capabilities: Capabilities, name: str, parameters: Mapping[str, Scalar]) -> dict[str, Any]:
    if (command := capabilities.commands.get(name)) is None:
        others = f"it has {listed(capabilities.commands)}" if capabilities.commands else "it declares none"
        raise Refused(f"there is no command {quoted(name)}; {others}")
    if unknown := [given for given in parameters if given not in command.parameters]:
        raise Refused(f"{name} has no parameter {quoted(unknown[0])}; it takes {listed(command.parameters) or 'none'}")
    if missing := [p.name for p in command.parameters.values() if p.required and p.name not in parameters]:
        raise Unclear(f"{name} needs a value for {listed(missing)}; which?")
    return {given: native_value(command.parameters[given], value) for given, value in parameters.items()}


def adjustment(prop: Property, by: float, unit: str | None) -> float:
    """The size of a relative change on the property's own scale."""
    if prop.type not in ("int", "float") or prop.values:
        raise Refused(f"{prop.name} is not a plain number, so it cannot be raised or lowered; give a value to set")
    exact = convert_difference(prop, by, unit)
    if prop.min is not None and prop.max is not None and abs(exact) > prop.max - prop.min:
        raise Refused(f"a change of {number_text(by, unit)} is more than the whole range of {prop.name}; use less")
    step = prop.step or (1 if prop.type == "int" else 0)
    if step and (abs(exact) < step / 2 or (exact == by and not math.isclose(round(by / step) * step, by))):
        raise Refused(f"{prop.name} moves in steps of {number_text(step, unit_of(prop))}; use a multiple of that")
    return exact


def adjusted(prop: Property, reading: Any, by: float, unit: str | None) -> float:
    number = _nearest_step(prop, _as_number(prop, reading) + adjustment(prop, by, unit), 0.01)
    _check_range(prop, number, number_text(number, unit_of(prop)))
    return number


def toggled(prop: Property, reading: Any) -> Any:
    on, off = native_value(prop, True), native_value(prop, False)
    if reading not in (on, off):
        raise Refused(f"{prop.name} is {quoted(reading)}, which is neither on nor off")
    return off if reading == on else on


def _as_number(prop: Property, reading: Any) -> float:
    if not is_number(reading):
        raise Refused(f"the reading of {prop.name} is {quoted(reading)}, which is not a number")
    return float(reading)


@lru_cache(maxsize=4096, typed=True)
def resolve_test(
    capabilities: Capabilities, name: str, comparison: str, value: Scalar, unit: str | None
) -> tuple[Property, Callable[[Any], bool]]:
    """The property that a `Compare` reads, and a judge of its reading."""
    compare = _OPERATORS[comparison]
    if name == Role.OPEN and not _candidates(capabilities, name, writable=False):
        name = Role.POSITION
    if is_number(value) and (prop := _measuring(capabilities, name, unit)).type in ("int", "float"):
        limit = convert(prop, float(value), unit)
        if prop.inverted and unit == "%":
            return prop, lambda reading: compare(limit, _as_number(prop, reading))
        return prop, lambda reading: compare(_as_number(prop, reading), limit)
    if comparison not in ("==", "!="):
        raise Refused(f"{name} and {quoted(value)} are not both numbers, so only 'is' and 'is not' compare them")
    if name == Role.POWER and not _candidates(capabilities, name, writable=False):
        name = Role.MODE
    if name == Role.MODE and isinstance(value, str) and (found := _mode(capabilities, name, value)):
        prop, expected = found
    else:
        prop = find_property(capabilities, name, writable=False)
        if value is True and prop.role in (Role.POSITION, Role.MODE):
            # Half open is open, and any mode but off is on.
            shut = native_value(prop, False)
            return prop, lambda reading: compare(reading != shut, True)
        expected = next((v for v in prop.only_reported if _fold(v) == _fold(value)), None)
        expected = native_value(prop, value, unit) if expected is None else expected
    return prop, lambda reading: compare(reading, expected)


def _measuring(capabilities: Capabilities, name: str, unit: str | None) -> Property:
    """Beside a number, "power" is the meter and not the switch."""
    numeric = [p for p in capabilities.properties.values() if p.readable and p.type in ("int", "float") and not p.role]
    meters = [p for p in numeric if p.name == name] or [p for p in numeric if unit in WATTS and p.unit in WATTS]
    return meters[0] if name == Role.POWER and len(meters) == 1 else find_property(capabilities, name, writable=False)


def value_text(prop: Property, value: Any) -> str:
    """A device's own value, for people."""
    if prop.type == "bool" and value in (prop.on, prop.off):
        words = {Role.LOCK: ("unlocked", "locked"), Role.OPEN: ("closed", "open"), Role.POSITION: ("closed", "open")}
        return (words.get(prop.role, ("off", "on")) if prop.role else ("off", "on"))[bool(value == prop.on)]
    if not is_number(value):
        return str(value)
    percent = to_percent(prop, value)
    return number_text(value, unit_of(prop)) if percent is None else number_text(round(percent, 1), "%")
