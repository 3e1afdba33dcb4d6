"""What the link tells its owner. Every call is made on the event loop."""

from typing import Protocol

import structlog

from gateway.mqtt.clock import now

log = structlog.get_logger()


class Listener(Protocol):
    def link_up(self) -> None:
        """Connected and subscribed, and the retained messages have been passed on."""

    def link_down(self, reason: str) -> None:
        """Comes only after a `link_up`. Whatever was unacknowledged may or may not have reached the broker."""

    def received(self, topic: str, payload: bytes, retained: bool) -> None: ...

    def oversized(self, topic: str, size: int) -> None: ...

    def refused(self, ticket: object, reason: str) -> None:
        """The broker refused a publish that had a ticket, or it expired while held. No device got it."""

    def has_room(self) -> None:
        """`room` rose from 0."""


class GuardedListener:
    """Keeps a listener's exceptions away from the link."""

    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._quiet_until: dict[str, float] = {}

    def tell(self, event: str, *details: object) -> None:
        try:
            getattr(self._listener, event)(*details)
        except Exception:
            self._report(event)

    def received(self, topic: str, payload: bytes, retained: bool) -> None:
        # Spelled out because it runs for every message.
        try:
            self._listener.received(topic, payload, retained)
        except Exception:
            self._report("received")

    def _report(self, event: str) -> None:
        # One traceback a second: a fault that every message triggers must not flood the log.
        if now() >= self._quiet_until.get(event, 0):
            self._quiet_until[event] = now() + 1
            log.exception("broker.listener_failed", callback=event)
