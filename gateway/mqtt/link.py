"""The gateway's one link to the broker: it keeps itself connected and subscribed, and never sends anything twice."""

import asyncio
from collections import deque
from contextlib import suppress

import structlog

from gateway.domain.errors import quoted
from gateway.mqtt.clock import now
from gateway.mqtt.connection import Closed, Connection
from gateway.mqtt.dialer import Dialer
from gateway.mqtt.listener import GuardedListener, Listener
from gateway.mqtt.packets import check_filter
from gateway.mqtt.settings import LinkSettings

__all__ = ["Link", "LinkSettings", "Listener"]

log = structlog.get_logger()

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 2.0
_STEADY_SECONDS = 5
_SUBSCRIBE_SECONDS = 60
_GOODBYE_SECONDS = 2
_FILTERS_PER_PACKET = 200


class Link:
    def __init__(self, settings: LinkSettings, listener: Listener) -> None:
        self._listener = GuardedListener(listener)
        self._dialer = Dialer(settings, self._listener)
        self.address = self._dialer.endpoint.address
        self.protocol: str | None = None
        self.last_error: str | None = None
        self._filters: dict[str, None] = {}
        self._to_subscribe: deque[str] = deque()
        self._live: Connection | None = None

    @property
    def connected(self) -> bool:
        return self._live is not None and self._live.alive()

    @property
    def room(self) -> int:
        """How many QoS 1 publishes can leave now."""
        live = self._live
        return len(live.outbox.free_ids) if live is not None and live.alive() else 0

    def subscribe(self, topic_filter: str) -> None:
        """Subscribe at QoS 0, now and after every reconnection. Raises ValueError for a malformed filter."""
        if topic_filter in self._filters:
            return
        check_filter(topic_filter)
        self._filters[topic_filter] = None
        self._to_subscribe.append(topic_filter)
        if self._live is not None:
            self._live.wake()

    def publish(
        self, topic: str, payload: bytes, *, qos: int = 1, expiry_seconds: int | None = None, ticket: object = None
    ) -> None:
        """Send once, never retained. What exceeds `room` is held in order, and dropped if the link goes down."""
        live = self._live
        if live is None or not live.alive():
            raise ConnectionError(f"The broker at {self.address} is not connected.")
        live.outbox.publish(topic, payload, qos, expiry_seconds, ticket)

    async def run(self) -> None:
        """Stay connected until cancelled."""
        delay = _FIRST_RETRY_SECONDS
        while True:
            began = now()
            try:
                await self._serve(await self._dialer.dial())
            except Closed as why:
                if str(why) != self.last_error:
                    log.warning("broker.unreachable", broker=self.address, reason=str(why))
                self.last_error = str(why)
            # A connection that is dropped at once, as when two clients share an id, backs off like a failed one.
            steady = now() - began > _STEADY_SECONDS
            delay = _FIRST_RETRY_SECONDS if steady else min(delay * 2, _LONGEST_RETRY_SECONDS)
            await asyncio.sleep(delay)

    async def _serve(self, connection: Connection) -> None:
        stopped = Closed("the gateway is stopping")
        try:
            self._to_subscribe = deque(self._filters)
            refusal = await self._subscribe_waiting(connection)
            self._go_up(connection, refusal)
            while True:
                while not self._to_subscribe:
                    await connection.change()
                self.last_error = await self._subscribe_waiting(connection) or self.last_error
        except TimeoutError:
            connection.close(Closed(f"the broker did not answer a subscription within {_SUBSCRIBE_SECONDS} s"))
            await connection.change()
        except Closed as why:
            if self._live is not None:
                self.last_error = str(why)
                log.warning("broker.disconnected", broker=self.address, reason=str(why))
            raise
        except asyncio.CancelledError:
            await self._leave(connection, stopped)
            raise
        finally:
            connection.close(stopped)
            self._go_down(connection.closed or stopped)

    async def _leave(self, connection: Connection, why: Closed) -> None:
        was_up, self._live = self._live is not None, None
        try:
            with suppress(Closed, TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    await connection.leave()
        finally:
            self.protocol = None
            if was_up:
                self._listener.tell("link_down", str(why))

    def _go_up(self, connection: Connection, refusal: str | None) -> None:
        self._live = connection
        self.protocol = "5" if connection.version5 else "3.1.1"
        self.last_error = refusal
        log.info("broker.connected", broker=self.address, protocol=self.protocol)
        connection.announce(b"online")
        self._listener.tell("link_up")
        if self.room:
            self._listener.tell("has_room")

    def _go_down(self, why: Closed) -> None:
        if self._live is not None:
            self._live = self.protocol = None
            self._listener.tell("link_down", str(why))

    async def _subscribe_waiting(self, connection: Connection) -> str | None:
        """Subscribe to all that waits, take in the retained messages, and describe any refusal."""
        refused: list[tuple[str, str]] = []
        # Retained messages can lead the listener to subscribe to more.
        while self._to_subscribe:
            batch = self._next_batch(connection.outbox.largest_packet)
            async with asyncio.timeout(_SUBSCRIBE_SECONDS):
                codes = await connection.subscribe(batch)
                refused += [(name, str(code)) for name, code in zip(batch, codes, strict=False) if code.is_failure]
                if not self._to_subscribe:
                    await connection.catch_up()
        if not refused:
            return None
        name, reason = refused[0]
        log.error("broker.subscription_refused", broker=self.address, filter=name, reason=reason, count=len(refused))
        others = f" and {len(refused) - 1:,} more" if len(refused) > 1 else ""
        return f"the broker refused the subscription to {quoted(name)}{others} ({reason}); check its access rules"

    def _next_batch(self, largest_packet: int) -> list[str]:
        batch: list[str] = []
        size = 8  # fixed header, packet id and an empty list of properties
        while self._to_subscribe and len(batch) < _FILTERS_PER_PACKET:
            size += len(self._to_subscribe[0].encode()) + 3
            if batch and size > largest_packet:
                break
            batch.append(self._to_subscribe.popleft())
        return batch
