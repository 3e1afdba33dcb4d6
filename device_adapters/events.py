"""What an adapter learns from a message."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from device_adapters.capabilities import Description


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False  # only ever true on the way in


@dataclass(slots=True)
class Described:
    """A device appeared or changed. It comes before any other event about that device."""

    description: Description


@dataclass(slots=True)
class Removed:
    device: str


@dataclass(slots=True)
class Reported:
    """Some of a device's state, by property name. It merges with what is known."""

    device: str
    values: dict[str, Any]
    fresh: bool = True  # false for retained or replayed state, which has no known age and proves nothing
    echo: bool = False  # a bridge may be repeating what it was asked to set, so a match only acknowledges


@dataclass(slots=True)
class Presence:
    device: str
    online: bool
    heartbeat: bool = False  # a periodic sign of life, whose absence means that the device has gone


@dataclass(slots=True)
class Answered:
    """A reply to the request whose `Encoded.token` equals `token`."""

    device: str
    token: str
    ok: bool
    detail: str = ""


@dataclass(slots=True)
class Happened:
    device: str
    event: str
    data: dict[str, Any]


@dataclass(slots=True)
class Unrecognised:
    topic: str
    reason: str


@dataclass(slots=True)
class Subscribe:
    """The adapter also wants the messages that match this filter."""

    filter: str


@dataclass(slots=True)
class Query:
    """A message to publish that changes nothing on the device."""

    message: Message


@dataclass(slots=True)
class TimeAsked:
    """A device wants the time: call `reply` with it, in Unix milliseconds, and publish the result."""

    reply: Callable[[int], Message]


@dataclass(slots=True)
class Spoke:
    """A device asks for something in words."""

    device: str
    text: str
    session: str | None
    request_id: str | None
    fingerprint: str  # the same for a repeated message
    dated: bool  # it has an id or a timestamp, so that an equal fingerprint is certainly a repeat


Event = (
    Described
    | Removed
    | Reported
    | Presence
    | Answered
    | Happened
    | Unrecognised
    | Subscribe
    | Query
    | TimeAsked
    | Spoke
)
