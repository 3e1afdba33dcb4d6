"""A Tasmota plug with one relay."""

from device_adapters.payloads import parse_text
from gateway.simulation.device import SimulatedDevice

_MAC = "020000000002"
_TOPIC = "simulated-plug"
_CONFIG = {
    "mac": _MAC,
    "dn": "Coffee plug",
    "hn": _TOPIC,
    "md": "Simulated plug",
    "t": _TOPIC,
    "ft": "%prefix%/%topic%/",
    "tp": ["cmnd", "stat", "tele"],
    "state": ["OFF", "ON", "TOGGLE", "HOLD"],
    "onln": "Online",
    "ofln": "Offline",
    "rl": [1],
    "lt_st": 0,
}
# Tasmota ignores the case of a command, but a subscription cannot.
_COMMANDS = ("POWER", "Power", "POWER1", "Power1", "State", "Status", "ThermostatModeSet1")


class TasmotaPlug(SimulatedDevice):
    def __init__(self) -> None:
        super().__init__(f"tasmota:{_MAC}", [f"cmnd/{_TOPIC}/{command}" for command in _COMMANDS], {"POWER": "OFF"})

    def announce(self) -> None:
        self.send(f"tasmota/discovery/{_MAC}/config", _CONFIG)
        self.send(f"tele/{_TOPIC}/LWT", "Online")

    def leave(self) -> None:
        self.send(f"tele/{_TOPIC}/LWT", "Offline")

    def report(self) -> None:
        self.send(f"tele/{_TOPIC}/STATE", self.state)

    def receive(self, topic: str, payload: bytes) -> None:
        command, word = topic.rpartition("/")[2].upper(), parse_text(payload).upper()
        if command.startswith("POWER") and word in ("ON", "OFF"):
            self.state["POWER"] = word
        if command == "STATUS":
            self.send(f"stat/{_TOPIC}/STATUS10", {"StatusSNS": {}})
        else:
            self.send(f"stat/{_TOPIC}/RESULT", {"Command": "Unknown"} if "THERMOSTAT" in command else self.state)
