"""A thermostat that speaks the native protocol, on its default topics."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

from device_adapters.device_agent.reports import readings
from device_adapters.device_agent.spec import DeviceSpec
from device_adapters.device_agent.topics import Topics
from device_adapters.payloads import BadPayload, number, parse_object
from gateway.domain.errors import Refused
from gateway.simulation.device import SimulatedDevice
from gateway.simulation.room import Room

SPEC: dict[str, Any] = {
    "name": "Simulated thermostat",
    "description": "Heats and cools one imaginary room, and shows reminders.",
    "properties": {
        "current_temperature": {"description": "How warm the room is", "type": "float", "unit": "°C"},
        "target_temperature": {
            "description": "How warm it should be",
            "type": "float",
            "unit": "°C",
            "min": 5,
            "max": 35,
        },
        "humidity": {"description": "How damp the air is", "type": "float", "unit": "%", "min": 0, "max": 100},
        "mode": {"description": "What it may do", "type": "enum", "enum": ["off", "heat", "cool", "auto", "eco"]},
    },
    "commands": {
        "set_target_temperature": {"parameters": {"target_temperature": {"type": "float", "required": True}}},
        "set_mode": {"parameters": {"mode": {"type": "string", "required": True}}},
        "notify": {
            "description": "Put a line on the screen",
            "parameters": {"text": {"type": "string", "required": True}},
        },
    },
    "events": {
        "overheat": {
            "description": "The room rose above 35°C",
            "eventType": "alert",
            "outputData": {"current_temperature": {"type": "float", "unit": "°C"}},
        }
    },
}

HEARTBEAT_SECONDS = 30
REPORT_SECONDS = 300
OVERHEATS_ABOVE = 35
_REMEMBERED = 128
_CAPABILITIES = DeviceSpec.model_validate(SPEC).capabilities()
_TOPICS = Topics({})


class Thermostat(SimulatedDevice):
    def __init__(self, product: str, name: str, clock: Callable[[], float] = time.time) -> None:
        state = {"current_temperature": 21.0, "target_temperature": 21.0, "humidity": 45.0, "mode": "auto"}
        super().__init__(f"{product}:{name}", [_TOPICS.command.fill(product, name)], state)
        self.reminders: deque[str] = deque(maxlen=_REMEMBERED)
        self.commands: deque[dict[str, Any]] = deque(maxlen=_REMEMBERED)  # as received, repeats included
        self._clock = clock
        self._telemetry_topic = _TOPICS.telemetry.fill(product, name)
        self._response_topic = _TOPICS.response.fill(product, name)
        self._event_topic = _TOPICS.event.fill(product, name)
        self._answers: dict[str, tuple[int, str]] = {}
        self._room = Room()
        self._overheated = False
        self._since_heartbeat = self._since_report = 0.0

    def announce(self) -> None:
        self._tell(self._telemetry_topic, "status", {"status": "online", "state": self.state})

    def leave(self) -> None:
        self._tell(self._telemetry_topic, "status", {"status": "offline"})

    def report(self) -> None:
        self._since_report = 0
        self._tell(self._telemetry_topic, "state", self.state)
        temperature = self.state["current_temperature"]
        was_overheated, self._overheated = self._overheated, temperature > OVERHEATS_ABOVE
        if self._overheated and not was_overheated:
            self._tell(self._event_topic, "event", {"event": "overheat", "current_temperature": temperature})

    def nudge(self, property: str, value: Any) -> None:
        values, fault = readings({property: value}, _CAPABILITIES.properties)
        if fault:
            raise Refused(f"{self.id} cannot take that: {fault}.")
        super().nudge(property, values[property])

    def tick(self, seconds: float) -> None:
        self._since_heartbeat += seconds
        self._since_report += seconds
        before = self.state["current_temperature"]
        after = self._room.reading_after(seconds, before, self.state["target_temperature"], self.state["mode"])
        if after != before or self._since_report >= REPORT_SECONDS:
            self.state["current_temperature"] = after
            self.report()
        if self._since_heartbeat >= HEARTBEAT_SECONDS:
            self._since_heartbeat = 0
            self._tell(self._telemetry_topic, "status", {"status": "online"})

    def receive(self, topic: str, payload: bytes) -> None:
        command = parse_object(payload)
        if not isinstance(request_id := command.get("requestId"), str):
            raise BadPayload("the command has no requestId")
        self.commands.append(command)
        if request_id not in self._answers:
            self._answers[request_id] = self._carry_out(command)
        code, text = self._answers[request_id]
        if len(self._answers) > _REMEMBERED:
            del self._answers[next(iter(self._answers))]
        self.send(self._response_topic, {"code": code, "msg": text, "requestId": request_id, "ts": self._now()})
        if code == 0 and command["cmd"] != "notify":
            self.report()

    def _carry_out(self, command: dict[str, Any]) -> tuple[int, str]:
        name, given, metadata = command.get("cmd"), command.get("params"), command.get("metadata")
        expires_at = number(metadata.get("expiresAt")) if isinstance(metadata, dict) else None
        if expires_at is not None and expires_at < self._now():
            return 408, "the command came too late"
        if not isinstance(name, str) or name not in _CAPABILITIES.commands:
            return 404, "no such command"
        parameters = _CAPABILITIES.commands[name].parameters
        values, fault = readings(given if isinstance(given, dict) else {}, parameters)
        if fault or not values:
            return 422, fault or f"{name} needs {', '.join(parameters)}"
        if name == "notify":
            self.reminders.append(values["text"])
        else:
            self.state.update(values)
        return 0, "ok"

    def _tell(self, topic: str, kind: str, data: dict[str, Any]) -> None:
        self.send(topic, {"type": kind, "data": data, "ts": self._now()})

    def _now(self) -> int:
        return int(self._clock() * 1000)
