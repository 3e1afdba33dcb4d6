"""Tasmota's nested sensor reports as flat, typed readings."""

import re
from collections.abc import Iterator
from typing import Any

from device_adapters.capabilities import Property, Role
from device_adapters.payloads import is_id, number

_NOT_SENSORS = re.compile(r"Time|.*Unit|Shutter\d+|Thermostat\d+|ZbReceived|Epoch")
_SWITCH = re.compile(r"Switch\d+")
_UNITS = {
    "Humidity": "%",
    "Moisture": "%",
    "Battery": "%",
    "Pressure": "hPa",
    "Illuminance": "lx",
    "CarbonDioxide": "ppm",
    "Power": "W",
    "ApparentPower": "VA",
    "ReactivePower": "var",
    "Voltage": "V",
    "Current": "A",
    "Frequency": "Hz",
    **dict.fromkeys(("Total", "Today", "Yesterday"), "kWh"),
}
SWITCH = "switch"  # stands in the place of a unit for an input that is on or off


def readings(report: dict[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """Each reading's name (its path, joined by underscores), unit and value."""
    units = {**_UNITS, "Pressure": "mmHg" if report.get("PressureUnit") == "mmHg" else "hPa"}
    degrees = "°F" if report.get("TempUnit") == "F" else "°C"
    for group, content in report.items():
        if _SWITCH.fullmatch(group) and isinstance(content, str) and is_id(group):
            yield group, SWITCH, content
        elif not _NOT_SENSORS.fullmatch(group):
            for name, quantity, value in _leaves(group, group, content):
                is_degrees = quantity.startswith(("Temperature", "DewPoint"))
                if is_id(name):
                    yield name, degrees if is_degrees else units.get(quantity, ""), value


def _leaves(name: str, quantity: str, content: object) -> Iterator[tuple[str, str, Any]]:
    if isinstance(content, dict):
        for key, inner in content.items():
            yield from _leaves(f"{name}_{key}", key, inner)
    elif isinstance(content, list):
        for channel, inner in enumerate(content, 1):
            yield from _leaves(f"{name}_{channel}", quantity, inner)
    elif content is None or (not isinstance(content, str) and number(content) is not None):
        yield name, quantity, content


def sensor_role(name: str, *, has_outputs: bool) -> Role | None:
    group, _, quantity = name.rpartition("_")
    # These measure the chip, the meter or the relay beside them.
    if group.startswith(("ESP32", "ENERGY")) or (group == "ANALOG" and has_outputs):
        return None
    if quantity.rstrip("0123456789") == "Temperature":
        return Role.TEMPERATURE
    return {"Humidity": Role.HUMIDITY, "Battery": Role.BATTERY}.get(quantity)


def sensor_property(name: str, unit: str, on: str, off: str, *, has_outputs: bool) -> Property:
    if unit == SWITCH:
        return Property(name=name, type="bool", on=on, off=off)
    return Property(name=name, type="float", unit=unit or None, role=sensor_role(name, has_outputs=has_outputs))
