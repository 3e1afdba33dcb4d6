"""Thermostats, air conditioners and fans."""

from typing import Any

from device_adapters.capabilities import Kind, Property, Role
from device_adapters.homeassistant.components.basic import on_off
from device_adapters.homeassistant.configs import Config
from device_adapters.homeassistant.entities import Aspect, Entity
from device_adapters.homeassistant.templates import UNKNOWN
from device_adapters.homeassistant.wire import typed, words
from device_adapters.roles import normal_unit

_MODES = ("auto", "off", "cool", "heat", "dry", "fan_only")
_ACTIONS = ("off", "heating", "cooling", "drying", "idle", "fan", "preheating", "defrosting")
_DEFAULT_RANGES = {"°C": (7, 35), "°F": (45, 95)}
_SETPOINTS = {"temperature": Role.TARGET_TEMPERATURE, "temperature_low": None, "temperature_high": None}
_ONE_DECIMAL = 0.051  # setpoints are commonly reported to one decimal


def _unit(config: Config) -> str:
    if (unit := normal_unit(config.text("temperature_unit"))) in _DEFAULT_RANGES:
        return str(unit)
    return "°F" if 40 <= config.number("min_temp", 0) <= 65 < config.number("max_temp", 0) else "°C"


def _setpoints(config: Config, unit: str) -> list[Aspect]:
    default_low, default_high = _DEFAULT_RANGES[unit]
    low, high = config.span(("min_temp", default_low), ("max_temp", default_high))
    if low == high == 0:  # sent by firmware that has not yet heard from its boiler
        low, high = default_low, default_high
    aspects = []
    for key, role in _SETPOINTS.items():
        step = config.step("temp_step")
        prop = Property(name=f"target_{key}", type="float", role=role, unit=unit, min=low, max=high, step=step)
        templates = (f"{key}_state_template", "value_template")
        aspects += config.channel(prop, f"{key}_", templates, spell=float, tolerance=_ONE_DECIMAL)
    return aspects


def _choice(config: Config, key: str, default: tuple[str, ...], role: Role | None = None) -> list[Aspect]:
    prop = Property(name=key, type="enum", role=role, values=config.choices(f"{key}s", default))
    return config.channel(prop, f"{key}_", (f"{key}_state_template", "value_template"))


def _holds(config: Config, holds: tuple[str, ...]) -> list[Aspect]:
    """Old firmware calls its presets holds, and clears one with `off`, which must not pass for a mode."""
    choices = tuple(dict.fromkeys("none" if hold == "off" else hold for hold in (*holds, "off")))
    prop = Property(name="preset", type="enum", role=Role.PRESET, values=choices)
    listed_choice = typed(prop)
    return config.channel(
        prop,
        "hold_",
        ("hold_state_template", "value_template"),
        parse=lambda text: listed_choice("none" if text == "off" else text),
        spell=lambda value: "off" if value == "none" else value,
    )


def _presets(config: Config) -> list[Aspect]:
    listed = config.choices("preset_modes")
    if not listed and (holds := config.choices("hold_modes")):
        return _holds(config, holds)
    # `none` is never listed, yet it is how a preset is cleared.
    choices = tuple(dict.fromkeys((*listed, "none"))) if listed else ()
    prop = Property(name="preset", type="enum", role=Role.PRESET, values=choices)
    listed_choice = typed(prop)

    def parse(text: str) -> Any:
        return listed_choice("none" if text == UNKNOWN and text not in listed else text)

    return config.channel(prop, "preset_mode_", ("preset_mode_value_template", "value_template"), parse=parse)


def climate(config: Config) -> Entity:
    unit = _unit(config)
    power = Property(name="power", type="bool", role=Role.POWER)
    outlet = config.outlet("power_command_topic", "power_command_template")
    entity = on_off(config, power, None, outlet, config.text("payload_on", "ON"), config.text("payload_off", "OFF"))
    low, high = config.span(("min_humidity", 30), ("max_humidity", 99))
    humidity = Property(name="target_humidity", type="int", unit="%", min=low, max=high)
    entity.aspects += [
        *_choice(config, "mode", _MODES, Role.MODE),
        *_setpoints(config, unit),
        *_presets(config),
        *_choice(config, "fan_mode", ("auto", "low", "medium", "high"), Role.SPEED),
        *_choice(config, "swing_mode", ("on", "off")),
        *_choice(config, "swing_horizontal_mode", ("on", "off")),
        *config.channel(humidity, "target_humidity_", ("target_humidity_state_template", "value_template")),
    ]
    for prop in (
        Property(name="current_temperature", type="float", role=Role.TEMPERATURE, unit=unit),
        Property(name="current_humidity", type="float", role=Role.HUMIDITY, unit="%"),
        Property(name="action", type="enum", values=_ACTIONS),
    ):
        source = config.source(f"{prop.name}_topic", (f"{prop.name}_template", "value_template"), typed(prop))
        entity.aspects += config.aspect(prop, source, None)
    entity.kind = Kind.THERMOSTAT
    return entity


def fan(config: Config) -> Entity:
    on, off = config.text("payload_on", "ON"), config.text("payload_off", "OFF")
    source = config.source("state_topic", ("state_value_template",), words({on: True, off: False}))
    power = Property(name="power", type="bool", role=Role.POWER)
    entity = on_off(config, power, source, config.required_outlet("command_template"), on, off)
    low, high = config.span(("speed_range_min", 1), ("speed_range_max", 100))
    is_percent = (low, high) == (1, 100)
    speed = Property(
        name="speed",
        type="int",
        role=Role.SPEED,
        unit="%" if is_percent else None,
        min=0 if is_percent else low,
        max=high,
    )
    preset = Property(name="preset", type="enum", role=Role.PRESET, values=config.choices("preset_modes"))
    direction = Property(name="direction", type="enum", values=("forward", "reverse"))
    swinging = config.text("payload_oscillation_on", "oscillate_on")
    still = config.text("payload_oscillation_off", "oscillate_off")
    entity.aspects += [
        *config.channel(speed, "percentage_", ("percentage_value_template",)),
        *config.channel(preset, "preset_mode_", ("preset_mode_value_template",)),
        *config.channel(direction, "direction_", ("direction_value_template",)),
        *config.channel(
            Property(name="oscillation", type="bool"),
            "oscillation_",
            ("oscillation_value_template",),
            parse=words({swinging: True, still: False}),
            spell=lambda value: swinging if value else still,
        ),
    ]
    entity.kind = Kind.FAN
    return entity
