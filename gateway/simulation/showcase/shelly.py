"""A Shelly relay that answers RPC calls."""

from typing import Any

from device_adapters.payloads import BadPayload, is_topic, parse_object
from gateway.simulation.device import SimulatedDevice

_MAC = "020000000003"
_ID = f"shellysimulated-{_MAC}"
_NAME = "Porch light"
_OUTPUT = "switch_0_output"


class ShellySwitch(SimulatedDevice):
    def __init__(self) -> None:
        super().__init__(f"shelly:{_ID}", [f"{_ID}/rpc"], {_OUTPUT: False})

    @property
    def _switch(self) -> dict[str, Any]:
        return {"id": 0, "output": self.state[_OUTPUT]}

    def announce(self) -> None:
        self.send(f"{_ID}/online", "true")

    def leave(self) -> None:
        self.send(f"{_ID}/online", "false")

    def report(self) -> None:
        self.send(f"{_ID}/events/rpc", {"src": _ID, "method": "NotifyStatus", "params": {"switch:0": self._switch}})

    def receive(self, topic: str, payload: bytes) -> None:
        call, was_on = parse_object(payload), self.state[_OUTPUT]
        if not is_topic(caller := call.get("src")) or caller == _ID:
            raise BadPayload("the call names nobody to answer")
        self.send(f"{caller}/rpc", {"id": call.get("id"), "src": _ID, "dst": caller, **self._outcome(call)})
        if self.state[_OUTPUT] != was_on:
            self.report()

    def _outcome(self, call: dict[str, Any]) -> dict[str, Any]:
        match call.get("method"), call.get("params"):
            case "Shelly.GetDeviceInfo", _:
                return {"result": {"id": _ID, "mac": _MAC, "name": _NAME, "app": "Simulated", "gen": 2}}
            case "Shelly.GetConfig", _:
                return {"result": {"switch:0": {"id": 0}, "sys": {"ui_data": {"consumption_types": ["lights"]}}}}
            case "Shelly.GetStatus", _:
                return {"result": {"switch:0": self._switch}}
            case "Switch.GetStatus", {"id": 0}:
                return {"result": self._switch}
            case "Switch.Set", {"id": 0, "on": bool(on)}:
                was_on, self.state[_OUTPUT] = self.state[_OUTPUT], on
                return {"result": {"was_on": was_on}}
        return {"error": {"code": 404, "message": "No such method, or not with these arguments"}}
