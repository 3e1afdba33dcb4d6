"""One Zigbee2MQTT instance: its settings, its names and its device list."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from device_adapters.events import Message, Presence
from device_adapters.payloads import BadPayload, parse_json, parse_object, parse_text, shown
from device_adapters.zigbee2mqtt.device import Device

MAX_LIST_BYTES = 32 * 1024 * 1024
_MAX_SETTINGS_BYTES = 2 * 1024 * 1024
_MAX_EARLY_MESSAGES = 10_000
_MAX_EARLY_BYTES = 8192
_LIST_START = re.compile(r"\s*\[\s*(\]\s*\Z)?")
_AFTER_ENTRY = re.compile(r"\s*(?:,\s*|(\])\s*\Z)")


@dataclass
class Bridge:
    base: str
    online: bool | None = None
    starting: bool = False  # it has come online and not yet listed its devices
    by_name: dict[str, Device] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)  # members' addresses by the group's name
    early: dict[str, Message] = field(default_factory=dict)  # about devices not listed yet, by topic
    _config: dict[str, Any] = field(default_factory=dict)

    def presence(self, device: Device) -> Presence:
        return Presence(device.id, self.online is not False and device.available and not device.disabled)

    def hold(self, message: Message) -> None:
        self.early.pop(message.topic, None)
        if 0 < len(message.payload) <= _MAX_EARLY_BYTES:
            self.early[message.topic] = message
        if len(self.early) > _MAX_EARLY_MESSAGES:
            del self.early[next(iter(self.early))]

    def read_info(self, payload: bytes) -> None:
        config = parse_object(payload, max_bytes=_MAX_SETTINGS_BYTES).get("config")
        # The rest holds the bridge's credentials.
        kept = ("advanced", "devices", "device_options")
        self._config = {key: config.get(key) for key in kept} if isinstance(config, dict) else {}

    def _setting(self, *path: str) -> Any:
        found: Any = self._config
        for key in path:
            found = found.get(key) if isinstance(found, dict) else None
        return found

    def replays(self) -> bool | None:
        """Whether it publishes its cache when it starts; None until it has told its settings."""
        if not self._config:
            return None
        return all(
            self._setting("advanced", key) is not False for key in ("cache_state", "cache_state_send_on_startup")
        )

    def is_optimistic(self, device: Device) -> bool:
        own = self._setting("devices", device.address, "optimistic")
        return (self._setting("device_options", "optimistic") if own is None else own) is not False

    def read_groups(self, payload: bytes) -> None:
        groups = parse_json(payload, max_bytes=_MAX_SETTINGS_BYTES)
        self.groups = {}
        for group in groups if isinstance(groups, list) else ():
            match group:
                case {"friendly_name": str(name), "members": list(members)}:
                    self.groups[name] = [str(m.get("ieee_address")).lower() for m in members if isinstance(m, dict)]


def is_online(payload: bytes) -> bool:
    """Older bridges send the bare word."""
    word = parse_object(payload).get("state") if payload.lstrip().startswith(b"{") else parse_text(payload).strip()
    if word not in ("online", "offline"):
        raise BadPayload(f"the state is {shown(word)}, not 'online' or 'offline'")
    return bool(word == "online")


def list_entries(payload: bytes) -> Iterator[str]:
    """The text of each element of a JSON array. Parsing megabytes in one call would hold up due tasks."""
    text = parse_text(payload, max_bytes=MAX_LIST_BYTES)
    if not (mark := _LIST_START.match(text)):
        raise BadPayload("the device list is not a JSON array")
    decoder = json.JSONDecoder()
    while not mark[1]:
        start = mark.end()
        try:
            _, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            raise BadPayload(f"the device list is not JSON from character {start:,} on") from None
        yield text[start:end]
        if not (mark := _AFTER_ENTRY.match(text, end)):
            raise BadPayload(f"the device list breaks off at character {end:,}")
