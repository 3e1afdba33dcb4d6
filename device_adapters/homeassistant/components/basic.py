"""Components with one value or one command. Its name is left empty, to be taken from the entity's."""

import re
from dataclasses import replace

from device_adapters.capabilities import Property, Role
from device_adapters.events import Message
from device_adapters.homeassistant.configs import Config
from device_adapters.homeassistant.entities import Action, Entity, Signal, Source
from device_adapters.homeassistant.wire import Outlet, typed, words
from device_adapters.payloads import BadPayload
from device_adapters.roles import normal_unit

REMINDER = {"text": Property(name="text", type="string")}

_SENSOR_ROLES = {"temperature": Role.TEMPERATURE, "humidity": Role.HUMIDITY, "battery": Role.BATTERY}
_BINARY_ROLES = dict.fromkeys(("door", "window", "opening", "garage_door"), Role.OPEN) | dict.fromkeys(
    ("motion", "occupancy", "presence"), Role.OCCUPANCY
)
_TEXT_CLASSES = ("", "enum", "timestamp", "date", "uptime")
_ENDS_IN_NUMBER = re.compile(r"\|\s*(int|float|round)\s*(\([^()]*\))?\s*\}\}\s*$")


def on_off(config: Config, prop: Property, source: Source | None, outlet: Outlet | None, on: str, off: str) -> Entity:
    """A two-state value. One payload for both states is a toggle, which must never be resent as a setting is."""
    if outlet and on == off:
        return Entity(config.aspect(prop, source, None), [Action("toggle", lambda parameters: outlet(on))])
    return Entity(config.aspect(prop, source, (lambda value: outlet(on if value else off)) if outlet else None))


def switch(config: Config) -> Entity:
    on, off = config.text("payload_on", "ON"), config.text("payload_off", "OFF")
    state_on, state_off = config.text("state_on") or on, config.text("state_off") or off
    parse = words({state_on: True, state_off: False})
    source = config.source("state_topic", ("value_template",), parse) if state_on != state_off else None
    prop = Property(name="", type="bool", role=Role.POWER)
    return on_off(config, prop, source, config.required_outlet("command_template"), on, off)


def _reading(config: Config, prop: Property, source: Source | None) -> Entity:
    if source is None:
        raise BadPayload("state_topic is missing")
    if (seconds := config.number("expire_after", 0)) > 0:
        prop = replace(prop, expires_after=seconds)
    return Entity(config.aspect(prop, source, None))


def sensor(config: Config) -> Entity:
    unit, device_class = normal_unit(config.text("unit_of_measurement")), config.text("device_class")
    if options := config.choices("options"):
        prop = Property(name="", type="enum", values=options)
    elif (
        unit
        or device_class not in _TEXT_CLASSES
        or config.text("state_class")
        or config.text("suggested_display_precision")
        or _ENDS_IN_NUMBER.search(config.text("value_template")[-80:])
    ):
        role = _SENSOR_ROLES.get(device_class)
        fits = unit in ((None, "°C", "°F", "K") if role is Role.TEMPERATURE else (None, "%"))
        prop = Property(name="", type="float", unit=unit, role=role if fits else None)
    else:
        prop = Property(name="", type="string")
    return _reading(config, prop, config.source("state_topic", ("value_template",), typed(prop)))


def binary_sensor(config: Config) -> Entity:
    on, off = config.text("payload_on", "ON"), config.text("payload_off", "OFF")
    # Such a sensor never says that it is off again, so `on` is an event and not a lasting state.
    if config.number("off_delay", 0) and (pulse := config.source("state_topic", ("value_template",), words({on: {}}))):
        return Entity(signals=[Signal("", pulse)])
    device_class = config.text("device_class")
    # With the class `lock`, on means unlocked.
    is_lock = device_class == "lock"
    prop = Property(name="", type="bool", role=Role.LOCK if is_lock else _BINARY_ROLES.get(device_class))
    parse = words({on: not is_lock, off: is_lock})
    return _reading(config, prop, config.source("state_topic", ("value_template",), parse))


def _setting(config: Config, prop: Property, tolerance: float = 0) -> Entity:
    outlet = config.required_outlet("command_template")
    source = config.source("state_topic", ("value_template",), typed(prop))

    def write(value: object) -> list[Message]:
        if prop.type == "string":
            return outlet.with_text({"value": value})
        return outlet(int(value) if isinstance(value, float) and value.is_integer() else value)

    return Entity(config.aspect(prop, source, write, tolerance))


def number(config: Config) -> Entity:
    low, high = config.span(("min", 0), ("max", 100))
    unit = normal_unit(config.text("unit_of_measurement"))
    prop = Property(name="", type="float", unit=unit, min=low, max=high, step=config.step("step"))
    # Devices keep numbers in 32 bits, so 0.1 may come back as 0.100000001.
    return _setting(config, prop, min(1e-4, (prop.step or 1) / 10))


def select(config: Config) -> Entity:
    if not (options := config.choices("options")):
        raise BadPayload("options is missing")
    return _setting(config, Property(name="", type="enum", values=options))


def text(config: Config) -> Entity:
    if config.text("mode") == "password":
        return Entity()  # its readings would be stored and shown
    return _setting(config, Property(name="", type="string"))


def button(config: Config) -> Entity:
    outlet, payload = config.required_outlet("command_template"), config.text("payload_press", "PRESS")
    return Entity(actions=[Action("", lambda parameters: outlet(payload))])


def notify(config: Config) -> Entity:
    outlet = config.required_outlet("command_template")
    return Entity(actions=[Action("notify", lambda given: outlet.with_text({"value": given["text"]}), REMINDER)])
