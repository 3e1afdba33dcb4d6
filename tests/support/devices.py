"""Devices played by a test, on the native protocol, through a real broker."""

import asyncio
import json
import uuid

from gateway.mqtt.link import Link, LinkSettings

THERMOSTAT = {
    "name": "Test thermostat",
    "properties": {
        "current_temperature": {"type": "float", "unit": "°C"},
        "target_temperature": {"type": "float", "unit": "°C", "min": 5, "max": 35},
        "mode": {"type": "enum", "enum": ["off", "heat", "cool", "auto", "eco"]},
    },
    "commands": {
        "set_target_temperature": {"parameters": {"target_temperature": {"type": "float", "required": True}}},
        "set_mode": {"parameters": {"mode": {"type": "enum", "enum": ["off", "heat", "cool", "auto", "eco"]}}},
        "notify": {"parameters": {"text": {"type": "string", "required": True}}},
    },
    "events": {"overheat": {"eventType": "alert"}},
}
SWITCH = {
    "name": "Test switch",
    "properties": {"power": {"type": "bool"}},
    "commands": {"set_power": {"parameters": {"power": {"type": "bool", "required": True}}}},
}
LOCK = {
    "name": "Door lock",
    "properties": {"locked": {"type": "bool", "role": "lock"}},
    "commands": {"set_locked": {"parameters": {"locked": {"type": "bool", "required": True}}}},
}


class Device:
    """`behaviour` is `obey` (answer, then report), `acknowledge` (answer only), `refuse` or `silent`."""

    def __init__(self, stage, product, name):
        self._stage = stage
        self.product, self.name, self.id = product, name, f"{product}:{name}"
        self.behaviour = "obey"
        self.commands = []
        self.state = {}

    @property
    def received(self):
        return [command["params"] for command in self.commands]

    def status(self, status, **state):
        self.state |= state
        self._telemetry("status", {"status": status, **({"state": state} if state else {})})

    def report(self, **state):
        self.state |= state
        self._telemetry("state", state)

    def event(self, name, **data):
        self._stage.publish(f"v1/{self.product}/{self.name}/event", {"type": "event", "data": {"event": name, **data}})

    def answer(self, command, code=0):
        topic = f"device-agent/{self.product}/device/{self.name}/responses"
        self._stage.publish(topic, {"code": code, "msg": "no" if code else "ok", "requestId": command["requestId"]})

    def _telemetry(self, kind, data):
        self._stage.publish(f"v1/{self.product}/{self.name}/telemetry", {"type": kind, "data": data})

    def take(self, command):
        self.commands.append(command)
        if self.behaviour != "silent":
            self.answer(command, 422 if self.behaviour == "refuse" else 0)
        if self.behaviour == "obey" and command["cmd"].startswith("set_"):
            self.report(**command["params"])


class Stage:
    """One MQTT client that plays any number of devices, and records what else it subscribes to in `heard`."""

    def __init__(self, url):
        self.link = Link(LinkSettings(url=url, client_id=f"stage-{uuid.uuid4().hex[:8]}"), self)
        self.link.subscribe("device-agent/+/device/+/commands")
        self.link.subscribe("gateway/#")
        self.devices = {}
        self.heard = []
        self.traffic = 0
        self.up = asyncio.Event()
        self._echoes = {}

    def device(self, product, name):
        return self.devices.setdefault((product, name), Device(self, product, name))

    def publish(self, topic, payload):
        self.traffic += 1
        self.link.publish(topic, payload if isinstance(payload, bytes) else json.dumps(payload).encode(), qos=0)

    def expect_echo(self):
        topic = f"gateway/echo/{uuid.uuid4().hex}"
        self._echoes[topic] = asyncio.get_running_loop().create_future()
        return topic, self._echoes[topic]

    def received(self, topic, payload, retained):
        if topic in self._echoes:
            self._echoes.pop(topic).set_result(None)
            return
        self.traffic += 1
        levels = topic.split("/")
        if levels[-1] == "commands" and (device := self.devices.get((levels[1], levels[3]))):
            device.take(json.loads(payload))
        else:
            self.heard.append((topic, payload))

    def link_up(self):
        self.up.set()

    def link_down(self, reason):
        self.up.clear()

    def oversized(self, topic, size):
        pass

    def refused(self, ticket, reason):
        pass

    def has_room(self):
        pass
