"""Outgoing PUBLISH packets of one connection, within the broker's limits. Nothing is kept for a resend."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from paho.mqtt.properties import Properties

from gateway.mqtt import packets
from gateway.mqtt.clock import now

MOST_IN_FLIGHT = 500
_NARROW_WINDOW = 100

# A burst has few distinct lengths and expiries.
_fixed_header = lru_cache(1024)(packets.fixed_header)
_expiry_properties = lru_cache(1024)(packets.expiry_properties)


class _Held(NamedTuple):
    topic: str
    payload: bytes
    qos: int
    expires_at: float | None
    ticket: object


class Outbox:
    def __init__(self, version5: bool, write: Callable[[bytes], None], refused: Callable[[object, str], None]) -> None:
        self._version5 = version5
        self.largest_packet = packets.LARGEST_PACKET
        self._highest_qos = 1
        self._write = write
        self._refused = refused
        # The window is the stock of packet ids: one is reused only after its acknowledgement.
        self.free_ids: deque[bytes] = deque()
        self._tickets: dict[bytes, object] = {}
        self._held: deque[_Held] = deque()
        self._was_full = False

    def open(self, offer: Properties | None) -> None:
        """Take on the limits in the broker's CONNACK."""
        self.largest_packet = min(getattr(offer, "MaximumPacketSize", self.largest_packet), self.largest_packet)
        self._highest_qos = min(getattr(offer, "MaximumQoS", 1), 1)
        window = min(getattr(offer, "ReceiveMaximum", MOST_IN_FLIGHT), MOST_IN_FLIGHT)
        self.free_ids = deque(number.to_bytes(2) for number in range(1, window + 1))

    @property
    def settled(self) -> bool:
        return not self._tickets and not self._held

    @property
    def needs_prompt_acks(self) -> bool:
        """Through a narrow window, any delay in reading acknowledgements slows the sending."""
        return bool(self._tickets) and len(self._tickets) + len(self.free_ids) < _NARROW_WINDOW

    def reopened(self) -> bool:
        """True once each time that a full window has room again."""
        if not (self._was_full and self.free_ids):
            return False
        self._was_full = False
        return True

    def publish(self, topic: str, payload: bytes, qos: int, expiry_seconds: int | None, ticket: object) -> None:
        if qos not in (0, 1):
            raise ValueError(f"QoS {qos} is not offered. Use 0 or 1.")
        qos &= self._highest_qos
        name = packets.topic_field(topic)
        properties = packets.NO_PROPERTIES if expiry_seconds is None else _expiry_properties(expiry_seconds)
        if not self._version5:
            properties = b""
        length = len(name) + 2 * qos + len(properties) + len(payload)
        header = _fixed_header(packets.PUBLISH | qos << 1, length)
        if len(header) + length > self.largest_packet:
            raise ValueError(
                f"A message of {len(header) + length:,} bytes is over the broker's maximum of "
                f"{self.largest_packet:,}. Send less, or raise the broker's limit."
            )
        if not self.free_ids and (qos or self._held):
            expires_at = None if expiry_seconds is None else now() + expiry_seconds
            self._held.append(_Held(topic, payload, qos, expires_at, ticket))
            return
        packet_id = b""
        if qos:
            packet_id = self.free_ids.popleft()
            self._tickets[packet_id] = ticket
        self._write(b"".join((header, name, packet_id, properties, payload)))

    def acknowledge(self, packet_id: bytes, code: int) -> None:
        try:
            ticket = self._tickets.pop(packet_id)
        except KeyError:
            return
        if not self.free_ids:
            self._was_full = True
        self.free_ids.append(packet_id)
        if self._held:
            self._release()
        if code >= packets.FIRST_FAILURE_CODE and ticket is not None:
            self._refused(ticket, packets.refusal_name(code))

    def _release(self) -> None:
        expired = []
        while self._held and self.free_ids:
            topic, payload, qos, expires_at, ticket = self._held.popleft()
            seconds_left = None if expires_at is None else ceil(expires_at - now())
            if seconds_left is None or seconds_left > 0:
                self.publish(topic, payload, qos, seconds_left, ticket)
            elif ticket is not None:
                expired.append(ticket)
        # Told last, so that what the listener publishes in return cannot overtake held messages.
        for ticket in expired:
            self._refused(ticket, "Expired before the broker had room for it")
