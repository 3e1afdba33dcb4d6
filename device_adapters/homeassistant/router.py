"""Carries messages to the entities that read them and requests to those that write. Shared by two adapters."""

from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from paho.mqtt.matcher import MQTTMatcher

from device_adapters.contract import Call, CannotEncode, Encoded, Write
from device_adapters.events import Event, Happened, Message, Presence, Reported, Subscribe, Unrecognised
from device_adapters.homeassistant.entities import SILENT, Aspect, Availability, Entity, Probe
from device_adapters.homeassistant.templates import BadTemplate, Payload
from device_adapters.payloads import BadPayload, is_topic, parse_text, reading, shown

MAX_REMEMBERED_BYTES = 16 * 1024 * 1024
_BYTES_PER_ENTRY = 200
_MAX_FILTER_LEVELS = 32
_WORK_PER_SLICE = 10_000  # sandbox steps; a few milliseconds
_WORK_PER_READ = 10


def is_filter(text: str) -> bool:
    """A topic, or a filter that has a fixed level and so does not ask for the whole broker."""
    if is_topic(text):
        return True
    levels = text.removesuffix("/#").split("/")
    fixed = "/".join(level for level in levels if level != "+")
    return len(levels) <= _MAX_FILTER_LEVELS and bool(fixed.strip("/")) and is_topic(fixed)


def _pause(topic: str, payload: Payload) -> list[Event]:
    """The gateway turns to other work only between events, so long work gives it one that changes nothing."""
    payload.work += _WORK_PER_READ
    if payload.work < _WORK_PER_SLICE:
        return []
    payload.work = 0
    return [Subscribe(topic)]


@dataclass(slots=True, eq=False)
class _Device:
    id: str
    entities: dict[Entity, None] = field(default_factory=dict)
    availability: frozenset[Availability] = frozenset()
    heard: dict[Probe, bool] = field(default_factory=dict)

    def probes(self) -> set[Probe]:
        return {probe for availability in self.availability for probe in availability.probes}


@dataclass(slots=True)
class _Route:
    filter: str
    readers: dict[_Device, dict[Entity, None]] = field(default_factory=dict)
    watchers: dict[_Device, None] = field(default_factory=dict)


class Router:
    def __init__(self) -> None:
        self._devices: dict[str, _Device] = {}
        self._routes: dict[str, _Route] = {}
        self._wildcards: Any = MQTTMatcher()  # type: ignore[no-untyped-call]
        self._command_topics: Counter[str] = Counter()
        # The broker sends a retained message once, so an entity that joins a topic later needs it from here.
        self._latest: OrderedDict[str, str] = OrderedDict()
        self._remembered_bytes = 0

    def attach(self, device_id: str, entity: Entity) -> list[Event]:
        device = self._device(device_id)
        device.entities[entity] = None
        self._command_topics.update(entity.command_topics)
        events: list[Event] = []
        for topic in sorted(entity.state_topics()):
            self._route(topic, events).readers.setdefault(device, {})[entity] = None
        return events

    def detach(self, device_id: str, entity: Entity) -> None:
        device = self._devices[device_id]
        del device.entities[entity]
        for topic in entity.command_topics:
            self._command_topics[topic] -= 1
            if not self._command_topics[topic]:
                del self._command_topics[topic]
        for topic in entity.state_topics():
            route = self._routes[topic]
            del route.readers[device][entity]
            if not route.readers[device]:
                del route.readers[device]
            self._prune(route)

    def replay(self, device_id: str, entities: Iterable[Entity]) -> Iterator[Event]:
        """What the topics of newly attached entities said last."""
        for entity in entities:
            for topic in sorted(topic for topic in entity.state_topics() if topic in self._latest):
                yield from self._read(device_id, [entity], topic, Payload(self._latest[topic]), fresh=False)

    def watch(self, device_id: str, availability: frozenset[Availability]) -> list[Event]:
        """From now on the device is online if any of these says so."""
        device = self._device(device_id)
        if availability == device.availability:
            return []
        was_offline = self._is_online(device) is False
        before = {probe.topic for probe in device.probes()}
        device.availability = availability
        probes = device.probes()
        device.heard = {probe: online for probe, online in device.heard.items() if probe in probes}
        events: list[Event] = []
        for topic in sorted({probe.topic for probe in probes}):
            self._route(topic, events).watchers[device] = None
            before.discard(topic)
        for probe in probes - device.heard.keys():
            if probe.topic in self._latest:
                events += self._hear(device, probe, Payload(self._latest[probe.topic]))
        for topic in before:
            del self._routes[topic].watchers[device]
            self._prune(self._routes[topic])
        if (online := self._is_online(device)) is not None or was_offline:
            events.append(Presence(device_id, online is not False))
        return events

    def drop(self, device_id: str) -> None:
        if device := self._devices.get(device_id):
            for entity in list(device.entities):
                self.detach(device_id, entity)
            self.watch(device_id, frozenset())
            del self._devices[device_id]

    def _device(self, device_id: str) -> _Device:
        return self._devices.get(device_id) or self._devices.setdefault(device_id, _Device(device_id))

    def _route(self, topic: str, events: list[Event]) -> _Route:
        if (route := self._routes.get(topic)) is None:
            route = self._routes[topic] = _Route(topic)
            if not is_topic(topic):
                self._wildcards[topic] = route
            events.append(Subscribe(topic))
        return route

    def _prune(self, route: _Route) -> None:
        if not route.readers and not route.watchers:
            del self._routes[route.filter]
            if not is_topic(route.filter):
                del self._wildcards[route.filter]

    def _remember(self, topic: str, text: str) -> None:
        if (old := self._latest.pop(topic, None)) is not None:
            self._remembered_bytes -= len(topic) + len(old) + _BYTES_PER_ENTRY
        self._latest[topic] = text
        self._remembered_bytes += len(topic) + len(text) + _BYTES_PER_ENTRY
        while self._remembered_bytes > MAX_REMEMBERED_BYTES:
            topic, old = self._latest.popitem(last=False)
            self._remembered_bytes -= len(topic) + len(old) + _BYTES_PER_ENTRY

    def decode(self, message: Message) -> Iterator[Event]:
        exact = self._routes.get(message.topic) if is_topic(message.topic) else None
        routes = [*([exact] if exact else ()), *self._wildcards.iter_match(message.topic)]
        if not routes and message.topic not in self._latest:
            return
        try:
            payload = Payload(parse_text(message.payload))
        except BadPayload as error:
            yield Unrecognised(message.topic, str(error))
            return
        for topic in [route.filter for route in routes] or [message.topic]:
            self._remember(topic, payload.text)
        # What arrives on a command topic may be a command, ours or another's, that no device has seen.
        fresh = not message.retained and message.topic not in self._command_topics
        for route in routes:
            for device in list(route.watchers):
                yield from self._presence(device, route.filter, payload)
            for device, entities in list(route.readers.items()):
                yield from self._read(device.id, list(entities), route.filter, payload, fresh=fresh)

    def _presence(self, device: _Device, topic: str, payload: Payload) -> Iterator[Event]:
        for probe in device.probes():
            if probe.topic == topic:
                yield from self._hear(device, probe, payload)
                yield from _pause(topic, payload)
        if (online := self._is_online(device)) is not None:
            yield Presence(device.id, online)

    @staticmethod
    def _hear(device: _Device, probe: Probe, payload: Payload) -> list[Event]:
        try:
            text = probe.reader.read(payload)
        except BadTemplate as error:
            return [Unrecognised(probe.topic, f"the availability of {device.id} cannot be read: {error}")]
        if text in (probe.online, probe.offline):
            device.heard.pop(probe, None)
            device.heard[probe] = text == probe.online
        return []

    @staticmethod
    def _is_online(device: _Device) -> bool | None:
        verdicts = {availability.verdict(device.heard) for availability in device.availability}
        return True if True in verdicts else False if False in verdicts else None

    @staticmethod
    def _read(device: str, entities: list[Entity], topic: str, payload: Payload, *, fresh: bool) -> Iterator[Event]:
        values: dict[str, Any] = {}
        echo = any(entity.echo for entity in entities)
        for entity in entities:
            if entity.fault:
                continue
            try:
                for aspect in entity.aspects:
                    for source in (aspect.implied_by, aspect.source):
                        if source and source.topic == topic:
                            if (value := source.value(payload)) is not SILENT:
                                values[aspect.name] = value
                            yield from _pause(topic, payload)
                for signal in entity.signals:
                    if fresh and signal.source.topic == topic:
                        if isinstance(data := signal.source.value(payload), dict):
                            yield Happened(device, signal.name, data)
                        yield from _pause(topic, payload)
            except BadTemplate as error:
                entity.fault = str(error)
                yield Unrecognised(topic, f"an entity of {device} is disabled: {error}")
        if values:
            yield Reported(device, values, fresh=fresh, echo=echo)

    def encode(self, device_id: str, request: Write | Call) -> Encoded:
        if (device := self._devices.get(device_id)) is None:
            raise CannotEncode(f"{shown(device_id)} is not a known device")
        try:
            return self._write(device, request) if isinstance(request, Write) else self._call(device, request)
        except BadTemplate as error:
            raise CannotEncode(f"the entity is disabled: {error}") from None

    def _write(self, device: _Device, request: Write) -> Encoded:
        for entity in device.entities:
            for aspect in entity.aspects:
                if aspect.name == request.property and aspect.write:
                    entity.raise_fault()
                    if (value := reading(aspect.base, request.value)) is None:
                        raise CannotEncode(f"{aspect.name} cannot be {shown(request.value)}")
                    expects = self._expected(aspect, value)
                    tolerance = aspect.tolerance if expects and aspect.name in expects else 0
                    return Encoded(aspect.write(value), expects=expects, tolerance=tolerance)
        raise CannotEncode(f"the device has no property {shown(request.property)} to set")

    @staticmethod
    def _call(device: _Device, request: Call) -> Encoded:
        for entity in device.entities:
            for action in entity.actions:
                if action.name == request.command:
                    entity.raise_fault()
                    if missing := action.parameters.keys() - request.parameters.keys():
                        raise CannotEncode(f"{action.name} needs a value for {min(missing)}")
                    return Encoded(action.send(request.parameters))
        raise CannotEncode(f"the device has no command {shown(request.command)}")

    def _expected(self, written: Aspect, value: Any) -> dict[str, Any] | None:
        readings = list(written.proof(value) if written.proof else [(written, value)])
        provable = all(
            aspect.source and aspect.source.topic not in self._command_topics and not aspect.optimistic
            for aspect, _ in readings
        )
        return {aspect.name: wanted for aspect, wanted in readings} if readings and provable else None
