"""Blinds, doors, gates and locks. One that is moving or jammed is neither open nor closed."""

from collections.abc import Sequence
from typing import Any

from device_adapters.capabilities import Kind, Property, Role
from device_adapters.events import Message
from device_adapters.homeassistant.components.basic import on_off
from device_adapters.homeassistant.configs import Config
from device_adapters.homeassistant.entities import SILENT, Action, Aspect, Entity, Source
from device_adapters.homeassistant.templates import Payload
from device_adapters.homeassistant.wire import Outlet, words
from device_adapters.payloads import BadPayload, number

_LARGEST = 1_000_000
_COVER_STATES = {"open": True, "closed": False, "opening": None, "closing": None, "stopped": None}
_LOCK_STATES = {
    "locked": True,
    "unlocked": False,
    "open": False,
    **dict.fromkeys(("locking", "unlocking", "opening", "jammed")),
}


def _states(config: Config, meanings: dict[str, Any], *, upper: bool) -> tuple[Source | None, list[Aspect]]:
    """The source of the two-state value, and a `status` with the protocol's full word."""
    spelled = {config.text(f"state_{state}", state.upper() if upper else state): state for state in reversed(meanings)}
    if (source := config.source("state_topic", ("value_template",), words(spelled))) is None:
        return None, []
    status = config.aspect(Property(name="status", type="enum", values=tuple(meanings)), source, None)
    return source._replace(parse=words({text: meanings[state] for text, state in spelled.items()})), status


def _press(name: str, outlet: Outlet, payload: str) -> Action:
    return Action(name, lambda parameters: outlet(payload))


def _percentage(config: Config, prop: Property, keys: tuple[str, str, str, str], variable: str) -> list[Aspect]:
    """A position in percent, 100 being open, whichever way round and however far the device counts."""
    limits = {
        key: config.number(key, default)
        for key, default in (("position_closed", 0), ("position_open", 100), ("tilt_min", 0), ("tilt_max", 100))
    }
    ends = ("position_closed", "position_open") if variable == "position" else ("tilt_min", "tilt_max")
    zero, span = limits[ends[0]], limits[ends[1]] - limits[ends[0]]

    def parse(text: str) -> Any:
        document = Payload(text).json
        found = number(document.get(variable) if isinstance(document, dict) else text)
        return SILENT if found is None or abs(found) > _LARGEST else round((found - zero) * 100 / span)

    def write(percent: int) -> Sequence[Message]:
        assert outlet
        return outlet(round(zero + percent * span / 100), **limits, **{variable: percent})

    source, outlet = config.source(keys[0], (keys[1],), parse), config.outlet(keys[2], keys[3])
    if (source or outlet) and not (abs(span) >= 1 and abs(zero) + abs(span) <= _LARGEST):
        raise BadPayload(f"{ends[0]} and {ends[1]} must differ, and lie within {_LARGEST:,} of 0")
    aspects = config.aspect(prop, source, write if outlet else None)
    for aspect in aspects:
        # A device with few steps reports the nearest of them.
        aspect.proof = lambda percent: [(aspects[0], parse(str(round(zero + percent * span / 100))))]
    return aspects


def _ends_by_command(position: Aspect, ends: Aspect) -> None:
    """Fully open and fully closed are sent as those commands, which work on a motor that is not calibrated."""
    to_position, position_proof, to_end = position.write, position.proof, ends.write
    if to_position and position_proof and to_end:
        position.write = lambda percent: to_end(percent == 100) if percent in (0, 100) else to_position(percent)
        if not position.source:
            position.proof = lambda percent: [(ends, percent == 100)] if percent in (0, 100) else []
    if position.source:
        # "Open" is also what a cover says when it is half way.
        ends.proof = lambda is_open: [(position, 100 if is_open else 0)]


def _position_from_state(position: Aspect, ends: Aspect) -> None:
    """A door may announce a position topic and not use it. Its "open" is fully open unless it said how far it is."""
    if not ((measured := position.source) and (state := ends.source)):
        return
    is_part_way = False

    def measure(text: str) -> Any:
        nonlocal is_part_way
        if (percent := measured.parse(text)) is not SILENT:
            is_part_way = 0 < percent < 100
        return percent

    def imply(text: str) -> Any:
        nonlocal is_part_way
        if (is_open := state.parse(text)) is False:
            is_part_way = False
            return 0
        return 100 if is_open is True and not is_part_way else SILENT

    position.source, position.implied_by = measured._replace(parse=measure), state._replace(parse=imply)


def cover(config: Config) -> Entity:
    outlet = config.outlet("command_topic")
    # A payload of null means that the cover cannot do it.
    payloads = {
        name: config.text(f"payload_{name}", name.upper())
        for name in ("open", "close", "stop")
        if config.get(f"payload_{name}", name) is not None
    }
    source, status = _states(config, _COVER_STATES, upper=False)
    prop = Property(name="open", type="bool", role=Role.POSITION)
    both_ways = "open" in payloads and "close" in payloads
    entity = on_off(
        config, prop, source, outlet if both_ways else None, payloads.get("open", ""), payloads.get("close", "")
    )
    if outlet:
        entity.actions += [
            _press(name, outlet, text) for name, text in payloads.items() if name == "stop" or not both_ways
        ]
    position = _percentage(
        config,
        Property(name="position", type="int", role=Role.POSITION, unit="%", min=0, max=100),
        ("position_topic", "position_template", "set_position_topic", "set_position_template"),
        "position",
    )
    entity.guarded = config.text("device_class") in ("garage", "gate", "door")
    if position and entity.aspects:
        _ends_by_command(position[0], entity.aspects[0])
        if entity.guarded:
            _position_from_state(position[0], entity.aspects[0])
    tilt = _percentage(
        config,
        Property(name="tilt", type="int", unit="%", min=0, max=100),
        ("tilt_status_topic", "tilt_status_template", "tilt_command_topic", "tilt_command_template"),
        "tilt_position",
    )
    for aspect in tilt:
        aspect.optimistic = config.flag("tilt_optimistic")
    entity.aspects += [*position, *tilt, *status]
    entity.kind = Kind.COVER
    return entity


def lock(config: Config) -> Entity:
    outlet = config.required_outlet("command_template")
    source, status = _states(config, _LOCK_STATES, upper=True)
    prop = Property(name="locked", type="bool", role=Role.LOCK)
    # The gateway keeps no codes, so a lock that asks for one can only be read.
    usable = None if config.text("code_format") else outlet
    entity = on_off(
        config, prop, source, usable, config.text("payload_lock", "LOCK"), config.text("payload_unlock", "UNLOCK")
    )
    if usable and (unlatch := config.text("payload_open")):
        entity.actions.append(_press("open", usable, unlatch))
    entity.aspects += status
    entity.kind, entity.guarded = Kind.LOCK, True
    return entity
