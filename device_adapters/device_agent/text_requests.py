"""What a device says in words on its `in` topic."""

from hashlib import sha256
from typing import Any

from device_adapters.events import Event, Message, Spoke
from device_adapters.payloads import MAX_ID_LENGTH, BadPayload, parse_object, shown

_MAX_BYTES = 16_384


def _optional_id(document: dict[str, Any], name: str) -> str | None:
    value = document.get(name)
    if value is None or value == "":
        return None
    if type(value) not in (str, int) or len(str(value)) > MAX_ID_LENGTH:
        raise BadPayload(f"{name!r} is {shown(value)}; use text of up to {MAX_ID_LENGTH} characters")
    return str(value)


def read_text_request(device: str, message: Message) -> list[Event]:
    if message.retained:
        raise BadPayload("a retained text request is never acted on; publish it without the retain flag")
    document = parse_object(message.payload, max_bytes=_MAX_BYTES)
    if type(text := document.get("prompt")) is not str:
        raise BadPayload(f"'prompt' is {shown(text)}; it must be the request, as text")
    session, request_id = _optional_id(document, "sessionId"), _optional_id(document, "requestId")
    # A retry keeps its request id, but may have a new timestamp.
    identity = ascii((session, text, request_id or document.get("ts")))
    dated = bool(request_id or document.get("ts"))
    return [Spoke(device, text, session, request_id, sha256(identity.encode()).hexdigest()[:32], dated)]
