"""A radiator valve with the Zigbee2MQTT bridge in front of it."""

from typing import Any

from device_adapters.payloads import number, parse_object
from gateway.simulation.device import SimulatedDevice
from gateway.simulation.room import Room

# Not the usual base topic: there, this list of one would replace the devices of a real bridge.
_BASE = "simulated-zigbee"
_ADDRESS = "0x0200000000000001"
_NAME = "Bedroom valve"
_TOPIC = f"{_BASE}/{_NAME}"
_SETPOINT = "occupied_heating_setpoint"
_LOWEST, _HIGHEST = 5, 30
_CHOICES = {"system_mode": ["off", "heat"], "preset": ["manual", "eco"]}


def _feature(name: str, kind: str, access: int, **more: Any) -> dict[str, Any]:
    return {"name": name, "property": name, "type": kind, "access": access, **more}


_FEATURES = [
    _feature("local_temperature", "numeric", 5, unit="°C"),
    _feature(_SETPOINT, "numeric", 7, unit="°C", value_min=_LOWEST, value_max=_HIGHEST, value_step=0.5),
    *(_feature(name, "enum", 7, values=values) for name, values in _CHOICES.items()),
]
_ENTRY = {
    "ieee_address": _ADDRESS,
    "friendly_name": _NAME,
    "type": "EndDevice",
    "power_source": "Battery",
    "definition": {"vendor": "Simulated", "model": "valve", "exposes": [{"type": "climate", "features": _FEATURES}]},
}


class ZigbeeValve(SimulatedDevice):
    def __init__(self) -> None:
        state = {"local_temperature": 18.0, _SETPOINT: 18.0, "system_mode": "heat", "preset": "manual"}
        super().__init__(f"zigbee2mqtt:{_ADDRESS}", [f"{_TOPIC}/set", f"{_TOPIC}/get"], state)
        self._room = Room()

    def announce(self) -> None:
        self.send(f"{_BASE}/bridge/state", {"state": "online"})
        self.send(f"{_BASE}/bridge/devices", [_ENTRY])
        self.report()

    def leave(self) -> None:
        self.send(f"{_BASE}/bridge/state", {"state": "offline"})

    def report(self) -> None:
        self.send(_TOPIC, self.state)

    def receive(self, topic: str, payload: bytes) -> None:
        for key, value in parse_object(payload).items() if topic.endswith("/set") else ():
            if value in _CHOICES.get(key, ()):
                self.state[key] = value
            elif key == _SETPOINT and (degrees := number(value)) and _LOWEST <= degrees <= _HIGHEST:
                self.state[key] = degrees
        self.report()

    def tick(self, seconds: float) -> None:
        state = self.state
        mode = "eco" if (state["system_mode"], state["preset"]) == ("heat", "eco") else state["system_mode"]
        self.nudge(
            "local_temperature", self._room.reading_after(seconds, state["local_temperature"], state[_SETPOINT], mode)
        )
