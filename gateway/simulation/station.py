"""One connection to the broker, shared by a group of simulated devices."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from device_adapters.payloads import BadPayload
from gateway.mqtt.link import Link, LinkSettings
from gateway.simulation import nudges
from gateway.simulation.device import SimulatedDevice

_GATEWAY_STATUS_TOPIC = "gateway/status"


class Station:
    def __init__(
        self, settings: LinkSettings, devices: Sequence[SimulatedDevice], wants_to_announce: Callable[["Station"], None]
    ) -> None:
        self.link = Link(settings, self)
        self.devices = devices
        self.announced = asyncio.Event()
        self._wants_to_announce = wants_to_announce
        self._listeners = {topic: device for device in devices for topic in device.topics}
        self._by_id = {device.id: device for device in devices}
        for topic in (*self._listeners, _GATEWAY_STATUS_TOPIC, nudges.TOPIC):
            self.link.subscribe(topic)
        for device in devices:
            device.outlet = self._publish

    def _publish(self, topic: str, payload: bytes) -> None:
        # As with a real device, what is said during an outage is lost. QoS 1 makes the broker set the pace.
        with suppress(ConnectionError):
            self.link.publish(topic, payload)

    def link_up(self) -> None:
        self._wants_to_announce(self)

    def link_down(self, reason: str) -> None:
        self.announced.clear()

    def received(self, topic: str, payload: bytes, retained: bool) -> None:
        if retained:
            return
        if device := self._listeners.get(topic):
            with suppress(BadPayload):
                device.receive(topic, payload)
        elif topic == nudges.TOPIC:
            nudges.apply(payload, self._by_id)
        elif payload == b"online":
            # Nothing here is retained, so that no trace stays on the broker; a new gateway is told afresh.
            self._wants_to_announce(self)

    def oversized(self, topic: str, size: int) -> None:
        """No simulated device takes a large message."""

    def refused(self, ticket: object, reason: str) -> None:
        """Nothing is published with a ticket."""

    def has_room(self) -> None:
        """The link itself holds what exceeds its window."""
