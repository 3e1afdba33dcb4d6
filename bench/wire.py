"""Just enough MQTT 5 on a raw socket that the devices cost next to nothing beside what is measured."""

import socket
from collections.abc import Iterator

HOST = "127.0.0.1"

_PUBLISH, _PUBACK, _SUBACK, _CONNACK = 0x30, 0x40, 0x90, 0x20


def _packet(header: int, body: bytes) -> bytes:
    size, head = len(body), [header]
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes((*head, size)) + body


def _field(text: bytes) -> bytes:
    return len(text).to_bytes(2) + text


def publish(topic: bytes, payload: bytes, *, retain: bool = False) -> bytes:
    """At QoS 0."""
    return _packet(_PUBLISH | retain, _field(topic) + b"\0" + payload)


def parse_command(body: bytes) -> tuple[bytes, bytes, bytes]:
    """The topic, payload and acknowledgement of a QoS 1 message with under 128 bytes of properties."""
    end = 2 + int.from_bytes(body[:2])
    return body[2:end], body[end + 3 + body[end + 2] :], bytes((_PUBACK, 2)) + body[end : end + 2]


class Connection:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection((HOST, port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._unread = b""
        # One socket stands for thousands of devices, so it takes the largest window that MQTT has.
        receive_maximum = b"\x03\x21\xff\xff"
        self._ask(_packet(0x10, _field(b"MQTT") + b"\x05\x02\0\0" + receive_maximum + _field(b"")), _CONNACK)

    def subscribe(self, topic: bytes) -> None:
        self._ask(_packet(0x82, b"\0\x01\0" + _field(topic) + b"\x01"), _SUBACK)

    def send_and_wait(self, packets: bytes) -> None:
        """Returns once the broker has handled them all."""
        self._ask(packets + _packet(0xC0, b""), 0xD0)

    def _ask(self, packets: bytes, answer: int) -> None:
        self.socket.sendall(packets)
        while answer not in [header for header, _ in self.read()]:
            pass

    def read(self) -> Iterator[tuple[int, bytes]]:
        """The header and body of each packet that one read completes."""
        received = self.socket.recv(16_384)
        if not received:
            raise ConnectionError("The broker closed the connection.")
        data, start = self._unread + received, 0
        while True:
            at, size, shift = start + 1, 0, 0
            while at < len(data) and data[at] > 127:
                size, shift, at = size | (data[at] & 127) << shift, shift + 7, at + 1
            if at >= len(data) or (end := at + 1 + (size | data[at] << shift)) > len(data):
                break
            yield data[start], data[at + 1 : end]
            start = end
        self._unread = data[start:]

    def close(self) -> None:
        self.socket.close()
