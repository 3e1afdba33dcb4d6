"""Other protocols' devices on the rig's stage."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[3] / "shared" / "device-samples"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="the device samples are not beside the checkout")


def sample(name):
    return json.loads((SAMPLES / name).read_bytes())


async def listen(rig, *filters, handler=lambda topic, payload: None):
    """Gives the list that collects what arrives, and that `handler` may answer."""
    heard, earlier = [], rig.stage.received
    prefixes = tuple(name.partition("+")[0].removesuffix("#") for name in filters)

    def received(topic, payload, retained):
        if topic.startswith(prefixes):
            heard.append((topic, payload.decode()))
            handler(topic, payload)
        earlier(topic, payload, retained)

    rig.stage.received = received
    for name in filters:
        rig.stage.link.subscribe(name)
    await rig.settle()
    await rig.settle()
    return heard


async def play(rig, *devices):
    """Simulated devices. They retain nothing, so they announce themselves once for each step of discovery."""
    for device in devices:
        device.outlet = rig.stage.publish
        await listen(rig, *device.topics, handler=device.receive)
    for _ in range(3):
        for device in devices:
            device.announce()
        await rig.settle()


def feature(name, kind, access=7, **more):
    return {"name": name, "property": name, "type": kind, "access": access, **more}


VALVE = {
    "type": "climate",
    "features": [
        feature("local_temperature", "numeric", 1, unit="°C"),
        feature("current_heating_setpoint", "numeric", 3, unit="°C", value_min=5, value_max=30, value_step=0.5),
        feature("system_mode", "enum", 3, values=["off", "heat", "auto"]),
    ],
}
DIMMER = {
    "type": "light",
    "features": [
        feature("state", "binary", value_on="ON", value_off="OFF"),
        feature("brightness", "numeric", value_min=0, value_max=254),
    ],
}
DOOR_LOCK = {"type": "lock", "features": [feature("state", "binary", value_on="LOCK", value_off="UNLOCK")]}


class Bridge:
    """A Zigbee2MQTT bridge that echoes what it is asked to set, unless it is `silent`."""

    def __init__(self, rig):
        self._rig = rig
        self._entries = []
        self.sets = []  # the time in seconds, the name, and the payload
        self.silent = False

    def add(self, name, *exposes, battery=False):
        address = f"0x{len(self._entries) + 0xA1:016x}"
        self._entries.append(
            {
                "ieee_address": address,
                "friendly_name": name,
                "type": "EndDevice",
                "power_source": "Battery" if battery else "Mains (single phase)",
                "definition": {"vendor": "Test", "model": name, "exposes": list(exposes)},
            }
        )
        return f"zigbee2mqtt:{address}"

    async def start(self):
        await listen(self._rig, "zigbee2mqtt/+/set", handler=self._set)
        self._rig.stage.publish("zigbee2mqtt/bridge/state", {"state": "online"})
        self._rig.stage.publish("zigbee2mqtt/bridge/devices", self._entries)
        await self._rig.settle()

    async def report(self, name, **state):
        self._rig.stage.publish(f"zigbee2mqtt/{name}", state)
        await self._rig.settle()

    def _set(self, topic, payload):
        self.sets.append((self._rig.clock.elapsed(), topic.split("/")[1], json.loads(payload)))
        if not self.silent:
            self._rig.stage.publish(topic.removesuffix("/set"), payload)

    @property
    def payloads(self):
        return [payload for _, _, payload in self.sets]


async def create(rig, text, *devices, **fields):
    task = await rig.call("POST", "/tasks", {"text": text, "devices": devices, **fields})
    await rig.settle()
    return task


async def label(rig, device, **fields):
    await rig.call("PATCH", f"/devices/{device.id}", fields)


async def ran(rig, task, seconds=1):
    """Run a task now, and give that run as it stands a little later."""
    run = await rig.do("run", task)
    await rig.advance(seconds)
    return await rig.call("GET", f"/runs/{run['id']}")
