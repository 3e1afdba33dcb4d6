"""Homie's payloads: read leniently, written strictly."""

import colorsys
from decimal import Decimal
from typing import Any, NamedTuple

from device_adapters.capabilities import Property
from device_adapters.payloads import number, parse_json, parse_text, reading


class Point(NamedTuple):
    """A Homie property and where it lives."""

    prop: Property
    path: str  # node/property
    color_space: str = ""  # "rgb" or "hsv"
    momentary: bool = False  # not retained: a command or an event, rather than state


def read_value(point: Point, payload: bytes) -> Any:
    """None if the payload is no value of this property."""
    if point.prop.type == "json":
        return reading(point.prop, parse_json(payload))
    text = parse_text(payload)
    if point.prop.type == "color":
        return _read_color(text, point.color_space)
    return reading(point.prop, "" if text == "\0" else text)


def _read_color(text: str, space: str) -> str | None:
    parts = text.split(",")
    if len(parts) == 4:
        space = parts.pop(0)
    found = [part for part in map(number, parts) if part is not None and part >= 0]
    if len(found) != 3 or len(parts) != 3:
        return None
    if space == "hsv" and max(found[1:]) <= 100:
        found = [255 * part for part in colorsys.hsv_to_rgb(found[0] % 360 / 360, found[1] / 100, found[2] / 100)]
    elif space != "rgb" or max(found) > 255:
        return None
    return "#" + bytes(map(round, found)).hex()


def write_value(point: Point, value: Any, version: int) -> bytes:
    kind = point.prop.type
    if kind == "bool":
        return b"true" if value else b"false"
    if kind in ("int", "float"):
        return format(Decimal(str(value)).normalize(), "f").encode()
    if kind == "color":
        parts = list(bytes.fromhex(value[1:]))
        if point.color_space == "hsv":
            hsv = colorsys.rgb_to_hsv(*(part / 255 for part in parts))
            parts = [round(part * scale) for part, scale in zip(hsv, (360, 100, 100), strict=True)]
        return ",".join(map(str, [point.color_space, *parts] if version == 5 else parts)).encode()
    return str(value).encode() or (b"\0" if version == 5 else b"")
