"""The little of MQTT's wire format that the fast path needs."""

import re
from contextlib import suppress

from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.reasoncodes import ReasonCode

from gateway.domain.errors import quoted

CONNECT = 0x10
CONNACK = 0x20
PUBLISH = 0x30
PUBACK = 0x40
DISCONNECT = 0xE0
TYPE_BITS = 0xF0
RETAIN_BIT = 0x01
FIRST_FAILURE_CODE = 0x80
LARGEST_PACKET = 2**28 - 1
NO_PROPERTIES = b"\x00"

_LONGEST_TOPIC = 65535
# Mosquitto hangs up on a deeper topic, and brokers may do so for any of these characters.
_MOST_LEVELS = 200
_NONCHARACTERS = "".join(chr(plane << 16 | last) for plane in range(17) for last in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef{_NONCHARACTERS}]")


def topic_field(topic: str) -> bytes:
    """The topic as it stands in a PUBLISH packet."""
    if "+" in topic or "#" in topic:
        raise ValueError(f"The topic {quoted(topic)} has a wildcard. Leave out + and #.")
    encoded = _encoded(topic)
    return len(encoded).to_bytes(2) + encoded


def check_filter(topic_filter: str) -> None:
    _encoded(topic_filter)
    if "#" in topic_filter[:-1] or any(
        len(level) > 1 and ("+" in level or "#" in level) for level in topic_filter.split("/")
    ):
        raise ValueError(f"In the filter {quoted(topic_filter)}, + and # must fill a level, and # must come last.")


def _encoded(topic: str) -> bytes:
    if not topic.isprintable() and _FORBIDDEN.search(topic):
        raise ValueError(f"The topic {quoted(topic)} has a control character or invalid Unicode. Leave it out.")
    encoded = topic.encode()
    size = len(encoded)
    if not size or (size >= _MOST_LEVELS and (size > _LONGEST_TOPIC or topic.count("/") >= _MOST_LEVELS)):
        raise ValueError(
            f"The topic {quoted(topic)} must have 1 to {_LONGEST_TOPIC:,} bytes and at most {_MOST_LEVELS} levels."
        )
    return encoded


def expiry_properties(seconds: int) -> bytes:
    if not 0 < seconds < 2**32:
        raise ValueError(f"An expiry of {seconds} s is out of range. Use 1 to {2**32 - 1:,}.")
    return b"\x05\x02" + seconds.to_bytes(4)


def fixed_header(first_byte: int, length: int) -> bytes:
    header = [first_byte]
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    header.append(length)
    return bytes(header)


def read_length(data: bytes, start: int) -> tuple[int, int]:
    """A variable-length integer and the position after it. Raises IndexError if it is not all there."""
    value = 0
    for count in range(4):
        byte = data[start + count]
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, start + count + 1
    raise ValueError("a length of more than four bytes")


def refusal_name(code: int) -> str:
    # Mosquitto also answers with "Packet too large", which the standard keeps for DISCONNECT.
    for packet_type in (PacketTypes.PUBACK, PacketTypes.DISCONNECT):
        with suppress(KeyError, ValueError):
            return str(ReasonCode(packet_type, identifier=code))
    return f"Reason code {code:#x}"
