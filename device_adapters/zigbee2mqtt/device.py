"""One Zigbee device: its state messages in, its `/set` and `/get` out."""

import re
from collections import deque
from typing import Any

import orjson

from device_adapters.capabilities import Description, Property, Role
from device_adapters.contract import Call, CannotEncode, Encoded, Write
from device_adapters.events import Answered, Event, Happened, Message, Query, Reported
from device_adapters.payloads import is_id, parse_object, printable, reading
from device_adapters.zigbee2mqtt.color import hex_color
from device_adapters.zigbee2mqtt.evidence import Request, Witness
from device_adapters.zigbee2mqtt.exposes import Model

# The bridge would ignore or misread a request to such a name, but also takes the address.
_UNADDRESSABLE = re.compile(r"^bridge|/(set|get)(/|$)")


class Device:
    def __init__(self, address: str, base: str, name: str, model: Model) -> None:
        self.id = f"zigbee2mqtt:{address}"
        self.address, self.base, self.name, self.model = address, base, name, model
        self.available, self.disabled = True, False
        self.witness = Witness()
        self._unheard: deque[bytes] = deque(maxlen=8)  # our requests that the broker has not shown back to us
        self._hears_itself = False

    @property
    def _properties(self) -> dict[str, Property]:
        return self.model.capabilities.properties

    def description(self) -> Description:
        return Description(
            id=self.id,
            name=printable(self.name),
            capabilities=self.model.capabilities_for(self.name),
            mesh=f"zigbee2mqtt:{self.base}",
            identities=(f"ieee:{self.address}",),
            memo={"base": self.base, "name": self.name, "definition": self.model.spec},
        )

    def _message(self, verb: str, body: dict[str, Any]) -> Message:
        name = self.address if _UNADDRESSABLE.search(self.name) else self.name
        return Message(f"{self.base}/{name}/{verb}", orjson.dumps(body))

    def get(self, keys: list[str]) -> list[Message]:
        keys = [key for key in keys if key in self._properties and self._properties[key].pollable]
        # Where the broker shows us our own requests, only what follows one can be its answer.
        if not self._hears_itself:
            for key in keys:
                self.witness.asked(key)
        return [self._message("get", dict.fromkeys(keys, ""))] if keys else []

    def encode(self, request: Write | Call, request_id: str) -> Encoded:
        if isinstance(request, Call):
            if request.command not in self.model.capabilities.commands:
                raise CannotEncode(f"{self.name} has no command {request.command!r}")
            return Encoded([self._set(request.command, self.model.presses.get(request.command, request.parameters))])
        prop, value = self._properties.get(request.property), request.value
        if prop is None or not prop.writable:
            raise CannotEncode(f"{self.name} has no settable property {request.property!r}")
        if prop.type == "color":
            # A lamp moves a colour into its own gamut, so no reported value can be foreseen.
            self.witness.requested(prop.name, Request(None, ours=True, token=request_id))
            return Encoded([self._set(prop.name, {"hex": value})], token=request_id)
        messages = [self._set(prop.name, value)]
        power = self._properties.get(prop.name.replace("brightness", "state"))
        if prop.role is Role.BRIGHTNESS and value == 0 and power:
            prop, value = power, power.off  # the lamp goes off and remembers its level
        if not prop.readable or (prop.role is Role.POSITION and value == "STOP"):
            return Encoded(messages)
        tolerance = 1 if prop.role is Role.POSITION and prop.type in ("int", "float") else 0
        self.witness.requested(prop.name, Request(value, tolerance, ours=True))
        return Encoded(messages, expects={prop.name: value}, tolerance=tolerance)

    def _set(self, key: str, value: Any) -> Message:
        message = self._message("set", {key: value})
        self._unheard.append(message.payload)
        return message

    def is_own_request(self, payload: bytes) -> bool:
        if payload not in self._unheard:
            return False
        self._unheard.remove(payload)
        self._hears_itself = True
        return True

    def overhear(self, verb: str, body: dict[str, Any], endpoint: str) -> None:
        """Anyone's request shapes what the bridge publishes next."""
        for key, value in body.items():
            prop = self._properties.get(f"{key}_{endpoint}") or self._properties.get(key)
            if prop and verb == "get":
                self.witness.asked(prop.name)
            elif prop:
                self.witness.requested(prop.name, Request(reading(prop, value)))

    def report(self, message: Message, *, optimistic: bool) -> list[Event]:
        state = parse_object(message.payload)
        values = {}
        for key, value in state.items():
            if (prop := self._properties.get(key)) is None or not prop.readable:
                continue
            if prop.type == "color":
                value = hex_color(value, state.get(key.replace("color", "color_mode", 1)))
            if (value := reading(prop, value)) is not None:
                values[key] = value
        verdict = self.witness.judge(
            values,
            state.get("last_seen"),
            settable={key for key in values if self._properties[key].writable},
            retained=message.retained,
            optimistic=optimistic,
        )
        reports = (
            Reported(self.id, verdict.cached, fresh=False),
            Reported(self.id, verdict.echoed, echo=True),
            Reported(self.id, verdict.fresh),
        )
        events: list[Event] = [report for report in reports if report.values]
        events += [Answered(self.id, token, ok=True, detail="echoed by the bridge") for token in verdict.answered]
        events += map(Query, self.get(verdict.read_back))
        if is_id(action := state.get("action")) and not message.retained:
            data = {key: value for key, value in values.items() if key.startswith("action_")}
            events.append(Happened(self.id, str(action), data))
        return events
