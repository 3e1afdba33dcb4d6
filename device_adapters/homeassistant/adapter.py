"""Follows the configs under the discovery prefix, and keeps a device for each group of entities."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

from device_adapters.capabilities import Description
from device_adapters.contract import Adapter, Call, Encoded, Envelope, Write
from device_adapters.events import Described, Event, Message, Query, Removed, Subscribe, Unrecognised
from device_adapters.homeassistant.components import BUILDERS
from device_adapters.homeassistant.configs import components, expand
from device_adapters.homeassistant.devices import Device
from device_adapters.homeassistant.identity import Owner, local_id, owner_of
from device_adapters.homeassistant.members import Member, build_member
from device_adapters.homeassistant.models import Models, is_unchanged
from device_adapters.homeassistant.options import Table, Topic, checked
from device_adapters.homeassistant.router import Router
from device_adapters.homeassistant.templates import BadTemplate
from device_adapters.payloads import MAX_BYTES, BadPayload, is_topic, parse_object, printable, shown

MAX_ENTITIES = 50_000
MAX_ENTITIES_PER_DEVICE = 1000
MAX_DEVICE_CONFIG_BYTES = 512 * 1024
_MAX_KEYS_PER_DEVICE = 64
_MAX_UNSUPPORTED = 64
# Parsing a template takes ten times as long as the rest of a config, so a flood of them is checked at first use.
_EARLY_CHECKS = 2000


class Options(Table):
    prefix: Topic = "homeassistant"
    temperature_unit: Literal["C", "F"] | None = None
    announce: bool = False


class HomeAssistantAdapter(Adapter):
    name = "homeassistant"
    generic = True

    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        self._options = checked(Options, options)
        self._prefix = self._options.prefix.removesuffix("/")
        self._config_topic = re.compile(rf"{re.escape(self._prefix)}/([^/]+)/((?:[^/]+/)?[^/]+)/config")
        self._status_topic = f"{self._prefix}/status"
        self._router = Router()
        self._models = Models()
        self._devices: dict[str, Device] = {}
        self._by_key: dict[str, Device] = {}
        self._by_topic: dict[str, dict[Member, Device]] = {}
        self._entity_count = 0
        self._unsupported: set[str] = set()
        self._checks_left = _EARLY_CHECKS

    def subscriptions(self) -> Sequence[str]:
        return [f"{self._prefix}/+/+/config", f"{self._prefix}/+/+/+/config"]

    def start(self) -> Iterable[Event]:
        # This is Home Assistant's own birth message, and makes every device announce itself again.
        return [Query(Message(self._status_topic, b"online"))] if self._options.announce else []

    def decode(self, message: Message) -> Iterable[Event]:
        if match := self._config_topic.fullmatch(message.topic):
            return self._discover(message, match[1], match[2])
        return self._router.decode(message)

    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        return self._router.encode(device, request)

    def restore(self, description: Description) -> Iterable[Event]:
        self.forget(description.id)
        device = self._devices[description.id] = Device(description.id)
        device.described = description
        events: list[Event] = []
        for record in description.memo or ():
            keys, name, model, identities, mesh = record["owner"]
            owner = Owner(tuple(keys), name, model, tuple(identities), mesh)
            try:
                member = self._build(record["topic"], record["component"], record["object_id"], owner, record["config"])
            except (BadPayload, BadTemplate) as error:
                events.append(Unrecognised(record["topic"], f"a stored entity is disabled: {error}"))
            else:
                member.take_stem(record["stem"])
                device.restore(member)
                events += self._attach(device, member)
        return [*self._settle(device, []), *events]

    def forget(self, device: str) -> None:
        if known := self._devices.pop(device, None):
            for member in list(known.members.values()):
                self._remove(known, member)
            for key in known.keys:
                del self._by_key[key]
            self._router.drop(device)

    def _discover(self, message: Message, component: str, object_path: str) -> Iterator[Event]:
        topic = message.topic
        try:
            configs = self._configs(message, component, object_path)
        except BadPayload as error:
            yield Unrecognised(topic, str(error))
            return
        if configs is None:
            return
        members: list[Member] = []
        for platform, object_id, owner, values in configs:
            if len(configs) > 1:
                yield self._pause()
            if platform not in BUILDERS:
                if platform not in self._unsupported and len(self._unsupported) < _MAX_UNSUPPORTED:
                    self._unsupported.add(platform)
                    yield Unrecognised(
                        topic, f"the component {shown(platform)} is not supported; all its entities are left out"
                    )
                continue
            try:
                member = self._build(topic, platform, object_id, owner, values)
                yield from self._check(member)
                members.append(member)
            except (BadPayload, BadTemplate) as error:
                yield Unrecognised(topic, f"the {platform} {shown(object_id)} is disabled: {error}")
        yield from self._replace(topic, members)

    def _configs(
        self, message: Message, component: str, path: str
    ) -> list[tuple[str, str, Owner, dict[str, Any]]] | None:
        """Each entity's component, object id, device and config; None if the message changes nothing."""
        if not message.payload:
            return []
        if not is_topic(message.topic):
            raise BadPayload("the topic is too long or has control characters")
        limit = MAX_DEVICE_CONFIG_BYTES if component == "device" else MAX_BYTES
        config = expand(parse_object(message.payload, max_bytes=limit))
        if config.get("migrate_discovery"):
            return None
        if not config:
            return []
        if component != "device":
            name = printable(config["name"], 80).strip() if isinstance(config.get("name"), str) else ""
            alone = Owner((f"{component}.{path.replace('/', '.')}",), name)
            return [(component, path.rpartition("/")[2], owner_of(config.get("device"), alone), config)]
        found = list(components(config))
        if len(found) > MAX_ENTITIES_PER_DEVICE:
            raise BadPayload(f"the config has {len(found):,} components; the limit is {MAX_ENTITIES_PER_DEVICE:,}")
        alone = Owner((f"device.{path.replace('/', '.')}",))
        owners = {
            key: owner_of(device, alone)
            for key, device in {id(one["device"]): one["device"] for _, one in found}.items()
        }
        return [(str(one.get("platform"))[:40], name, owners[id(one["device"])], one) for name, one in found]

    def _build(self, topic: str, component: str, object_id: str, owner: Owner, values: dict[str, Any]) -> Member:
        if component == "climate" and self._options.temperature_unit:
            values = {"temperature_unit": self._options.temperature_unit, **values}
        member = build_member(topic, component, object_id, owner, values)
        for command_topic in member.entity.command_topics:
            if command_topic == self._status_topic or self._config_topic.fullmatch(command_topic):
                raise BadPayload(f"its command topic {shown(command_topic)} belongs to Home Assistant")
        return member

    def _pause(self) -> Event:
        """The gateway turns to other work only between events, and this one changes nothing."""
        return Subscribe(self.subscriptions()[0])

    def _check(self, member: Member) -> Iterator[Event]:
        for template in member.templates:
            if not template.checked and self._checks_left:
                template.check()
                self._checks_left -= 1
                yield self._pause()

    def _replace(self, topic: str, members: list[Member]) -> Iterator[Event]:
        """Make these the entities of a config topic."""
        stale = dict(self._by_topic.get(topic, {}))
        changed: dict[Device, list[Member]] = {}
        events: list[Event] = []
        placed = [(member, self._device_for(member.owner)) for member in members]
        kept = {(device, member.key) for member, device in placed}
        for old, device in stale.items():
            if (device, old.key) not in kept:
                self._remove(device, old)
                changed[device] = []
        for member, device in placed:
            old_member = device.members.get(member.key)
            if old_member and _is_same(old_member, member):
                old_member.entity.fault = None
                continue
            renamed = changed.setdefault(device, [])
            if old_member:
                self._remove(device, old_member)
                member.take_stem(old_member.stem)
            if self._entity_count >= MAX_ENTITIES or len(device.members) >= MAX_ENTITIES_PER_DEVICE:
                limits = f"{MAX_ENTITIES_PER_DEVICE:,} for a device and {MAX_ENTITIES:,} in all"
                events.append(Unrecognised(topic, f"there are too many entities; the limits are {limits}"))
            else:
                renamed += device.add(member)
                events += self._attach(device, member)
        # Descriptions come first, since a subscription may bring state at once.
        for device, renamed in changed.items():
            yield from self._settle(device, renamed)
        yield from events

    def _device_for(self, owner: Owner) -> Device:
        device = next((self._by_key[key] for key in owner.keys if key in self._by_key), None)
        if device is None:
            device_id = f"{self.name}:{local_id(owner.keys[0])}"
            device = self._devices.setdefault(device_id, Device(device_id))
        self._index(device, owner)
        return device

    def _index(self, device: Device, owner: Owner) -> None:
        for key in owner.keys:
            if key not in self._by_key and len(device.keys) < _MAX_KEYS_PER_DEVICE:
                self._by_key[key] = device
                device.keys.add(key)

    def _attach(self, device: Device, member: Member) -> list[Event]:
        self._index(device, member.owner)
        self._by_topic.setdefault(member.topic, {})[member] = device
        self._entity_count += 1
        return self._router.attach(device.id, member.entity)

    def _remove(self, device: Device, member: Member) -> None:
        device.remove(member)
        del self._by_topic[member.topic][member]
        if not self._by_topic[member.topic]:
            del self._by_topic[member.topic]
        self._entity_count -= 1
        self._router.detach(device.id, member.entity)

    def _settle(self, device: Device, renamed: list[Member]) -> Iterator[Event]:
        if not device.members:
            self.forget(device.id)
            if device.described:
                yield Removed(device.id)
            return
        before, device.described = device.described, device.describe(self._models)
        presence = self._router.watch(device.id, device.availability())
        if not is_unchanged(before, device.described):
            yield Described(device.described)
        yield from presence
        yield from self._router.replay(device.id, [member.entity for member in renamed])


def _is_same(old: Member, new: Member) -> bool:
    return (old.topic, old.object_id, old.owner, old.config) == (new.topic, new.object_id, new.owner, new.config)
