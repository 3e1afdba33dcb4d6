"""Finds Tasmota devices and routes each message by the topics that their configs name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from device_adapters.capabilities import Description
from device_adapters.contract import Adapter, Call, CannotEncode, Encoded, Envelope, Write
from device_adapters.events import Event, Message, Presence, Removed, Subscribe, Unrecognised
from device_adapters.payloads import BadPayload, parse_object, parse_text, shown
from device_adapters.tasmota.device import Device

_DISCOVERY = re.compile(r"tasmota/discovery/([0-9A-Fa-f]{12})/(config|sensors)")
_BARE_POWER = re.compile(r"POWER\d{0,2}")
# With SetOption4, a reply comes on a topic named after its command.
_REPLY = re.compile(
    r"RESULT|COMMAND|STATE|STATUS(0|8|10|11)|(POWER|DIMMER|COLOR|HSBCOLOR|CT|CHANNEL|FANSPEED|SHUTTER\w*|\w+SET)\d*"
)
_MAX_EARLY_SAMPLES = 2000


class TasmotaAdapter(Adapter):
    name = "tasmota"

    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        if unknown := sorted(set(options) - {"thermostats"}):
            raise ValueError(f"tasmota has no option {shown(unknown[0])}; its only option is thermostats")
        self._thermostats = options.get("thermostats", [])
        if not isinstance(self._thermostats, list | tuple) or not all(isinstance(t, str) for t in self._thermostats):
            raise ValueError(f"thermostats is {self._thermostats!r}; give a list of device topics, such as ['boiler']")
        self._devices: dict[str, Device] = {}
        self._by_root: dict[str, list[Device]] = {}
        self._early_samples: dict[str, dict[str, Any]] = {}

    def subscriptions(self) -> Sequence[str]:
        return ["tasmota/discovery/+/config", "tasmota/discovery/+/sensors"]

    def decode(self, message: Message) -> Iterable[Event]:
        try:
            if found := _DISCOVERY.fullmatch(message.topic):
                read = self._read_config if found[2] == "config" else self._read_sample
                return read(found[1].upper(), message)
            root, _, subject = message.topic.rpartition("/")
            # What several devices say on one topic cannot be told apart.
            if len(devices := self._by_root.get(root, [])) == 1 and message.payload:
                return _read(devices[0], root, subject, message)
        except BadPayload as error:
            return [Unrecognised(message.topic, str(error))]
        return ()

    def _read_config(self, mac: str, message: Message) -> list[Event]:
        known = self._devices.get(f"{self.name}:{mac}")
        if not message.payload:
            self.forget(f"{self.name}:{mac}")
            return [Removed(known.id)] if known else []
        document = parse_object(message.payload)
        device, before = Device(mac, document), None
        if known:
            self.forget(known.id)
            device, before = known, _filters(known)
            device.configure(document)
        self._add(device)
        if device.config.topic in self._thermostats:
            device.thermostat_unit = device.thermostat_unit or "°C"
        sample = self._early_samples.pop(mac, {})
        device.learn_sensors(sample, complete=False)
        events = device.describe() + (_filters(device) if _filters(device) != before else [])
        return events + device.read_sensors(sample, fresh=False)

    def _read_sample(self, mac: str, message: Message) -> list[Event]:
        sample = parse_object(message.payload).get("sn") if message.payload else None
        if not isinstance(sample, dict):
            return []
        if device := self._devices.get(f"{self.name}:{mac}"):
            # A retained sample may be older than the sensors that telemetry has shown since.
            return device.read_sensors(sample, fresh=not message.retained, complete=not message.retained)
        self._early_samples[mac] = sample
        if len(self._early_samples) > _MAX_EARLY_SAMPLES:
            del self._early_samples[next(iter(self._early_samples))]
        return []

    def _add(self, device: Device) -> None:
        self._devices[device.id] = device
        for root in _roots(device):
            self._by_root.setdefault(root, []).append(device)

    def restore(self, description: Description) -> Iterable[Event]:
        device = Device(description.id.partition(":")[2], description.memo["config"])
        device.sensors, device.thermostat_unit = description.memo["sensors"], description.memo["thermostat_unit"]
        device.describe()
        self._add(device)
        return _filters(device)

    def forget(self, device: str) -> None:
        if known := self._devices.pop(device, None):
            for root in _roots(known):
                self._by_root[root].remove(known)
                if not self._by_root[root]:
                    del self._by_root[root]

    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        if (known := self._devices.get(device)) is None:
            raise CannotEncode(f"{device} has not announced itself")
        if other := next((d for d in self._by_root[known.config.command] if d is not known), None):
            raise CannotEncode(
                f"{device} shares the topic {known.config.command} with {other.id}, so both would act; give each its"
                " own Topic, or clear the retained tasmota/discovery config of the one that is gone"
            )
        return known.encode(request, envelope.request_id)

    def poll(self, device: str, property: str) -> Sequence[Message]:
        return self._devices[device].poll(property) if device in self._devices else ()


def _roots(device: Device) -> set[str]:
    return {device.config.command, device.config.status, device.config.telemetry}


def _filters(device: Device) -> list[Event]:
    # Replies first, so that they are heard by the time the last will prompts a query.
    return [Subscribe(f"{root}/+") for root in dict.fromkeys((device.config.status, device.config.telemetry))]


def _read(device: Device, root: str, subject: str, message: Message) -> list[Event]:
    config, fresh = device.config, not message.retained
    if root not in (config.status, config.telemetry):
        return []
    if subject == "LWT":
        if (word := parse_text(message.payload)) not in (config.online, config.offline):
            raise BadPayload(f"the last will is {shown(word)}, not {config.online!r} or {config.offline!r}")
        if word == config.online:
            return [Presence(device.id, True), *device.refresh()]
        # A sleeping sensor's readings stand.
        return [] if config.hardware.sleeps and not any(config.hardware.outputs) else [Presence(device.id, False)]
    if subject == "SENSOR":
        return device.read_sensors(parse_object(message.payload), fresh=fresh)
    if not _REPLY.fullmatch(subject):
        return []
    if subject not in ("RESULT", "STATE") and not message.payload.startswith(b"{"):
        # Where commands and replies share a root, a bare word may be the command itself.
        if root == config.command or not _BARE_POWER.fullmatch(subject):
            return []
        return device.read_state({subject: parse_text(message.payload)}, fresh=fresh, is_reply=False)
    report = parse_object(message.payload)
    events = device.read_sensors(sensors, fresh=fresh) if isinstance(sensors := report.get("StatusSNS"), dict) else []
    state = inner if isinstance(inner := report.get("StatusSTS"), dict) else report
    return events + device.read_state(state, fresh=fresh, is_reply=root == config.status)
