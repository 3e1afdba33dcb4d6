"""Which device a config belongs to, and how other protocols know the same device."""

import hashlib
import re
from typing import Any, NamedTuple

from device_adapters.homeassistant.configs import as_list
from device_adapters.payloads import is_id, printable

_MAX_KEYS = 8
_PLAIN_ID = re.compile(r"[\w.:@-]{1,100}", re.ASCII)
_MAC = re.compile(r"[0-9a-f]{12}")
_IEEE = re.compile(r"(?:0x)?([0-9a-f]{16})")
_ZIGBEE2MQTT = re.compile(r"zigbee2mqtt_(?:\d+_)?(0x[0-9a-f]{16})")
_RADIO_BRIDGES = ("zigbee2mqtt", "zwavejs2mqtt")


class Owner(NamedTuple):
    """What one config says about its device."""

    keys: tuple[str, ...]  # configs that share any of these belong together
    name: str = ""
    model: str = ""
    identities: tuple[str, ...] = ()
    mesh: str = ""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def local_id(key: str) -> str:
    """The key itself where it is safe in a path, a topic and a terminal; otherwise readable and still unique."""
    if _PLAIN_ID.fullmatch(key) and is_id(key):
        return key
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', key)[:60]}-{digest(key)}"


def _text(value: object) -> str:
    return printable(str(value)).strip() if isinstance(value, str | int) else ""


def _identifiers(device: dict[str, Any]) -> list[str]:
    listed = as_list(device.get("identifiers"))[:_MAX_KEYS]
    return [str(item)[:500] for item in listed if isinstance(item, str | int) and item != ""]


def _identity(kind: str, address: str) -> str | None:
    bare = re.sub(r"[:.-]", "", address.lower())
    if kind in ("mac", "") and _MAC.fullmatch(bare) and len(set(bare)) > 1:
        return f"mac:{bare}"
    if kind == "zigbee" and (match := _IEEE.fullmatch(bare)):
        return f"ieee:0x{match[1]}"
    return f"ieee:{match[1]}" if (match := _ZIGBEE2MQTT.fullmatch(address.lower())) else None


def owner_of(device: object, fallback: Owner) -> Owner:
    """`fallback` is for an entity that names no device, and so is a device of its own."""
    if not isinstance(device, dict):
        return fallback
    identifiers = _identifiers(device)
    connections = [
        (_text(pair[0]), _text(pair[1]))
        for pair in as_list(device.get("connections"))[:_MAX_KEYS]
        if isinstance(pair, list) and len(pair) == 2 and _text(pair[1]).strip("0:")
    ]
    addresses = (*connections, *(("", identifier) for identifier in identifiers))
    identities = tuple(sorted({identity for pair in addresses if (identity := _identity(*pair))}))
    keys = [*identifiers, *(_identity(*pair) or ":".join(pair) for pair in connections)]
    if not keys:
        return fallback
    name = _text(device.get("name"))
    model = " ".join(filter(None, (_text(device.get("manufacturer")), _text(device.get("model")))))
    bridge = next((bridge for bridge in _RADIO_BRIDGES if keys[0].startswith(bridge)), "")
    mesh = bridge and (_text(device.get("via_device")) or bridge)
    if isinstance(child := device.get("child_device"), dict) and _identifiers(child):
        keys, name = _identifiers(child), _text(child.get("name"))
    return Owner(tuple(keys), name, model, identities, mesh)
