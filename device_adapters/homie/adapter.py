"""Finds Homie devices by their `$homie` or `$state` topic, and routes what is published under each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from device_adapters.capabilities import Description
from device_adapters.contract import Adapter, Call, CannotEncode, Encoded, Envelope, Write
from device_adapters.events import Event, Message, Presence, Removed, Subscribe, Unrecognised
from device_adapters.homie.device import Device
from device_adapters.homie.tree import ATTRIBUTE
from device_adapters.payloads import BadPayload, is_id, parse_text, shown

_TOPIC = re.compile(r"(([^/$][^/]*)/(5/)?([^/$][^/]*))/(.+)")
_VALUE = re.compile(r"([^/$]+/[^/$]+)(/\$target)?")
_VERSION = re.compile(rb"[34](\.\d+)*")
_STATES = ("init", "ready", "disconnected", "sleeping", "lost", "alert")
_MAX_UNDESCRIBED = 20_000


class HomieAdapter(Adapter):
    name = "homie"

    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        if options:
            raise ValueError(f"homie has no option {shown(next(iter(options)))}; it needs none")
        self._by_root: dict[str, Device] = {}
        self._described: dict[str, Device] = {}  # by id
        self._subscribed: set[str] = set()
        self._children: dict[str, set[str]] = {}

    def subscriptions(self) -> Sequence[str]:
        return ["+/+/$homie", "+/5/+/$state"]

    def decode(self, message: Message) -> Iterable[Event]:
        if not (found := _TOPIC.fullmatch(message.topic)):
            return ()
        root, domain, five, own_id, path = found.groups()
        if path == ("$state" if five else "$homie"):
            if not message.payload:
                return self._remove(root)
            announces = message.payload.decode(errors="replace") in _STATES if five else _VERSION.match(message.payload)
        else:
            announces = False
        if (device := self._by_root.get(root)) is None:
            is_plausible = message.payload and (announces or domain == "homie") and is_id(domain) and is_id(own_id)
            if not is_plausible or len(self._by_root) - len(self._described) >= _MAX_UNDESCRIBED:
                return ()
            device = self._by_root[root] = Device(root, 5 if five else 4)
        events = self._subscribe(root) if announces else []
        try:
            return events + self._read(device, path, message)
        except BadPayload as error:
            return [*events, Unrecognised(message.topic, str(error))]

    def _subscribe(self, root: str) -> list[Event]:
        if root in self._subscribed:
            return []
        self._subscribed.add(root)
        return [Subscribe(f"{root}/#")]

    def _read(self, device: Device, path: str, message: Message) -> list[Event]:
        if value := _VALUE.fullmatch(path):
            return (device.read_target if value[2] else device.read_value)(value[1], message)
        if path == "$state" and message.payload:
            if (state := parse_text(message.payload)) not in _STATES:
                raise BadPayload(f"the state is {shown(state)}, not one of {', '.join(_STATES)}")
            device.state = state
            family = [self._by_root[root] for root in self._children.get(device.root, ()) if root in self._by_root]
            events = self._describe(device) or self._presence(device)
            return events + [event for child in family for event in self._presence(child)]
        if device.version == 5 and path == "$description" and message.payload:
            device.read_description(message.payload)
            return self._describe(device)
        if device.version == 4 and ATTRIBUTE.fullmatch(path) and device.read_attribute(path, message.payload):
            return self._describe(device)
        return []

    def _describe(self, device: Device) -> list[Event]:
        # A starting device sends its attributes one by one; a migrated one leaves its old tree retained.
        rival = self._described.get(device.id, device)
        if device.version == 4 and (device.state == "init" or rival.version == 5):
            return []
        if not (events := device.describe()):
            return []
        if rival is not device:
            rival.model = None
        self._register(device)
        return events + self._presence(device)

    def _register(self, device: Device) -> None:
        self._described[device.id] = device
        if device.parent:
            self._children.setdefault(device.parent, set()).add(device.root)

    def _presence(self, device: Device) -> list[Event]:
        if device.model is None or device.state is None:
            return []
        parent = self._by_root.get(device.parent or "")
        # A command to a sleeper would be lost, but a sleeping sensor's readings stand.
        only_senses = not any(point.prop.writable for point in device.model.points.values())
        awake = device.state in ("ready", "alert") or (device.state == "sleeping" and only_senses)
        return [Presence(device.id, awake and not (parent and parent.state == "lost"))]

    def _remove(self, root: str) -> list[Event]:
        device = self._by_root.pop(root, None)
        if device is None or device.model is None:
            return []
        del self._described[device.id]
        return [Removed(device.id)]

    def restore(self, description: Description) -> Iterable[Event]:
        memo = description.memo
        device = self._by_root[memo["root"]] = Device(memo["root"], memo["version"])
        device.source = dict(memo["source"])
        device.describe()
        self._register(device)
        return self._subscribe(device.root)

    def forget(self, device: str) -> None:
        if known := self._described.pop(device, None):
            known.model = None

    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        if device not in self._described:
            raise CannotEncode(f"{device} has not described itself")
        return self._described[device].encode(request)
