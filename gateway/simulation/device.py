"""What the simulated devices of all protocols share. A device does no I/O: the fleet carries its messages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import orjson

from gateway.domain.errors import Refused, listed, quoted


class SimulatedDevice(ABC):
    def __init__(self, device_id: str, topics: Sequence[str], state: dict[str, Any]) -> None:
        self.id = device_id  # as the gateway knows it
        self.topics = topics  # the exact topics that it listens on
        self.state = state  # under the gateway's names for its properties
        self.outlet: Callable[[str, bytes], None] = lambda topic, payload: None

    @abstractmethod
    def announce(self) -> None:
        """Say all that a gateway needs in order to find the device."""

    @abstractmethod
    def receive(self, topic: str, payload: bytes) -> None:
        """May raise BadPayload, and the message is then ignored."""

    @abstractmethod
    def report(self) -> None:
        """Publish the state."""

    @abstractmethod
    def leave(self) -> None:
        """Say offline."""

    def tick(self, seconds: float) -> None:
        """That much time has passed."""
        self.report()

    def nudge(self, property: str, value: Any) -> None:
        """Change a value as the weather or a hand on the dial would, and report it."""
        if property not in self.state:
            raise Refused(f"{self.id} has no property {quoted(property)}. It has {listed(self.state)}.")
        self.state[property] = value
        self.report()

    def send(self, topic: str, payload: object) -> None:
        """Text goes as it is, and anything else as JSON."""
        self.outlet(topic, payload.encode() if isinstance(payload, str) else orjson.dumps(payload))
