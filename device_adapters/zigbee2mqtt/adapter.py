"""Routes each message to its bridge and device, and keeps the devices in step with the bridges' lists."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from device_adapters.capabilities import Description
from device_adapters.contract import Adapter, Call, CannotEncode, Encoded, Envelope, Write
from device_adapters.events import Described, Event, Message, Removed, Reported, Subscribe, Unrecognised
from device_adapters.payloads import BadPayload, is_topic, parse_json, parse_object, parse_text, shown
from device_adapters.zigbee2mqtt.bridge import Bridge, is_online, list_entries
from device_adapters.zigbee2mqtt.device import Device
from device_adapters.zigbee2mqtt.exposes import Model, model_for, model_from

_DEVICE_LIST = "/bridge/devices"
_HOME_ASSISTANT_STATUS = "homeassistant/status"
_MAX_ENTRY_BYTES = 1024 * 1024
_SLICE_CHARACTERS = 100_000
_ADDRESS = re.compile(r"0x[0-9a-z]{1,32}")
_REQUEST = re.compile(r"(.+?)/(set|get)(?:/(.+))?")
_FAILED_GET = re.compile(r"Publish 'get' '[^']*' to '(.+?)' failed")


class Zigbee2MqttAdapter(Adapter):
    name = "zigbee2mqtt"

    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        if unknown := sorted(set(options) - {"base_topics"}):
            raise ValueError(f"zigbee2mqtt has no option {shown(unknown[0])}; its only option is base_topics")
        bases = options.get("base_topics", ["zigbee2mqtt"])
        if not isinstance(bases, list | tuple) or not all(is_topic(base) and base[-1] != "/" for base in bases):
            raise ValueError(f"base_topics is {bases!r}; give a list of topics without wildcards, such as ['zigbee']")
        self._searches = "base_topics" not in options
        self._bridges = {base: Bridge(base) for base in bases}
        self._filters = [f"{base}/#" for base in bases]
        self._devices: dict[str, Device] = {}

    def subscriptions(self) -> Sequence[str]:
        search = [f"+{_DEVICE_LIST}", f"+/+{_DEVICE_LIST}"] if self._searches else []
        return [*self._filters, *search, _HOME_ASSISTANT_STATUS]

    def decode(self, message: Message) -> Iterable[Event]:
        topic = message.topic
        if topic == _HOME_ASSISTANT_STATUS:
            if message.payload == b"online" and not message.retained:
                for device in self._devices.values():
                    # A replay of state that we have seen is known by being the same.
                    device.witness.replay_due |= not device.witness.heard_live
                    device.witness.expect_no_answer()
            return ()
        if topic.endswith(_DEVICE_LIST):
            return self._read_list(topic.removesuffix(_DEVICE_LIST), message) if message.payload else ()
        base = topic
        while base := base.rpartition("/")[0]:
            if bridge := self._bridges.get(base):
                return self._route(bridge, message)
        return ()

    def _route(self, bridge: Bridge, message: Message) -> list[Event]:
        path = message.topic[len(bridge.base) + 1 :]
        try:
            if device := bridge.by_name.get(path):
                return self._read_state(bridge, device, message) if message.payload else []
            if path.endswith("/availability") and (device := bridge.by_name.get(path.rpartition("/")[0])):
                device.available = not message.payload or is_online(message.payload)
                return [bridge.presence(device)]
            if path.startswith("bridge/"):
                return self._read_bridge(bridge, path.removeprefix("bridge/"), message) if message.payload else []
        except BadPayload as error:
            return [Unrecognised(message.topic, str(error))]
        if not (request := _REQUEST.fullmatch(path)):
            bridge.hold(message)
        elif not message.retained:
            with suppress(BadPayload):  # another program's mistake
                self._overhear(bridge, request[1], request[2], request[3], message.payload)
        return []

    def _read_state(self, bridge: Bridge, device: Device, message: Message) -> list[Event]:
        events = device.report(message, optimistic=bridge.is_optimistic(device))
        # A retained `offline` outlives the availability feature when that is switched off.
        if not device.available and any(isinstance(e, Reported) and e.fresh and not e.echo for e in events):
            device.available = True
            events.insert(0, bridge.presence(device))
        return events

    def _read_bridge(self, bridge: Bridge, subject: str, message: Message) -> list[Event]:
        if subject == "state":
            was_online, bridge.online = bridge.online, is_online(message.payload)
            if bridge.online and (was_online is False or (was_online is None and not message.retained)):
                bridge.starting = True
                for device in bridge.by_name.values():
                    device.witness.replay_due = bridge.replays() is not False
                    device.witness.expect_no_answer()
            return [bridge.presence(device) for device in bridge.by_name.values()]
        if subject == "info":
            bridge.read_info(message.payload)
        elif subject == "groups":
            bridge.read_groups(message.payload)
        elif subject == "logging" and b"Publish 'get'" in message.payload:
            failed = _FAILED_GET.search(str(parse_object(message.payload).get("message")))
            if failed and failed[1] in bridge.by_name:
                bridge.by_name[failed[1]].witness.expect_no_answer()
        return []

    def _overhear(self, bridge: Bridge, target: str, verb: str, key: str | None, payload: bytes) -> None:
        try:
            body = parse_json(payload)
        except BadPayload:
            body = parse_text(payload)
        if key or not isinstance(body, dict):
            body = {key or "state": body}
        for name, endpoint in ((target, ""), target.rpartition("/")[::2]):
            addresses = bridge.groups.get(name, [name])
            found = [bridge.by_name.get(name), *(self._devices.get(f"{self.name}:{a}") for a in addresses)]
            if devices := {device for device in found if device}:
                for device in devices:
                    if verb == "get" or not device.is_own_request(payload):
                        device.overhear(verb, body, endpoint)
                return

    def _read_list(self, base: str, message: Message) -> Iterator[Event]:
        bridge = self._bridges.get(base)
        if bridge is None:
            if not (self._searches and is_topic(base) and b'"ieee_address"' in message.payload):
                return
            bridge = self._bridges[base] = Bridge(base)
            yield Subscribe(f"{base}/#")
        listed: set[str] = set()
        complete, unbroken = True, 0
        try:
            for text in list_entries(message.payload):
                try:
                    yield from self._read_entry(bridge, text, listed, retained=message.retained)
                except BadPayload as error:
                    complete = False
                    yield Unrecognised(message.topic, f"a device is left out: {error}")
                # Unchanged devices give no events, and the caller can only pause between events.
                unbroken += len(text)
                if unbroken > _SLICE_CHARACTERS and (anyone := next(iter(bridge.by_name.values()), None)):
                    unbroken = 0
                    yield Reported(anyone.id, {}, fresh=False)
        except BadPayload as error:
            yield Unrecognised(message.topic, str(error))
            return
        bridge.starting = False
        # An entry that could not be read may be one of the missing devices.
        for device in [d for d in self._devices.values() if complete and d.base == base and d.id not in listed]:
            self.forget(device.id)
            yield Removed(device.id)

    def _read_entry(self, bridge: Bridge, text: str, listed: set[str], *, retained: bool) -> list[Event]:
        entry = parse_object(text.encode(), max_bytes=_MAX_ENTRY_BYTES)
        if entry.get("type") == "Coordinator":
            return []
        address, name = str(entry.get("ieee_address")).lower(), entry.get("friendly_name")
        if not _ADDRESS.fullmatch(address):
            raise BadPayload(f"its ieee_address is {shown(entry.get('ieee_address'))}, not 0x and hexadecimal digits")
        if not isinstance(name, str) or not is_topic(f"{bridge.base}/{name}/availability") or not name:
            raise BadPayload(f"the name of {address} is {shown(name)}, which cannot be part of a topic; rename it")
        listed.add(device_id := f"{self.name}:{address}")
        known, definition = self._devices.get(device_id), entry.get("definition")
        disabled = entry.get("disabled") is True
        if isinstance(definition, dict) and isinstance(definition.get("exposes"), list) and not disabled:
            model = model_for(definition, _runs_on_battery(entry))
        elif known:
            model = known.model  # it keeps its tasks while it is disabled or interviewed again
        else:
            return []
        if known and (known.base, known.name, known.model) == (bridge.base, name, model):
            bridge.by_name[name] = known
            was_disabled, known.disabled = known.disabled, disabled
            return [] if disabled == was_disabled else [bridge.presence(known)]
        # The list that a retired bridge left on the broker must not take devices from the working one.
        rival = self._bridges[known.base] if known and known.base != bridge.base else None
        if rival and retained and (rival.online or bridge.online is False):
            return []
        device = self._place(bridge, address, name, model)
        device.disabled = disabled
        device.witness.replay_due |= bridge.starting and bridge.replays() is True
        events: list[Event] = [Described(device.description())]
        if bridge.online is not None or disabled:
            events.append(bridge.presence(device))
        for topic in (f"{bridge.base}/{name}", f"{bridge.base}/{name}/availability"):
            if early := bridge.early.pop(topic, None):
                events += self._route(bridge, early._replace(retained=True))  # its age is unknown by now
        return events

    def _place(self, bridge: Bridge, address: str, name: str, model: Model) -> Device:
        device = self._devices.get(f"{self.name}:{address}") or Device(address, bridge.base, name, model)
        self.forget(device.id)
        device.base, device.name, device.model = bridge.base, name, model
        self._devices[device.id] = bridge.by_name[name] = device
        return device

    def restore(self, description: Description) -> Iterable[Event]:
        memo, base = description.memo, description.memo["base"]
        events = [] if base in self._bridges else [Subscribe(f"{base}/#")]
        bridge = self._bridges.setdefault(base, Bridge(base))
        model = model_from(memo["definition"], description.capabilities.battery)
        self._place(bridge, description.id.partition(":")[2], memo["name"], model)
        return events

    def forget(self, device: str) -> None:
        if known := self._devices.pop(device, None):
            names = self._bridges[known.base].by_name
            if names.get(known.name) is known:
                del names[known.name]

    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        known = self._devices.get(device)
        # A name that has passed to another device would carry the request there.
        if known is None or self._bridges[known.base].by_name.get(known.name) is not known:
            raise CannotEncode(f"no Zigbee2MQTT bridge lists {device}")
        return known.encode(request, envelope.request_id)

    def poll(self, device: str, property: str) -> Sequence[Message]:
        return self._devices[device].get([property]) if device in self._devices else ()


def _runs_on_battery(entry: dict[str, Any]) -> bool:
    source = entry.get("power_source")
    return source == "Battery" or (source in (None, "Unknown") and entry.get("type") == "EndDevice")
