"""One connection to the broker. Nothing in it outlives the socket, so nothing can be sent again on the next.

paho does the handshake, subscriptions and keepalive. PUBLISH and PUBACK go round it, through the inbox and outbox.
"""

import asyncio
import socket
import struct
import sys
from contextlib import suppress
from functools import partial
from typing import Any, cast

from paho.mqtt.client import DisconnectFlags, MQTTMessage
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from gateway.mqtt.client import PipedClient
from gateway.mqtt.clock import now
from gateway.mqtt.inbox import Inbox
from gateway.mqtt.listener import GuardedListener
from gateway.mqtt.outbox import Outbox
from gateway.mqtt.packets import CONNACK
from gateway.mqtt.settings import Endpoint, LinkSettings

_SLICE_SECONDS = 0.005
_GATHER_SECONDS = 0.001
_LARGE_READ = 2**16
_NO_LINGER = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
_QUICK_ACK: int | None = getattr(socket, "TCP_QUICKACK", None)
_NEVER_SUBSCRIBED = "gateway/barrier"


class Closed(ConnectionError):
    """The connection has ended; the text says why."""


class HungUp(Closed):
    """The broker closed the connection and gave no reason."""


class VersionRefused(Closed):
    pass


class Connection(asyncio.Protocol):
    _transport: asyncio.Transport
    _socket: socket.socket

    def __init__(self, settings: LinkSettings, endpoint: Endpoint, version5: bool, listener: GuardedListener) -> None:
        self.version5 = version5
        self.closed: Closed | None = None
        # Past this instant the process was frozen for so long that the broker may have given up on it.
        self.trusted_until = float("inf")
        self._settings = settings
        self._endpoint = endpoint
        self._listener = listener
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._accepted = self._heard = self._paused = self._flush_due = self._leaving = False
        self._answers: dict[int, list[ReasonCode]] = {}
        self._unsent: list[bytes] = []
        self._last_write = now()
        self._last_read = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._client = self._new_client()
        self.outbox = Outbox(version5, self._write, partial(listener.tell, "refused"))
        self._inbox = Inbox(
            version5,
            settings.max_payload_bytes,
            message=listener.received,
            oversized=partial(listener.tell, "oversized"),
            acknowledged=self.outbox.acknowledge,
            other=self._client.feed,
        )

    async def accepted(self) -> None:
        while not self._accepted:
            await self.change()

    async def subscribe(self, filters: list[str]) -> list[ReasonCode]:
        return await self._answer(self._client.subscribe([(name, 0) for name in filters])[1])

    async def catch_up(self) -> None:
        """Return once the broker has sent what earlier requests called for, retained messages above all."""
        # Not a ping: some brokers answer those out of turn.
        await self._answer(self._client.unsubscribe(_NEVER_SUBSCRIBED)[1])

    def announce(self, status: bytes) -> None:
        if self._settings.status_topic is not None:
            self._client.publish(self._settings.status_topic, status, retain=True)

    async def leave(self) -> None:
        """Finish publishing and say goodbye. Ends by raising Closed, when the broker has read it all and hung up."""
        self._leaving = True
        while not self.outbox.settled:
            await self.change()
        self.announce(b"offline")
        await self.catch_up()
        self._client.on_disconnect = None
        self._client.disconnect()
        while True:
            await self.change()

    async def change(self) -> None:
        """Wait for an answer from the broker or a call to `wake`."""
        if not self.closed:
            self._changed.clear()
            await self._changed.wait()
        if self.closed:
            raise self.closed

    def wake(self) -> None:
        self._changed.set()

    def close(self, why: Closed) -> None:
        if self.closed:
            return
        self.closed = why
        self.trusted_until = 0
        self.wake()
        if self._timer is not None:
            self._timer.cancel()
            self._transport.abort()

    def alive(self) -> bool:
        if now() < self.trusted_until:
            return True
        self.close(Closed("the gateway was frozen or suspended for longer than the keepalive allows"))
        return False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._socket = transport.get_extra_info("socket")
        # Or the kernel would deliver buffered commands when the network came back, long after the close or a crash.
        self._set_option(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
        self._client.connect(self._endpoint.host, self._endpoint.port, self._settings.keepalive_seconds)
        self._schedule_tick()

    def eof_received(self) -> None:
        self.connection_lost(None)

    def connection_lost(self, exc: Exception | None) -> None:
        cause = f" ({exc})" if exc else ""
        advice = "" if self._heard else "; check the port, and whether it needs mqtts:// or a client certificate"
        self.close(HungUp(f"the broker closed the connection{cause}{advice}"))

    def data_received(self, data: bytes) -> None:
        if not self._heard and data[0] != CONNACK:
            self.close(Closed("the answer is not MQTT; check the port, and whether it needs mqtts://"))
        self._heard = True
        self._inbox.add(data)
        if self._paused:
            return
        previous_read, self._last_read = self._last_read, now()
        # After a large read uvloop would read again without looking at its timers.
        if self._dispatch() or len(data) >= _LARGE_READ:
            self._pause(0)
        elif self._last_read - previous_read < 2 * _GATHER_SECONDS and not self.outbox.needs_prompt_acks:
            # In a burst, waking for each packet costs five times as much as letting a few dozen gather.
            self._pause(_GATHER_SECONDS)

    def _pause(self, seconds: float) -> None:
        if not self.closed:
            self._paused = True
            self._transport.pause_reading()
            self._loop.call_later(seconds, self._resume)

    def _resume(self) -> None:
        if self._dispatch():
            self._loop.call_soon(self._resume)
        elif not self.closed:
            self._paused = False
            self._transport.resume_reading()

    def _dispatch(self) -> bool:
        """Work through one slice of the input, answer it with one write, and say whether more is waiting."""
        if not self.alive():
            return False
        self._flush_due = True
        try:
            more = self._inbox.dispatch(_SLICE_SECONDS)
        except ValueError as error:
            self.close(Closed(f"the broker sent {error}"))
            return False
        if self._leaving:
            self.wake()
        elif self.outbox.reopened() and not self.closed:
            self._listener.tell("has_room")
        if not self._unsent and _QUICK_ACK is not None:
            # A broker with Nagle's algorithm on holds its next packets until TCP acknowledges these, 40 ms from now.
            self._set_option(socket.IPPROTO_TCP, _QUICK_ACK, 1)
        self._flush()
        return more

    def _write(self, packet: bytes) -> None:
        self._unsent.append(packet)
        if not self._flush_due:
            self._flush_due = True
            self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_due = False
        if self._unsent and self.alive() and not self._transport.is_closing():
            self._transport.write(b"".join(self._unsent))
            self._last_write = now()
        self._unsent.clear()

    def _tick(self) -> None:
        if self.alive():
            self._client.loop_misc()
            self._flush()
        if not self.closed:
            self._schedule_tick()

    def _schedule_tick(self) -> None:
        keepalive = self._client.keepalive  # the broker may have chosen another; 0 is none
        if keepalive:
            self.trusted_until = min(now() + keepalive, self._last_write + 1.5 * keepalive)
        else:
            self.trusted_until = now() + self._settings.keepalive_seconds
        self._timer = self._loop.call_later(min(1, (keepalive or 1) / 8), self._tick)

    def _set_option(self, level: int, option: int, value: int | bytes) -> None:
        with suppress(OSError, ValueError):  # the socket may be closed already
            self._socket.setsockopt(level, option, value)

    async def _answer(self, packet_id: int | None) -> list[ReasonCode]:
        while packet_id not in self._answers:
            await self.change()
        return self._answers.pop(packet_id)

    def _new_client(self) -> PipedClient:
        version = MQTTProtocolVersion.MQTTv5 if self.version5 else MQTTProtocolVersion.MQTTv311
        client = PipedClient(self._settings.client_id, version, self._write)
        client.username_pw_set(self._endpoint.username, self._endpoint.password)
        if self._settings.status_topic is not None:
            client.will_set(self._settings.status_topic, b"offline", retain=True)
        client.on_connect = self._on_connect
        client.on_subscribe = client.on_unsubscribe = self._on_answer
        client.on_message = self._on_message
        client.on_disconnect = self._on_disconnect
        return client

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, code: ReasonCode, offer: Properties | None) -> None:
        if code == "Unsupported protocol version":
            self.close(VersionRefused(f"the broker does not speak MQTT {'5' if self.version5 else '3.1.1'}"))
        elif code.is_failure:
            about_login = str(code) in ("Not authorized", "Bad user name or password")
            advice = "; check the user name and password" if about_login else ""
            self.close(Closed(f"the broker refused the connection ({code}){advice}"))
        else:
            self.outbox.open(offer)
            self._accepted = True
            self.wake()

    def _on_answer(self, _client: Any, _data: Any, packet_id: int, codes: list[ReasonCode], _properties: Any) -> None:
        self._answers[packet_id] = codes
        self.wake()

    def _on_message(self, _client: Any, _data: Any, message: MQTTMessage) -> None:
        # Some brokers deliver above the QoS subscribed to; paho acknowledges those.
        self._listener.received(message.topic, bytes(message.payload), message.retain)

    def _on_disconnect(self, _client: Any, _data: Any, flags: DisconnectFlags, code: ReasonCode, _more: Any) -> None:
        if flags.is_disconnect_packet_from_server:
            self.close(Closed(f"the broker ended the connection ({code})"))
        elif code == "Keep alive timeout":
            self.close(Closed(f"the broker went silent for the keepalive of {self._client.keepalive} s"))
        else:
            self.close(Closed("the broker's answer does not fit the MQTT version in use"))
