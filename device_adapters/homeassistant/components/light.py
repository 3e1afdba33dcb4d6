"""Lights, in the three schemas. Setting any attribute switches the light on, and brightness 0 switches it off."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import orjson

from device_adapters.capabilities import Kind, Property, Role
from device_adapters.events import Message
from device_adapters.homeassistant.components import colors
from device_adapters.homeassistant.components.basic import on_off
from device_adapters.homeassistant.configs import Config
from device_adapters.homeassistant.entities import SILENT, Aspect, Entity, Parser, Reader, Source, Writer
from device_adapters.homeassistant.templates import UNKNOWN, Lookup, Payload
from device_adapters.homeassistant.wire import Outlet, typed, words
from device_adapters.payloads import BadPayload, number, shown

_POWER = Property(name="power", type="bool", role=Role.POWER)
_COLOR = Property(name="color", type="color", role=Role.COLOR)


class _Joined(NamedTuple):
    """Reads a colour's channels from separate places, as the comma-separated list of the basic schema."""

    readers: tuple[Reader, ...]

    def read(self, payload: Payload) -> str:
        return ",".join(str(reader.read(payload)) for reader in self.readers)


class _InMode(NamedTuple):
    """A lamp keeps reporting its last colour while it shows white, and the other way round."""

    reader: Reader
    modes: tuple[str, ...]

    def read(self, payload: Payload) -> str | None:
        mode = Lookup("color_mode").read(payload)
        return self.reader.read(payload) if mode is None or mode in self.modes else UNKNOWN


def _rounded(text: str) -> Any:
    return SILENT if (found := number(text)) is None or abs(found) > 1e9 else round(found)


def _level(text: str) -> Any:
    return None if text == UNKNOWN else _rounded(text)


def _color_parser(mode: str) -> Parser:
    return lambda text: None if text == UNKNOWN else colors.color_of(mode, text.split(","))


def _brightness(scale: float) -> Property:
    if scale < 1:
        raise BadPayload(f"brightness_scale is {scale:g}; it must be 1 or more")
    return Property(name="brightness", type="int", role=Role.BRIGHTNESS, min=0, max=scale)


def _color_temperature(config: Config) -> Property:
    mireds = config.span(("min_mireds", 153), ("max_mireds", 500))
    kelvins = config.span(("min_kelvin", 1e6 // max(mireds[1], 1)), ("max_kelvin", 1e6 // max(mireds[0], 1)))
    if config.flag("color_temp_kelvin"):
        unit, (low, high) = "K", kelvins
    else:
        unit, low, high = "mired", 1e6 // max(kelvins[1], 1), 1e6 // max(kelvins[0], 1)
    return Property(name="color_temperature", type="int", role=Role.COLOR_TEMPERATURE, unit=unit, min=low, max=high)


def _effect(config: Config) -> Property:
    return Property(name="effect", type="enum", values=config.choices("effect_list"))


def _tolerance(prop: Property) -> float:
    """Levels come back through the lamp's own scale, often percent or mireds, and so a little off."""
    if prop.role is Role.BRIGHTNESS:
        return (prop.max or 0) // 125
    return {"K": 45, "mired": 1}.get(prop.unit or "", 0)


def _attribute(
    config: Config, power: Aspect, prop: Property, source: Source | None, write: Writer, mode: str = ""
) -> Aspect:
    def is_off(value: Any) -> bool:
        return prop.role is Role.BRIGHTNESS and value == 0

    def send(value: Any) -> Sequence[Message]:
        return power.write(False) if is_off(value) and power.write else write(value)

    def proof(value: Any) -> Iterable[tuple[Aspect, Any]]:
        if is_off(value):
            return [(power, False)]
        if mode and not colors.is_provable(mode, value):
            return []
        # A lamp that is off remembers its level, so where one message has both, both must match.
        together = source and power.source and source.topic == power.source.topic
        return [(aspect, value), (power, True)] if together else [(aspect, value)]

    [aspect] = config.aspect(prop, None if mode == "xy" else source, send, _tolerance(prop))
    aspect.proof = proof
    return aspect


def _basic(config: Config) -> Entity:
    switch = config.required_outlet()
    on, off = config.text("payload_on", "ON"), config.text("payload_off", "OFF")
    source = config.source("state_topic", ("state_value_template", "value_template"), words({on: True, off: False}))
    entity = on_off(config, _POWER, source, switch, on, off)
    if on == off:
        return entity
    power, order = entity.aspects[0], config.text("on_command_type", "last")
    brightness = _brightness(config.number("brightness_scale", 255))
    dimmer = config.outlet("brightness_command_topic", "brightness_command_template")
    if order == "brightness" and dimmer is None:
        raise BadPayload("on_command_type is brightness, but brightness_command_topic is missing")
    last_level = round(brightness.max or 0)

    def note_level(text: str) -> Any:
        nonlocal last_level
        if isinstance(level := _level(text), int) and 0 < level <= (brightness.max or 0):
            last_level = level
        return level

    def switch_on() -> list[Message]:
        return dimmer(last_level) if dimmer and order == "brightness" else switch(on)

    def add(
        prop: Property, key: str, parse: Parser, send: Callable[[Outlet, Any], list[Message]], mode: str = ""
    ) -> None:
        if (outlet := config.outlet(f"{key}_command_topic", f"{key}_command_template")) is None:
            return

        def write(value: Any) -> list[Message]:
            messages = send(outlet, value)
            if order == "brightness" and prop is brightness:
                return messages
            is_on_first = order == "first" or (order == "brightness" and prop is not _COLOR)
            return [*switch_on(), *messages] if is_on_first else [*messages, *switch_on()]

        source = config.source(f"{key}_state_topic", (f"{key}_value_template",), parse)
        entity.aspects.append(_attribute(config, power, prop, source, write, mode))

    def send_color(outlet: Outlet, color: str) -> list[Message]:
        parts = colors.channels(mode, color)
        return outlet(",".join(map(str, parts)), **dict(zip(colors.MODES[mode][1], parts, strict=True)))

    power.write = lambda value: switch_on() if value else switch(off)
    add(brightness, "brightness", note_level, Outlet.__call__)
    add(_color_temperature(config), "color_temp", _level, Outlet.__call__)
    if mode := next((mode for mode in colors.MODES if config.text(f"{mode}_command_topic")), ""):
        add(_COLOR, mode, _color_parser(mode), send_color, mode)
    if (effect := _effect(config)).values:
        add(effect, "effect", typed(effect), Outlet.__call__)
    return entity


def _json(config: Config) -> Entity:
    outlet, topic = config.required_outlet(), config.state_topic("state_topic")

    def source(reader: Reader, parse: Parser) -> Source | None:
        return Source(topic, reader, parse) if topic else None

    def send(state: str = "ON", **fields: Any) -> list[Message]:
        return outlet(orjson.dumps({"state": state, **fields}).decode())

    state = source(Lookup("state"), words({"ON": True, "OFF": False}))
    [power] = aspects = config.aspect(_POWER, state, lambda value: send("ON" if value else "OFF"))

    def add(prop: Property, key: str, reader: Reader, parse: Parser) -> None:
        aspects.append(_attribute(config, power, prop, source(reader, parse), lambda value: send(**{key: value})))

    # Older firmware has a flag for each mode instead of the list.
    modes = config.choices("supported_color_modes") or [m for m in ("rgb", "hs", "xy", "color_temp") if config.flag(m)]
    if config.flag("brightness") or set(config.choices("supported_color_modes")) - {"onoff"}:
        add(_brightness(config.number("brightness_scale", 255)), "brightness", Lookup("brightness"), _level)
    if "color_temp" in modes:
        add(_color_temperature(config), "color_temp", _InMode(Lookup("color_temp"), ("color_temp",)), _level)
    if mode := next((mode for mode in colors.MODES if mode in modes), ""):
        keys = colors.MODES[mode][0]
        reader = _InMode(_Joined(tuple(Lookup("color", key) for key in keys)), tuple(colors.MODES))

        def send_color(color: str) -> list[Message]:
            return send(color=dict(zip(keys, colors.channels(mode, color), strict=True)))

        aspects.append(_attribute(config, power, _COLOR, source(reader, _color_parser(mode)), send_color, mode))
    if config.flag("effect") and (effect := _effect(config)).values:
        add(effect, "effect", Lookup("effect"), typed(effect))
    return Entity(aspects)


def _template(config: Config) -> Entity:
    if not (config.text("command_on_template") and config.text("command_off_template")):
        raise BadPayload("the template schema needs command_on_template and command_off_template")
    on, off = config.required_outlet("command_on_template"), config.required_outlet("command_off_template")
    state = config.source("state_topic", ("state_template",), words({"on": True, "off": False}))
    [power] = aspects = config.aspect(_POWER, state, lambda value: (on if value else off)(None, state=value))

    def add(prop: Property, key: str, parse: Parser) -> None:
        if config.text(f"{key}_template"):
            source = config.source("state_topic", (f"{key}_template",), parse)
            aspects.append(_attribute(config, power, prop, source, lambda value: on(None, state=True, **{key: value})))

    def send_color(color: str) -> list[Message]:
        hue, saturation = colors.channels("hs", color)
        red, green, blue = colors.channels("rgb", color)
        return on(None, state=True, red=red, green=green, blue=blue, hue=hue, sat=saturation)

    add(_brightness(255), "brightness", _level)
    add(_color_temperature(config), "color_temp", _level)
    if all(config.text(f"{name}_template") for name in colors.MODES["rgb"][1]):
        reader = _Joined(tuple(config.reader(f"{name}_template") for name in colors.MODES["rgb"][1]))
        source = Source(state.topic, reader, _color_parser("rgb")) if state else None
        aspects.append(_attribute(config, power, _COLOR, source, send_color, "rgb"))
    if (effect := _effect(config)).values:
        add(effect, "effect", typed(effect))
    return Entity(aspects)


def light(config: Config) -> Entity:
    schema = config.text("schema", "basic").lower()
    if (build := {"basic": _basic, "default": _basic, "json": _json, "template": _template}.get(schema)) is None:
        raise BadPayload(f"schema is {shown(schema)}, not basic, json or template")
    entity = build(config)
    entity.kind = Kind.LIGHT
    return entity
