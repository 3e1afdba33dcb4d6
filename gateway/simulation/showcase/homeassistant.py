"""An air conditioner that announces itself by Home Assistant discovery, and thinks in Fahrenheit."""

from device_adapters.payloads import number, parse_text
from gateway.simulation.device import SimulatedDevice
from gateway.simulation.room import Room

_NODE = "simulated-office"
_LOWEST, _HIGHEST = 45, 90
_CHOICES = {"mode": ["off", "heat", "cool", "auto"], "preset": ["none", "eco"]}
_CONFIG = {
    "~": _NODE,
    "name": None,
    "uniq_id": f"{_NODE}-climate",
    "dev": {"ids": [_NODE], "name": "Office air conditioner", "mf": "Simulated"},
    "avty_t": "~/status",
    "temp_unit": "F",
    "min_temp": _LOWEST,
    "max_temp": _HIGHEST,
    "temp_step": 1,
    "modes": _CHOICES["mode"],
    "pr_modes": ["eco"],
    "curr_temp_t": "~/current_temperature",
    "temp_stat_t": "~/target_temperature",
    "temp_cmd_t": "~/target_temperature/set",
    "mode_stat_t": "~/mode",
    "mode_cmd_t": "~/mode/set",
    "pr_mode_stat_t": "~/preset",
    "pr_mode_cmd_t": "~/preset/set",
}


class DiscoveryClimate(SimulatedDevice):
    def __init__(self) -> None:
        state = {"current_temperature": 70.0, "target_temperature": 70, "mode": "auto", "preset": "none"}
        topics = [f"{_NODE}/{name}/set" for name in ("target_temperature", *_CHOICES)]
        super().__init__(f"homeassistant:{_NODE}", topics, state)
        self._room = Room(fahrenheit=True)

    def announce(self) -> None:
        self.send(f"homeassistant/climate/{_NODE}/config", _CONFIG)
        self.send(f"{_NODE}/status", "online")
        self.report()

    def leave(self) -> None:
        self.send(f"{_NODE}/status", "offline")

    def report(self) -> None:
        for name, value in self.state.items():
            self.send(f"{_NODE}/{name}", value)

    def receive(self, topic: str, payload: bytes) -> None:
        name, text = topic.split("/")[1], parse_text(payload)
        if text in _CHOICES.get(name, ()):
            self.nudge(name, text)
        elif name not in _CHOICES and (degrees := number(text)) and _LOWEST <= degrees <= _HIGHEST:
            self.nudge(name, degrees)

    def tick(self, seconds: float) -> None:
        state = self.state
        mode = "eco" if state["preset"] == "eco" and state["mode"] != "off" else state["mode"]
        reading = self._room.reading_after(seconds, state["current_temperature"], state["target_temperature"], mode)
        self.nudge("current_temperature", reading)
