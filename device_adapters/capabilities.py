"""What a device can do, in its own names and values, with roles that say what each property means."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

ValueType = Literal["bool", "int", "float", "string", "enum", "color", "json"]
Scalar = bool | int | float | str


class Role(StrEnum):
    TEMPERATURE = "temperature"
    TARGET_TEMPERATURE = "target_temperature"
    HUMIDITY = "humidity"
    MODE = "mode"
    PRESET = "preset"
    ECO = "eco"
    POWER = "power"
    BRIGHTNESS = "brightness"
    COLOR = "color"
    COLOR_TEMPERATURE = "color_temperature"
    SPEED = "speed"
    POSITION = "position"  # 100% or `on` is open
    LOCK = "lock"  # `on` is locked
    OPEN = "open"  # a window or door contact; `on` is open
    OCCUPANCY = "occupancy"
    BATTERY = "battery"


class Kind(StrEnum):
    THERMOSTAT = "thermostat"
    LIGHT = "light"
    SWITCH = "switch"
    FAN = "fan"
    COVER = "cover"
    LOCK = "lock"
    SENSOR = "sensor"
    OTHER = "other"


@dataclass(frozen=True, slots=True, kw_only=True)
class Property:
    """A value of a device, or a parameter of a command. A `color` is written and reported as `#rrggbb`."""

    name: str
    type: ValueType
    role: Role | None = None
    label: str = ""
    unit: str | None = None  # "°C", "°F", "%", "K", "mired" and so on
    min: float | None = None
    max: float | None = None
    step: float | None = None
    values: tuple[Scalar, ...] = ()  # the choices of an enum, or of a number that has a fixed few
    only_reported: tuple[Scalar, ...] = ()  # further choices that cannot be set, such as "jammed"
    on: Scalar = True  # how a bool spells its two states
    off: Scalar = False
    inverted: bool = False  # `min` is 100% and `max` is 0%
    writable: bool = False
    readable: bool = True
    pollable: bool = False
    expires_after: float | None = None  # seconds after which the device says that a reading no longer holds
    required: bool = True  # for a command's parameter


@dataclass(frozen=True, slots=True, kw_only=True)
class Command:
    name: str
    label: str = ""
    parameters: dict[str, Property] = field(default_factory=dict)
    sets: tuple[str, ...] = ()  # the properties that it is known to change


@dataclass(frozen=True, slots=True, kw_only=True)
class Programme:
    """The device follows a schedule of its own while `property` has one of `values`."""

    property: str
    values: tuple[Scalar, ...]


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Capabilities:
    """Compared by identity, so that work can be cached per model: share one instance among like devices."""

    kind: Kind = Kind.OTHER
    model: str = ""
    properties: dict[str, Property] = field(default_factory=dict)
    commands: dict[str, Command] = field(default_factory=dict)  # reminders use `notify`, with the parameter `text`
    events: tuple[str, ...] = ()
    guarded: bool = False  # a lock, garage door or gate: never part of "all", and not opened late
    battery: bool = False
    programmes: tuple[Programme, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Description:
    """One device as its adapter knows it."""

    id: str
    name: str
    capabilities: Capabilities
    mesh: str | None = None  # devices that share a radio bridge name it here, and are paced together
    identities: tuple[str, ...] = ()  # such as "mac:aabbccddeeff" or "ieee:0x00124b00", alike across protocols
    memo: Any = None  # JSON that the gateway stores and hands back to `Adapter.restore`
