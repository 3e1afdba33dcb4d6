"""An entity as a member of a device: its names, its standing and the roles that it could have."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import Any

from device_adapters.capabilities import Command, Kind, Property, Role
from device_adapters.homeassistant.components import BUILDERS
from device_adapters.homeassistant.configs import Config
from device_adapters.homeassistant.entities import Availability, Entity
from device_adapters.homeassistant.identity import Owner, digest
from device_adapters.homeassistant.models import shared_property
from device_adapters.homeassistant.templates import Template
from device_adapters.payloads import BadPayload, printable
from device_adapters.roles import infer_role, is_guarded

# Names that say no more than the component does, and so mark the device's main entity.
_GENERIC = {
    "climate": r"climate|thermostat|hvac|ac|air_conditioner",
    "light": r"light|lamp|bulb",
    "fan": r"fan",
    "cover": r"cover|blinds?|shutter|curtain|(garage_)?door|gate",
    "lock": r"lock",
    "switch": r"switch|relay|power|outlet|plug|socket|state",
    "notify": r"notify|notifications?",
}
# The main entity's names. No other may take one, or a name's meaning would depend on the order of arrival.
_RESERVED = re.compile(
    r"power|mode|preset|(target|current)_(temperature|humidity)(_low|_high)?|(fan|swing|swing_horizontal)_mode|action"
    r"|brightness|color(_temperature)?|effect|speed|direction|oscillation|position|tilt|open|close|status|locked"
    r"|notify|stop|toggle"
)
# Words of a switch or light that serves the device and is not what the device is for.
_AUXILIARY = re.compile(
    r"(^|_)(child|key(pad)?|indicator|status|backlight|display|buzzer|beeper|beep|mute|restart|reboot|reset|shutdown"
    r"|join|pairing|calibrat\w+|detection|mode|enabled?|auto)(_|$)"
)
_CHILD_LOCK = re.compile(r"(^|_)child_?lock$")
WHOLE_DEVICES = (Kind.THERMOSTAT, Kind.COVER, Kind.LOCK)
_ROLES_BY_NAME = {
    "sensor": (Role.TEMPERATURE, Role.HUMIDITY, Role.BATTERY),
    "binary_sensor": (Role.OCCUPANCY,),
    "switch": (Role.ECO,),
    "select": (Role.MODE, Role.PRESET, Role.SPEED),
    "number": (Role.TARGET_TEMPERATURE, Role.BRIGHTNESS, Role.SPEED),
}
_NOT_THE_ROOM = re.compile(r"(^|_)(cpu|chip|core|mcu|internal|device|dew|dewpoint|target|setpoint|offset|min|max)(_|$)")


Name = tuple[str, str]  # property, command or event, and the name


class Standing(IntEnum):
    UNNAMED = 0  # Home Assistant's own mark of the main entity
    GENERIC = 1
    NAMED = 2
    MINOR = 3  # configuration, diagnostics and the like


@lru_cache(maxsize=4096)
def slug(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")[:60]


@lru_cache(maxsize=4096)
def _role(prop: Property, component: str, name: str) -> Role | None:
    """The role that a one-value entity could have: what its name says, or else its class."""
    named = infer_role(replace(prop, name=name))
    if named in _ROLES_BY_NAME.get(component, ()):
        return named
    if prop.role is Role.TEMPERATURE and _NOT_THE_ROOM.search(name):
        return None
    return None if prop.role is Role.POWER and _AUXILIARY.search(name) else prop.role


@lru_cache(maxsize=4096)
def names_a_barrier(name: str) -> bool:
    return is_guarded([Property(name="power", type="bool", role=Role.POWER, writable=True)], name)


@dataclass(slots=True, eq=False)
class Member:
    topic: str  # of the config
    component: str
    object_id: str
    owner: Owner
    key: tuple[str, str]  # a config with the same key on the same device replaces this one
    entity: Entity
    availability: Availability | None
    templates: list[Template]
    config: dict[str, Any]
    label: str
    standing: Standing
    is_battery: bool
    stem: str = ""
    wanted: tuple[Name, ...] = ()  # its names under the best stem
    record: dict[str, Any] = field(default_factory=dict)
    # Each property without a role and, if it could have one, with it.
    properties: list[tuple[Property, Property | None]] = field(default_factory=list)
    commands: dict[str, Command] = field(default_factory=dict)

    def stems(self) -> Iterator[str]:
        """What its names may begin with, best first."""
        named, own = slug(self.label), slug(self.object_id)
        is_main = self.component != "notify" and self.standing <= Standing.GENERIC
        if is_main:
            yield ""
        yield from filter(None, (named, own))
        yield f"{named or own}_{self.component}"
        yield f"{self.component}_{digest(self.topic + self.object_id)}"

    def take_stem(self, stem: str) -> None:
        self.stem = stem
        entity = self.entity
        for aspect in entity.aspects:
            aspect.name = self._name(aspect.base.name)
        for action in entity.actions:
            action.name = self._name(action.base)
        for signal in entity.signals:
            signal.name = self._name(signal.base)
        self.properties = [self._variants(aspect.base, aspect.name) for aspect in entity.aspects]
        self.commands = {
            a.name: Command(name=a.name, label=self.label, parameters=a.parameters) for a in entity.actions
        }
        self.record = {
            "topic": self.topic,
            "component": self.component,
            "object_id": self.object_id,
            "owner": [list(part) if isinstance(part, tuple) else part for part in self.owner],
            "stem": stem,
            "config": self.config,
        }

    def _name(self, base: str) -> str:
        if not self.stem:
            return base or "power"
        if base and base != "power":
            return f"{self.stem}_{base}"
        # A property is also found by a name that equals a role, which a relay's own temperature must not be.
        is_misleading = self.stem == Role.TEMPERATURE and (
            self.standing is Standing.MINOR or self.component != "sensor"
        )
        return f"{self.stem}_{self.component}" if is_misleading or _RESERVED.fullmatch(self.stem) else self.stem

    def _variants(self, base: Property, name: str) -> tuple[Property, Property | None]:
        role = base.role if base.name else _role(base, self.component, slug(self.label))
        label = "" if base.name else self.label
        has_role = role and self.standing is not Standing.MINOR
        return shared_property(base, name, label, None), shared_property(base, name, label, role) if has_role else None

    def names(self) -> list[Name]:
        entity = self.entity
        return [
            *(("property", aspect.name) for aspect in entity.aspects),
            *(("command", action.name) for action in entity.actions),
            *(("event", signal.name) for signal in entity.signals),
        ]


def _label(config: Config, component: str, device_name: str) -> str:
    if component == "device_automation":
        return printable(f"{config.text('subtype')} {config.text('type')}".strip(), 80)
    label = printable(config.text("name"), 80).strip()
    # Older firmware repeats the device's name before each entity's.
    if device_name and f"{label} ".casefold().startswith(f"{device_name} ".casefold()):
        label = label[len(device_name) :].strip(" -_:")
    return label or ("" if component in _GENERIC else printable(config.text("device_class"), 80))


def _standing(config: Config, component: str, label: str, device_name: str) -> Standing:
    name = slug(label)
    if config.text("entity_category") in ("config", "diagnostic") or not config.flag("enabled_by_default", True):
        return Standing.MINOR
    if (component == "light" and _AUXILIARY.search(name)) or (component == "lock" and _CHILD_LOCK.search(name)):
        return Standing.MINOR
    if component not in _GENERIC:
        return Standing.NAMED
    if not label:
        return Standing.UNNAMED
    repeats_device = name and f"{slug(device_name)}_".startswith(f"{name}_")
    return Standing.GENERIC if repeats_device or re.fullmatch(_GENERIC[component], name) else Standing.NAMED


def build_member(topic: str, component: str, object_id: str, owner: Owner, values: dict[str, Any]) -> Member:
    """May raise BadPayload or BadTemplate."""
    config = Config(values)
    if config.text("encoding").lower() not in ("", "utf-8", "utf8", "ascii"):
        raise BadPayload("only the encoding utf-8 is supported")
    entity = BUILDERS[component](config)
    if not (entity.aspects or entity.actions or entity.signals):
        raise BadPayload("it has nothing that the gateway can read or set")
    entity.command_topics = tuple(set(config.command_topics))
    # By default this bridge publishes a requested value as the state, without asking the device.
    entity.echo = owner.keys[0].startswith("zigbee2mqtt")
    label = _label(config, component, owner.name)
    standing = _standing(config, component, label, owner.name)
    if entity.kind is Kind.LOCK and _CHILD_LOCK.search(slug(label)):
        entity.guarded = False
    may_open = component in ("switch", "button") or (component == "cover" and not config.text("device_class"))
    if may_open and standing is not Standing.MINOR and not _AUXILIARY.search(slug(label)):
        entity.guarded = names_a_barrier(label)
    member = Member(
        topic=topic,
        component=component,
        object_id=object_id,
        owner=owner,
        key=(component, config.text("unique_id") or f"{topic} {object_id}"),
        entity=entity,
        availability=config.availability(),
        templates=config.templates,
        label=label,
        standing=standing,
        is_battery=component == "sensor" and config.text("device_class") == "battery",
        config=config.used,
    )
    member.take_stem(next(member.stems()))
    # No lamp beside a thermostat, door or lock may be called `power`, or "turn it off" would find it by that name.
    withheld = [("property", "power")] if entity.kind in WHOLE_DEVICES and standing is not Standing.MINOR else []
    member.wanted = tuple({*member.names(), *withheld})
    return member
