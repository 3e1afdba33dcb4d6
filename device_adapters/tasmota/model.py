"""Capabilities from a device's outputs, sensors and thermostat. A settable property is named after its command."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

from device_adapters.capabilities import Capabilities, Command, Kind, Property, Role
from device_adapters.roles import infer_kind
from device_adapters.tasmota.config import Hardware
from device_adapters.tasmota.sensors import sensor_property

_RELAY, _LIGHT, _SHUTTER = 1, 2, 3
THERMOSTAT_MODES = ("off", "auto", "manual")  # by the driver's number
_Setting = partial(Property, writable=True)
_Level = partial(_Setting, type="int", unit="%", min=0, max=100)


@lru_cache(maxsize=1024)
def capabilities_for(
    hardware: Hardware, sensors: tuple[tuple[str, str], ...], thermostat_unit: str | None, guarded: bool
) -> Capabilities:
    shutters = range(1, hardware.outputs.count(_SHUTTER) // 2 + 1)
    # An iFan's relay is its lamp, and a thermostat's belongs to the driver: neither is what "turn it off" means.
    power = None if hardware.fan or thermostat_unit else Role.POWER
    found = [*_relays(hardware, power), *_lights(hardware)]
    for index in shutters:
        inverted = any(hardware.inverted_shutters[index - 1 : index])
        found.append(_Level(name=f"ShutterPosition{index}", role=Role.POSITION, inverted=inverted))
    if hardware.fan:
        found.append(_Setting(name="FanSpeed", type="int", role=Role.SPEED, min=0, max=3))
    found += [
        sensor_property(name, unit, hardware.on, hardware.off, has_outputs=any(hardware.outputs))
        for name, unit in sensors
    ]
    if thermostat_unit:
        found += _thermostat(thermostat_unit, measures=all(prop.role is not Role.TEMPERATURE for prop in found))
    properties: dict[str, Property] = {}
    for prop in found:
        properties.setdefault(prop.name, replace(prop, pollable=not hardware.sleeps))
    return Capabilities(
        kind=Kind.FAN if hardware.fan else infer_kind(found, "light" if _LIGHT in hardware.outputs else ""),
        model=hardware.model,
        properties=properties,
        commands={f"ShutterStop{index}": Command(name=f"ShutterStop{index}", label="Stop") for index in shutters},
        guarded=guarded,
        battery=hardware.battery,
    )


def _relays(hardware: Hardware, role: Role | None) -> Iterator[Property]:
    alone = not any(hardware.outputs[1:])
    for index, kind in enumerate(hardware.outputs[:1] if hardware.fan else hardware.outputs, 1):
        if kind in (_RELAY, _LIGHT):
            name, label = "POWER" if alone else f"POWER{index}", "".join(hardware.labels[index - 1 : index])
            yield _Setting(name=name, type="bool", role=role, label=label, on=hardware.on, off=hardware.off)


def _lights(hardware: Hardware) -> Iterator[Property]:
    if not hardware.light or _LIGHT not in hardware.outputs:
        return
    if "68" in hardware.options:  # each channel is a light of its own
        for index, kind in enumerate(hardware.outputs, 1):
            if kind == _LIGHT:
                yield _Level(name=f"Channel{index}", role=Role.BRIGHTNESS)
        return
    for name in ("Dimmer1", "Dimmer2") if hardware.split_light else ("Dimmer",):
        yield _Level(name=name, role=Role.BRIGHTNESS)
    if hardware.light >= 3:
        yield _Setting(name="Color", type="color", role=Role.COLOR)
    if hardware.light in (2, 5):
        low, high = (200, 380) if "82" in hardware.options else (153, 500)
        yield _Setting(name="CT", type="int", role=Role.COLOR_TEMPERATURE, unit="mired", min=low, max=high)


def _thermostat(unit: str, *, measures: bool) -> list[Property]:
    low, high = (-148, 212) if unit == "°F" else (-100, 100)
    return [
        _Setting(name="ThermostatModeSet", type="enum", role=Role.MODE, values=THERMOSTAT_MODES),
        _Setting(
            name="TempTargetSet", type="float", role=Role.TARGET_TEMPERATURE, unit=unit, min=low, max=high, step=0.1
        ),
        Property(name="TempMeasuredSet", type="float", role=Role.TEMPERATURE if measures else None, unit=unit),
    ]
