"""One Homie device: its description, state and values."""

import re
from contextlib import suppress
from typing import Any

from device_adapters.capabilities import Description
from device_adapters.contract import Call, CannotEncode, Encoded, Write
from device_adapters.events import Answered, Described, Event, Happened, Message, Reported
from device_adapters.homie.model import Model, model_for
from device_adapters.homie.tree import document_from
from device_adapters.homie.wire import read_value, write_value
from device_adapters.payloads import MAX_TEXT_LENGTH, BadPayload, parse_object, parse_text, printable, shown

_MAX_DESCRIPTION_BYTES = 256 * 1024
_MAX_TOPICS = 4000
_MAC = re.compile(r"[0-9a-f]{12}")


class Device:
    def __init__(self, root: str, version: int) -> None:
        domain, *_, own_id = root.split("/")
        self.id = f"homie:{own_id}" if domain == "homie" else f"homie:{domain}:{own_id}"
        self.root, self.version = root, version
        self.state: str | None = None
        self.source: dict[str, Any] = {}  # version 5's description, or the earlier versions' attributes by path
        self.model: Model | None = None  # once described
        self._essence: object = None  # what the last description was made from
        self._values: dict[str, bytes] = {}  # kept, since a value may come before what explains it

    @property
    def parent(self) -> str | None:
        """The topic root of the device whose last will speaks for this one too."""
        root = self.source.get("root") if self.version == 5 else None
        return f"{self.root.rpartition('/')[0]}/{root}" if isinstance(root, str) else None

    def read_description(self, payload: bytes) -> None:
        document = parse_object(payload, max_bytes=_MAX_DESCRIPTION_BYTES)
        if not isinstance(nodes := document.get("nodes", {}), dict):
            raise BadPayload(f"nodes is {shown(nodes)}, not an object")
        self.source = {"name": document.get("name"), "root": document.get("root"), "nodes": nodes}

    def read_attribute(self, path: str, payload: bytes) -> bool:
        """Whether anything changed."""
        text = parse_text(payload, max_bytes=MAX_TEXT_LENGTH)
        if self.source.get(path, "") == text:
            return False
        if not text:
            del self.source[path]
        elif path in self.source or len(self.source) < _MAX_TOPICS:
            self.source[path] = text
        return True

    def describe(self) -> list[Event]:
        """Nothing while the description is incomplete or unchanged."""
        document = self.source if self.version == 5 else document_from(self.source)
        if not document:
            return []
        name = printable(str(document["name"] or self.root.rpartition("/")[2]))
        mac = str(document.get("mac")).replace(":", "").lower()
        identities = (f"mac:{mac}",) if _MAC.fullmatch(mac) else ()
        essence = (name, identities, self.parent, document["nodes"])
        if self.model and essence == self._essence:
            return []
        before, self.model, self._essence = self.model, model_for(document["nodes"], name), essence
        description = Description(
            id=self.id,
            name=name,
            capabilities=self.model.capabilities,
            identities=identities,
            memo={"root": self.root, "version": self.version, "source": dict(self.source)},
        )
        values = {}
        for path, payload in self._values.items():
            point = self.model.paths.get(path)
            if point and not point.momentary and (before is None or before.paths.get(path) != point):
                with suppress(BadPayload):
                    values[point.prop.name] = read_value(point, payload)
        values = {name: value for name, value in values.items() if value is not None}
        return [Described(description), *([Reported(self.id, values, fresh=False)] if values else [])]

    def read_value(self, path: str, message: Message) -> list[Event]:
        if not message.payload:
            self._values.pop(path, None)
            return []
        if len(message.payload) <= MAX_TEXT_LENGTH and (path in self._values or len(self._values) < _MAX_TOPICS):
            self._values[path] = message.payload
        if self.model is None or (point := self.model.paths.get(path)) is None:
            return []
        name = point.prop.name
        if (value := read_value(point, message.payload)) is None:
            raise BadPayload(f"{shown(message.payload)} is not a value of {name}, which is of type {point.prop.type}")
        if not point.momentary:
            return [Reported(self.id, {name: value}, fresh=not message.retained)]
        if point.prop.writable:
            return self.read_target(path, message)
        return [] if message.retained else [Happened(self.id, name, {"value": value})]

    def read_target(self, path: str, message: Message) -> list[Event]:
        """The device repeats a request word for word to say that it has accepted it."""
        if message.retained or self.model is None or path not in self.model.paths:
            return []
        return [Answered(self.id, _token(path, message.payload), ok=True)]

    def encode(self, request: Write | Call) -> Encoded:
        is_call = isinstance(request, Call)
        name = request.command if isinstance(request, Call) else request.property
        point = self.model.points.get(name) if self.model else None
        if point is None or not point.prop.writable or point.momentary != is_call:
            raise CannotEncode(f"{self.id} has no {'command' if is_call else 'settable property'} {name!r}")
        if isinstance(request, Call):
            value = request.parameters.get("value", point.prop.values[0] if point.prop.values else True)
        else:
            value = request.value
        payload = write_value(point, value, self.version)
        return Encoded(
            [Message(f"{self.root}/{point.path}/set", payload)],
            token=_token(point.path, payload) if self.version == 5 else None,
            expects=None if is_call else {name: read_value(point, payload)},
            tolerance=0.005 if point.prop.type == "float" else 0,  # firmware commonly prints two decimals
        )


def _token(path: str, payload: bytes) -> str:
    return f"{path}={payload.hex()}"
