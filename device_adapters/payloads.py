"""Everything that arrives from a broker is untrusted: parse it within limits, and check it before use."""

import math
import re
from typing import Any

import orjson

from device_adapters.capabilities import Property, Scalar

MAX_BYTES = 64 * 1024
MAX_DEPTH = 32
MAX_ID_LENGTH = 128
MAX_TOPIC_LENGTH = 1024
MAX_TEXT_LENGTH = 4096

_LARGEST_INTEGER = 2**63 - 1
_NUMBER = re.compile(r"[+-]?(\d{1,32}(\.\d{0,32})?|\.\d{1,32})([eE][+-]?\d{1,3})?", re.ASCII)
_COLOR = re.compile(r"#[0-9a-fA-F]{6}")
_TRUTHS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}


class BadPayload(ValueError):
    """The text is a clause that suits `Unrecognised.reason`."""


def _check_size(payload: bytes, max_bytes: int) -> None:
    if len(payload) > max_bytes:
        raise BadPayload(f"the payload has {len(payload):,} bytes; the limit is {max_bytes:,}")


def parse_text(payload: bytes, *, max_bytes: int = MAX_BYTES) -> str:
    _check_size(payload, max_bytes)
    try:
        return payload.decode()
    except UnicodeDecodeError:
        raise BadPayload("the payload is not UTF-8 text") from None


def parse_json(payload: bytes, *, max_bytes: int = MAX_BYTES, max_depth: int = MAX_DEPTH) -> Any:
    """Strict JSON, so NaN and Infinity are errors."""
    _check_size(payload, max_bytes)
    try:
        document = orjson.loads(payload)
    except orjson.JSONDecodeError as error:
        raise BadPayload(f"the payload is not JSON: {error}") from None
    # Counting brackets spares nearly every message the walk.
    if payload.count(b"{") + payload.count(b"[") > max_depth and _deeper_than(document, max_depth):
        raise BadPayload(f"the payload is nested more than {max_depth} levels deep")
    return document


def parse_object(payload: bytes, *, max_bytes: int = MAX_BYTES, max_depth: int = MAX_DEPTH) -> dict[str, Any]:
    document = parse_json(payload, max_bytes=max_bytes, max_depth=max_depth)
    if not isinstance(document, dict):
        raise BadPayload(f"the payload is {shown(document)}, not a JSON object")
    return document


def _deeper_than(document: Any, depth: int) -> bool:
    level = [document] if type(document) in (dict, list) else []
    for _ in range(depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def number(value: object) -> int | float | None:
    """A finite number, also one written as text. A bool is not a number."""
    if type(value) is str:
        if not _NUMBER.fullmatch(text := value.strip()):
            return None
        value = int(text) if text.lstrip("+-").isdigit() else float(text)
    if type(value) is float:
        return value if math.isfinite(value) else None
    if type(value) is int and abs(value) <= _LARGEST_INTEGER:
        return value
    return None


def reading(prop: Property, value: object) -> Any:
    """A reported value in the property's own type and spelling, or None if it is not a reading.

    The range is not checked, since real devices report outside the one they declare.
    """
    kind = prop.type
    if kind == "float":
        return number(value)
    if kind == "int":
        found = number(value)
        return int(found) if found is not None and found == int(found) and abs(found) <= _LARGEST_INTEGER else None
    if kind == "json":
        return None if isinstance(value, float) and not math.isfinite(value) else value
    if not isinstance(value, str | int | float) or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if kind == "bool":
        return _switch_state(prop, value)
    if kind == "color":
        return value.lower() if isinstance(value, str) and _COLOR.fullmatch(value) else None
    if prop.values:
        return _listed(prop.values, value)
    if isinstance(value, str):
        return value if len(value) <= MAX_TEXT_LENGTH else None
    return None if isinstance(value, bool) else str(value)


def _spelling(value: Scalar) -> str:
    found = number(value)
    if found is None:
        return str(value).strip().casefold()
    return str(int(found) if found == int(found) else found)


def _listed(choices: tuple[Scalar, ...], value: Scalar) -> Scalar | None:
    for choice in choices:
        if choice == value and type(choice) is type(value):
            return choice
    spelling = _spelling(value)
    alike = [choice for choice in choices if _spelling(choice) == spelling]
    return alike[0] if len(alike) == 1 else None


def _switch_state(prop: Property, value: Scalar) -> Scalar | None:
    if (state := _listed((prop.on, prop.off), value)) is not None:
        return state
    # With spellings of the device's own, `true` could mean either state.
    return _TRUTHS.get(_spelling(value)) if isinstance(prop.on, bool) and isinstance(prop.off, bool) else None


def is_topic(text: object) -> bool:
    """Safe to publish to and to subscribe to: printable, bounded and free of wildcards."""
    return (
        isinstance(text, str)
        and 0 < len(text) <= MAX_TOPIC_LENGTH
        and text.isprintable()
        and "+" not in text
        and "#" not in text
    )


def is_id(text: object) -> bool:
    """Safe as one topic level, in a log line and on a terminal."""
    return isinstance(text, str) and len(text) <= MAX_ID_LENGTH and is_topic(text) and "/" not in text


def printable(text: str, limit: int = 200) -> str:
    """A device's name or message as one bounded line, with spaces for control characters."""
    if len(text) > limit:
        text = text[: limit - 1] + "…"
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def shown(value: object) -> str:
    """Any value, short and escaped, for quoting in a reason."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    if value is None or isinstance(value, bool):
        return orjson.dumps(value).decode()
    return printable(repr(value[:80] if isinstance(value, str | bytes) else value), 60)
