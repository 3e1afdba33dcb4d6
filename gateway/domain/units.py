"""Numbers between the user's unit and a property's own."""

from device_adapters.capabilities import Property, Role
from gateway.domain.errors import Refused

_PERCENT_ROLES = (Role.BRIGHTNESS, Role.SPEED, Role.POSITION, Role.BATTERY, Role.HUMIDITY)
_TEMPERATURE_ROLES = (Role.TEMPERATURE, Role.TARGET_TEMPERATURE)
# Each unit as (size, zero) on the Celsius scale.
_TEMPERATURE_SCALES = {"°C": (1.0, 0.0), "°F": (5 / 9, -160 / 9), "K": (1.0, -273.15)}
WATTS = {"W": 1, "kW": 1000}


def number_text(number: float, unit: str | None = None) -> str:
    return f"{number:.10g}{'' if not unit else unit if unit[0] in '°%' else ' ' + unit}"


def unit_of(prop: Property) -> str | None:
    """A temperature that names no unit is Celsius, unless its range only makes sense in Fahrenheit."""
    if prop.unit or prop.role not in _TEMPERATURE_ROLES:
        return prop.unit
    return "°F" if prop.role is Role.TARGET_TEMPERATURE and 40 <= (prop.min or 0) <= 65 < (prop.max or 0) else "°C"


def convert(prop: Property, number: float, unit: str | None) -> float:
    """The number on the property's own scale, exactly. A bare number is on it already."""
    own = unit_of(prop)
    if unit is None:
        return number
    if unit == "%" and (own == "%" or prop.role in _PERCENT_ROLES or _is_bare_level(prop)):
        return _from_percent(prop, number)
    if unit in WATTS and own in WATTS:
        return number * WATTS[unit] / WATTS[own]
    if unit == own:
        return number
    if prop.role is Role.COLOR_TEMPERATURE and {unit, own} == {"K", "mired"} and number > 0:
        return 1_000_000 / number
    if unit in _TEMPERATURE_SCALES and own in _TEMPERATURE_SCALES and prop.role is not Role.COLOR_TEMPERATURE:
        (size, zero), (own_size, own_zero) = _TEMPERATURE_SCALES[unit], _TEMPERATURE_SCALES[own]
        return round((number * size + zero - own_zero) / own_size, 9)
    scale = f"is in {own}" if own else "has no unit"
    raise Refused(f"{number_text(number, unit)} does not fit {prop.name}, which {scale}; give a plain number")


def _is_bare_level(prop: Property) -> bool:
    return not (prop.unit or prop.role) and prop.min in (0, 1) and prop.max in (100, 254, 255)


def convert_difference(prop: Property, difference: float, unit: str | None) -> float:
    if unit != unit_of(prop) and prop.role is Role.COLOR_TEMPERATURE and unit:
        raise Refused(f"{prop.name} can only be changed by an amount in {prop.unit}; give a value to set")
    return convert(prop, difference, unit) - convert(prop, 0, unit)


def to_percent(prop: Property, number: float) -> float | None:
    """Where a level lies on its range, if it is one that people think of in percent."""
    if prop.role not in _PERCENT_ROLES:
        return None
    zero, full = _from_percent(prop, 0), _from_percent(prop, 100)
    return (number - zero) / (full - zero) * 100 if full != zero else None


def _from_percent(prop: Property, percent: float) -> float:
    if prop.inverted:
        percent = 100 - percent
    if prop.unit == "%" or prop.max is None:
        return percent
    # A range from 1 has 0 as its unlisted "off".
    low = 0 if prop.min in (None, 1) else prop.min or 0
    return low + percent * (prop.max - low) / 100
