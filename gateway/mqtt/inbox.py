"""Splits incoming bytes into packets, and decodes the two kinds that come by the thousand."""

from collections.abc import Callable
from time import perf_counter

from gateway.mqtt.packets import PUBACK, PUBLISH, RETAIN_BIT, TYPE_BITS, read_length

_LARGEST_CONTROL_PACKET = 2**20


class Inbox:
    def __init__(
        self,
        version5: bool,
        max_payload_bytes: int,
        *,
        message: Callable[[str, bytes, bool], None],
        oversized: Callable[[str, int], None],
        acknowledged: Callable[[bytes, int], None],
        other: Callable[[bytes], None],
    ) -> None:
        self._version5 = version5
        self._max_payload = max_payload_bytes
        self._message = message
        self._oversized = oversized
        self._acknowledged = acknowledged
        self._other = other
        self._chunks: list[bytes] = []
        self._missing = 0  # bytes to wait for before it is worth joining the chunks
        self._to_skip = 0

    def add(self, data: bytes) -> None:
        if self._to_skip:
            skipped = min(self._to_skip, len(data))
            self._to_skip -= skipped
            data = data[skipped:]
        if data:
            self._chunks.append(data)
            self._missing -= len(data)

    def dispatch(self, seconds: float) -> bool:
        """Pass on whole packets for about that long, and say whether time ran out. Raises ValueError on rubbish."""
        if self._missing > 0:
            return False
        data = b"".join(self._chunks)
        size, position, missing, out_of_time = len(data), 0, 0, False
        deadline = perf_counter() + seconds
        version5, message, acknowledged = self._version5, self._message, self._acknowledged
        small = min(self._max_payload, _LARGEST_CONTROL_PACKET)
        while position + 1 < size and not out_of_time:
            first, length, start = data[position], data[position + 1], position + 2
            if length > 127:
                if start < size and data[start] < 128:
                    length, start = length - 128 + (data[start] << 7), start + 1
                else:
                    try:
                        length, start = read_length(data, position + 1)
                    except IndexError:
                        break
            end = start + length
            if length > small and self._skip_oversized(first, data, start, end):
                position = end
                continue
            if end > size:
                # A large packet is looked at again once its topic is here, in case it must be skipped.
                missing = end - size if length <= small or size > start + 2**16 + 2 else 1
                break
            if first == PUBACK and length >= 2:
                acknowledged(data[start : start + 2], data[start + 2] if length > 2 else 0)
            elif first | RETAIN_BIT == PUBLISH | RETAIN_BIT:
                try:
                    body = topic_end = start + 2 + (data[start] << 8 | data[start + 1])
                    if version5:
                        body = sum(read_length(data, body)) if data[body] else body + 1
                except IndexError:
                    body = end + 1
                if body > end:
                    raise ValueError("a message shorter than its own header")
                message(data[start + 2 : topic_end].decode("utf-8", "replace"), data[body:end], first != PUBLISH)
                out_of_time = perf_counter() > deadline
            else:
                self._other(data[position:end])
                out_of_time = perf_counter() > deadline
            position = end
        self._chunks = [data[position:]] if position < size else []
        self._missing = missing
        return out_of_time and position < size

    def _skip_oversized(self, first: int, data: bytes, start: int, end: int) -> bool:
        if first & TYPE_BITS != PUBLISH:
            if end - start > _LARGEST_CONTROL_PACKET:
                raise ValueError(f"a control packet of {end - start:,} bytes")
            return False
        topic_end = start + 2 + int.from_bytes(data[start : start + 2])
        # Properties count as payload, or they could fill the memory instead.
        payload_size = end - topic_end - self._version5
        if topic_end > len(data) or payload_size <= self._max_payload:
            return False
        self._to_skip = max(end - len(data), 0)
        self._oversized(data[start + 2 : topic_end].decode("utf-8", "replace"), payload_size)
        return True
