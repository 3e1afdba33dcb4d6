"""The interface of a device protocol. An adapter does no I/O and reads no clock."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from device_adapters.capabilities import Description
from device_adapters.events import Event, Message


@dataclass(slots=True)
class Write:
    """Set a property. The value is the device's own, already checked against its capabilities."""

    property: str
    value: Any


@dataclass(slots=True)
class Call:
    command: str
    parameters: dict[str, Any]


@dataclass(slots=True)
class Envelope:
    """What a protocol may carry beside the request. Times are Unix milliseconds."""

    request_id: str  # random hexadecimal; a resend keeps it
    task_id: str
    run_id: str
    sent_at: int
    expires_at: int


@dataclass(slots=True)
class Encoded:
    """The messages for a request, and how to recognise its proof. With no proof the outcome is `sent`."""

    messages: Sequence[Message]
    token: str | None = None  # an `Answered` with this token acknowledges or rejects the request
    expects: dict[str, Any] | None = None  # fresh state with all these values confirms it
    tolerance: float = 0.0  # how far a reported number may lie from the expected one


class CannotEncode(Exception):
    """The request cannot be put on the wire; the text says why."""


class Adapter(ABC):
    name: ClassVar[str]
    # A device that a native adapter also describes (by `Description.identities`) is left to that one.
    generic: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        """`options` is the adapter's table in the configuration; bad ones raise ValueError.

        `gateway_id` is unique to this gateway and safe as a topic level.
        """

    @abstractmethod
    def subscriptions(self) -> Sequence[str]:
        """The topic filters needed from the start."""

    @abstractmethod
    def decode(self, message: Message) -> Iterable[Event]:
        """Never raises: a message that makes no sense gives `Unrecognised`.

        For a large message, return a generator: it is drained in time slices, and before the next message.
        """

    @abstractmethod
    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        """May raise CannotEncode."""

    @abstractmethod
    def restore(self, description: Description) -> Iterable[Event]:
        """Take back a device from before a restart, so that its messages decode and its requests encode."""

    @abstractmethod
    def forget(self, device: str) -> None:
        """Drop a device that the user deleted or the registry refused; it may be described again later."""

    def start(self) -> Iterable[Event]:
        """Called once, after every stored device has been restored."""
        return ()

    def poll(self, device: str, property: str) -> Sequence[Message]:
        """Messages that ask for a fresh reading of a `pollable` property."""
        return ()
