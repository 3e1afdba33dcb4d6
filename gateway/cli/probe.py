"""A short visit to the broker, beside any gateway and without one. It asks and listens, and changes no device."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import structlog

from device_adapters.capabilities import Description
from device_adapters.contract import Adapter
from device_adapters.events import Described, Event, Message, Query, Subscribe, Unrecognised
from gateway.app import link_settings
from gateway.clock import SystemClock
from gateway.devices.adapters import load_adapters
from gateway.devices.inbox import Inbox
from gateway.devices.registry import Registry
from gateway.domain.errors import Refused, Unavailable
from gateway.mqtt.link import Link
from gateway.settings import Settings

CONNECT_SECONDS = 15

_MAX_STRAYS = 200


def silence_logs() -> None:
    """The commands say what went wrong in their own words."""
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())


class Probe:
    def __init__(self, settings: Settings, url: str, on_message: Callable[[Message], None] = lambda _: None) -> None:
        # An id of its own and no status topic, or it would displace a running gateway.
        self.id = f"gateway-probe-{os.urandom(4).hex()}"
        self.link = Link(replace(link_settings(settings, url, self.id), status_topic=None), self)
        self.on_message = on_message
        self.refusal: str | None = None  # of something that it published

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Raises Unavailable, with the broker's reason, after one attempt."""
        job = asyncio.create_task(self.link.run())
        try:
            await until(lambda: self.link.connected or self.link.last_error, CONNECT_SECONDS)
            if not self.link.connected:
                reason = self.link.last_error or f"it did not answer within {CONNECT_SECONDS} s"
                raise Unavailable(f"Cannot use the broker at {self.link.address}: {reason.rstrip('.')}.")
            yield
        finally:
            job.cancel()
            await asyncio.wait([job])

    def publish(self, message: Message) -> None:
        try:
            self.link.publish(message.topic, message.payload, expiry_seconds=30, ticket=message.topic)
        except ConnectionError as problem:
            raise Unavailable(str(problem)) from None

    def received(self, topic: str, payload: bytes, retained: bool) -> None:
        self.on_message(Message(topic, payload, retained))

    def refused(self, ticket: object, reason: str) -> None:
        self.refusal = f"the broker refused a message to {ticket} ({reason})"

    def link_up(self) -> None:
        """`connected` waits for this."""

    def link_down(self, reason: str) -> None:
        """The link keeps the reason."""

    def oversized(self, topic: str, size: int) -> None:
        """A gateway would leave it out too."""

    def has_room(self) -> None:
        """The link itself holds what exceeds its window."""


async def until(condition: Callable[[], object], seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.01)
    return bool(condition())


class Survey:
    """The devices that a gateway with these settings would find."""

    def __init__(self, settings: Settings, url: str) -> None:
        self._probe = Probe(settings, url)
        self._adapters = load_adapters(settings.adapters, self._probe.id)
        self._limit = settings.max_devices
        self._registry = Registry({name for name, adapter in self._adapters.items() if adapter.generic})
        self._inbox = Inbox(SystemClock(), self._handle)
        self._probe.on_message = lambda message: self._inbox.receive(*message)
        self._queries: list[Message] = []
        self.strays: dict[str, str] = {}  # why a message was left out, by topic
        self.warning: str | None = None

    async def listen(self, seconds: float) -> list[tuple[str, Description]]:
        """Each device with its protocol."""
        for adapter in self._adapters.values():
            self._inbox.take(adapter, map(Subscribe, adapter.subscriptions()))
            self._inbox.take(adapter, adapter.start())
        async with self._probe.connected():
            await until(self._ask, seconds)
            self.warning = self._probe.link.last_error or self._probe.refusal
        return [(device.adapter, device.description) for device in self._registry]

    def _ask(self) -> None:
        while self._queries and self._probe.link.room:
            self._probe.publish(self._queries.pop(0))

    def _handle(self, adapter: Adapter, event: Event) -> None:
        if isinstance(event, Described):
            with suppress(Refused):
                self._registry.put(adapter.name, event.description, self._limit)
        elif isinstance(event, Subscribe):
            self._inbox.filters.add(event.filter, adapter)
            self._probe.link.subscribe(event.filter)
        elif isinstance(event, Query):
            self._queries.append(event.message)
        elif isinstance(event, Unrecognised) and len(self.strays) < _MAX_STRAYS:
            self.strays[event.topic] = event.reason
