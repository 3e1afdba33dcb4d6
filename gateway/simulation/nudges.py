"""Changing a simulated device from outside, over MQTT, as the weather or a hand on the dial would."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import orjson

from device_adapters.capabilities import Capabilities
from device_adapters.payloads import BadPayload, parse_object
from gateway.domain.errors import Refused
from gateway.simulation.device import SimulatedDevice
from gateway.simulation.showcase import showcase_devices
from gateway.simulation.thermostat import SPEC

TOPIC = "gateway/simulation/nudge"


@cache
def _showcase_ids() -> frozenset[str]:
    return frozenset(device.id for device in showcase_devices())


def is_simulated(device_id: str, capabilities: Capabilities) -> bool:
    return capabilities.model == SPEC["name"] or device_id in _showcase_ids()


def message(device_id: str, name: str, value: Any) -> bytes:
    return orjson.dumps({"device": device_id, "property": name, "value": value})


def apply(payload: bytes, devices: Mapping[str, SimulatedDevice]) -> None:
    """A nudge for another simulator's device, or one that does not fit, is ignored."""
    with suppress(BadPayload, Refused):
        nudge = parse_object(payload)
        if device := devices.get(str(nudge.get("device"))):
            name, value = str(nudge.get("property")), nudge.get("value")
            if _sort(value) is _sort(device.state.get(name)):
                device.nudge(name, value)


def _sort(value: object) -> type:
    return float if type(value) is int else type(value)
