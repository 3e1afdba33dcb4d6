"""amqtt behind a front door that makes up for what it gets wrong.

Left alone it hangs on an MQTT 5 CONNECT, lets a client with a wrong password evict the one whose id it names, keeps
silent and replaced clients for ever (so their wills come late or never), drops messages sent just before a
disconnection, and sends each new client the retained messages that others subscribed to.
"""

# mypy: disable-error-code="import-untyped"

import asyncio
import hmac
import io
import logging
from contextlib import suppress
from typing import Any

import structlog
from amqtt.adapters import BufferReader, ReaderAdapter, StreamWriterAdapter
from amqtt.broker import Broker
from amqtt.errors import AMQTTError, CodecError, MQTTError, NoDataError
from amqtt.mqtt.connack import NOT_AUTHORIZED, UNACCEPTABLE_PROTOCOL_VERSION, ConnackPacket
from amqtt.mqtt.connect import ConnectPacket

from gateway.mqtt.packets import CONNECT, DISCONNECT, read_length

log = structlog.get_logger()

_LISTENER = "default"
_CONNECT_SECONDS = 10
_LARGEST_CONNECT = 2**18
_LARGEST_PACKET = 2**25
_MOST_UNREAD_BYTES = _LARGEST_PACKET
_SETTLE_SECONDS = 5
_MOST_QUEUED = 100
_VERSION_3_1_1 = b"\x00\x04MQTT\x04"
_BAD_CLIENT = (OSError, EOFError, ValueError, AMQTTError, CodecError, MQTTError, NoDataError)


async def _read_packet(stream: asyncio.StreamReader, largest: int) -> bytes:
    header = await stream.readexactly(2)
    while header[-1] > 127 and len(header) < 5:
        header += await stream.readexactly(1)
    length, _ = read_length(header, 1)
    if length > largest:
        raise ValueError(f"a packet of {length:,} bytes")
    return header + await stream.readexactly(length)


class _Router(Broker):  # type: ignore[misc]
    async def _authenticate(self, session: Any, _: Any) -> bool:
        return True  # the front door has done it

    async def _publish_retained_messages_for_subscription(self, subscription: tuple[str, int], session: Any) -> None:
        if any(subscriber is session for subscriber, _ in self.subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    async def _retain_broadcast_message(self, *_: Any) -> None:
        """Keep nothing for an absent client: with no expiry in MQTT 3.1.1, it would get commands of runs long over."""

    async def _client_message_loop(self, client_session: Any, handler: Any) -> None:
        handler.reader.unrouted = client_session.delivered_message_queue
        await super()._client_message_loop(client_session, handler)
        # After a forbidden topic amqtt stops serving the client but leaves it connected.
        if client_session.transitions.is_connected():
            await handler.stop()
            client_session.transitions.disconnect()


class _ClientReader(ReaderAdapter):  # type: ignore[misc]
    """Hands amqtt whole packets, no faster than it routes them, and ends when the keepalive runs out."""

    def __init__(self, stream: asyncio.StreamReader, connect: bytes, keepalive: int) -> None:
        self.unrouted: asyncio.Queue[object] = asyncio.Queue()
        self._stream = stream
        self._packet = io.BytesIO(connect)
        self._patience = keepalive * 1.5 or None
        self._next: asyncio.Task[bytes] | None = None

    async def read(self, n: int = -1) -> bytes:
        data = self._packet.read(n)
        if data or n == 0:
            return data
        # amqtt cancels a read that is slow to come, which must not lose half a packet or restart the keepalive.
        self._next = self._next or asyncio.create_task(self._next_packet())
        packet = await asyncio.shield(self._next)
        self._next = None
        self._packet = io.BytesIO(packet)
        return self._packet.read(n)

    def feed_eof(self) -> None:
        self._stream.feed_eof()

    async def _next_packet(self) -> bytes:
        try:
            async with asyncio.timeout(self._patience):
                packet = await _read_packet(self._stream, _LARGEST_PACKET)
        except _BAD_CLIENT:
            packet = b""
        last = not packet or packet[0] == DISCONNECT
        if last or self.unrouted.qsize() > _MOST_QUEUED:
            with suppress(TimeoutError):
                async with asyncio.timeout(_SETTLE_SECONDS):
                    await asyncio.sleep(0.001)
                    while not self.unrouted.empty():
                        await asyncio.sleep(0.001)
        return packet


class _ClientWriter(StreamWriterAdapter):  # type: ignore[misc]
    async def drain(self) -> None:
        # amqtt would keep a waiting task for every message to a client that has stopped reading.
        if self._writer.transport.get_write_buffer_size() > _MOST_UNREAD_BYTES:
            self._writer.transport.abort()

    def write(self, data: bytes) -> None:
        if not self._writer.is_closing():
            self._writer.write(data)

    async def close(self) -> None:
        if self._writer.transport.get_write_buffer_size():
            self._writer.transport.abort()
        self._writer.close()


class Server:
    _door: asyncio.Server

    def __init__(self, login: tuple[str, str] | None) -> None:
        for name in ("amqtt", "transitions"):
            # They report ordinary events as warnings, and whole sessions, passwords included, when debugging.
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._login = login
        self._router = _Router({"listeners": {_LISTENER: {"type": "external"}}, "plugins": {}})
        self._visits: dict[asyncio.Task[None], asyncio.StreamWriter] = {}
        self._by_client_id: dict[str, asyncio.Task[None]] = {}

    async def listen(self, host: str, port: int) -> int:
        self._door = await asyncio.start_server(self._arrive, host, port, start_serving=False)
        await self._router.start()
        await self._door.start_serving()
        return int(self._door.sockets[0].getsockname()[1])

    async def close(self) -> None:
        self._door.close()
        await self._end(list(self._visits))
        await self._router.shutdown()

    async def _end(self, visits: list[asyncio.Task[None]]) -> None:
        for visit in visits:
            self._visits[visit].transport.abort()
        if visits:
            _, stuck = await asyncio.wait(visits, timeout=_SETTLE_SECONDS)
            for visit in stuck:
                visit.cancel()

    def _arrive(self, stream: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visit = asyncio.create_task(self._visit(stream, writer))
        self._visits[visit] = writer

    async def _visit(self, stream: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        visit, client_id = asyncio.current_task(), ""
        assert visit is not None
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                packet = await _read_packet(stream, _LARGEST_CONNECT)
            connect = await self._admit(packet, writer)
            if connect is None:
                return
            client_id = connect.client_id
            while client_id in self._by_client_id:
                await self._end([self._by_client_id[client_id]])
            self._by_client_id[client_id] = visit
            reader = _ClientReader(stream, packet, connect.keep_alive)
            await self._router.external_connected(reader, _ClientWriter(writer), _LISTENER)
        except _BAD_CLIENT as error:
            log.debug("broker.client_dropped", cause=type(error).__name__)
        finally:
            writer.close()
            del self._visits[visit]
            if self._by_client_id.get(client_id) is visit:
                del self._by_client_id[client_id]

    async def _admit(self, packet: bytes, writer: asyncio.StreamWriter) -> ConnectPacket | None:
        if packet[0] != CONNECT:
            return None
        if packet.startswith(_VERSION_3_1_1, read_length(packet, 1)[1]):
            connect = await ConnectPacket.from_stream(BufferReader(packet))
            if self._lets_in(connect.username or "", connect.password or ""):
                return connect
            refusal = NOT_AUTHORIZED
        else:
            refusal = UNACCEPTABLE_PROTOCOL_VERSION
        writer.write(ConnackPacket.build(0, refusal).to_bytes())
        return None

    def _lets_in(self, *given: str) -> bool:
        if self._login is None:
            return True
        matches = [hmac.compare_digest(a.encode(), b.encode()) for a, b in zip(given, self._login, strict=True)]
        return all(matches)
