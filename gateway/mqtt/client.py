"""paho's client without its socket: whole packets go in and come out. All use of paho's internals is here."""

from collections.abc import Callable
from itertools import cycle

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from gateway.mqtt.outbox import MOST_IN_FLIGHT


class _Pipe:
    """Stands where paho expects a socket."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write
        self.unread = memoryview(b"")

    def recv(self, buffer_size: int) -> bytes:
        if not self.unread:
            raise BlockingIOError
        data, self.unread = self.unread[:buffer_size], self.unread[buffer_size:]
        return bytes(data)

    def send(self, buffer: bytes | bytearray) -> int:
        self._write(bytes(buffer))
        return len(buffer)

    def fileno(self) -> int:
        return -1

    def setblocking(self, flag: bool) -> None:
        """A pipe never blocks."""

    def close(self) -> None:
        """The transport belongs to the connection."""


class PipedClient(Client):
    def __init__(self, client_id: str, version: MQTTProtocolVersion, write: Callable[[bytes], None]) -> None:
        super().__init__(CallbackAPIVersion.VERSION2, client_id, protocol=version, reconnect_on_failure=False)
        self._pipe = _Pipe(write)
        self._packet_ids = cycle(range(MOST_IN_FLIGHT + 1, MOST_IN_FLIGHT + 1000))

    def feed(self, packet: bytes) -> None:
        self._pipe.unread = memoryview(packet)
        self.loop_read()
        if self.want_write():
            self.loop_write()

    def _create_socket(self) -> _Pipe:
        return self._pipe

    def _mid_generate(self) -> int:
        # The lower ids are the outbox's, so that a subscription never shares one with a publish in flight.
        return next(self._packet_ids)
