"""A thermostat that follows version 5 of the Homie convention."""

from device_adapters.payloads import number, parse_text
from gateway.simulation.device import SimulatedDevice
from gateway.simulation.room import Room

_ID = "simulated-workshop"
_ROOT = f"homie/5/{_ID}"
_LOWEST, _HIGHEST = 5, 30
_MODES = ("off", "heat", "eco")
_PROPERTIES = {
    "temperature": {"datatype": "float", "unit": "°C"},
    "setpoint": {"datatype": "float", "unit": "°C", "format": f"{_LOWEST}:{_HIGHEST}", "settable": True},
    "mode": {"datatype": "enum", "format": ",".join(_MODES), "settable": True},
}
_DESCRIPTION = {
    "homie": "5.0",
    "version": 1,
    "name": "Workshop heater",
    "nodes": {"heater": {"properties": _PROPERTIES}},
}


class HomieThermostat(SimulatedDevice):
    def __init__(self) -> None:
        state = {"heater_temperature": 16.0, "heater_setpoint": 16.0, "heater_mode": "heat"}
        super().__init__(f"homie:{_ID}", [f"{_ROOT}/heater/{name}/set" for name in ("setpoint", "mode")], state)
        self._room = Room()

    def announce(self) -> None:
        self.send(f"{_ROOT}/$description", _DESCRIPTION)
        self.send(f"{_ROOT}/$state", "ready")
        self.report()

    def leave(self) -> None:
        self.send(f"{_ROOT}/$state", "disconnected")

    def report(self) -> None:
        for name in _PROPERTIES:
            self.send(f"{_ROOT}/heater/{name}", self.state[f"heater_{name}"])

    def receive(self, topic: str, payload: bytes) -> None:
        name, text = topic.split("/")[-2], parse_text(payload)
        if name == "mode" and text in _MODES:
            self.nudge("heater_mode", text)
        elif name == "setpoint" and (degrees := number(text)) and _LOWEST <= degrees <= _HIGHEST:
            self.nudge("heater_setpoint", degrees)

    def tick(self, seconds: float) -> None:
        reading, target, mode = (self.state[f"heater_{name}"] for name in _PROPERTIES)
        self.nudge("heater_temperature", self._room.reading_after(seconds, reading, target, mode))
