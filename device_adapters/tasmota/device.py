"""One Tasmota device: replies and telemetry in, commands and queries out."""

import colorsys
import re
from collections.abc import Iterator
from typing import Any

from device_adapters.capabilities import Capabilities, Description, Role
from device_adapters.contract import Call, CannotEncode, Encoded, Write
from device_adapters.events import Answered, Described, Event, Message, Query, Reported
from device_adapters.payloads import number, reading
from device_adapters.roles import is_guarded
from device_adapters.tasmota.config import read_config
from device_adapters.tasmota.model import THERMOSTAT_MODES, capabilities_for
from device_adapters.tasmota.sensors import readings

_MAX_SENSORS = 256
_THERMOSTAT = ("ThermostatModeSet", "TempTargetSet", "TempMeasuredSet")
_SHUTTER = re.compile(r"Shutter(\d)")
_HEX_COLOR = re.compile(r"[0-9a-fA-F]{6,10}")
_COLOR_SLACK = 8  # of 255: the lamp keeps whole degrees of hue and whole percent of saturation


class Device:
    def __init__(self, mac: str, document: dict[str, Any]) -> None:
        self.id, self._mac = f"tasmota:{mac}", mac
        self.configure(document)
        self.sensors: dict[str, str] = {}  # units by name
        self.thermostat_unit: str | None = None  # None unless the thermostat driver is in use
        self._described: Description | None = None
        self._request: tuple[str, str, Any] | None = None  # the unanswered command, its token and its value
        self._probing = False

    def configure(self, document: dict[str, Any]) -> None:
        self.config = read_config(self._mac, document)
        self._document = {key: value for key, value in document.items() if key not in ("ip", "sw")}

    def describe(self) -> list[Event]:
        """Nothing if it is as last described."""
        model = (self.config.hardware, tuple(sorted(self.sensors.items())), self.thermostat_unit)
        plain = capabilities_for(*model, False)
        # A relay may work a door, and then only its name says so.
        names = (self.config.name, *self.config.hardware.labels)
        guarded = any(is_guarded(plain.properties.values(), name) for name in names)
        self.capabilities: Capabilities = capabilities_for(*model, guarded)
        memo = {"config": self._document, "sensors": dict(self.sensors), "thermostat_unit": self.thermostat_unit}
        if self._described and self._described.memo == memo:
            return []
        self._described = Description(
            id=self.id,
            name=self.config.name,
            capabilities=self.capabilities,
            identities=(f"mac:{self._mac.lower()}",),
            memo=memo,
        )
        return [Described(self._described)]

    def _message(self, command: str, parameter: object = "") -> Message:
        return Message(f"{self.config.command}/{command}", str(parameter).encode())

    def poll(self, name: str) -> list[Message]:
        if name in _THERMOSTAT:
            return [self._message(f"{name}1")]
        return [self._message("Status", 10) if name in self.sensors or "Shutter" in name else self._message("State")]

    def refresh(self) -> list[Event]:
        """State is not retained, and the thermostat driver is not announced, so ask."""
        self._probing = not self.thermostat_unit and any(self.config.hardware.outputs)
        queries = [self._message("State"), self._message("Status", 10)]
        queries += self.poll(_THERMOSTAT[0]) if self._probing else []
        return [*map(Query, queries), *(self._ask_thermostat() if self.thermostat_unit else ())]

    def _ask_thermostat(self) -> list[Event]:
        return [Query(self._message(f"{command}1")) for command in ("TempFormatSet", *_THERMOSTAT)]

    def encode(self, request: Write | Call, token: str) -> Encoded:
        if isinstance(request, Call):
            if request.command not in self.capabilities.commands:
                raise CannotEncode(f"{self.config.name} has no command {request.command!r}")
            self._request = (request.command, token, None)
            return Encoded([self._message(request.command)], token=token)
        name, value = request.property, request.value
        prop = self.capabilities.properties.get(name)
        if prop is None or not prop.writable:
            raise CannotEncode(f"{self.config.name} has no settable property {name!r}")
        command, parameter, expects = name, value, {name: value}
        hardware = self.config.hardware
        if name in _THERMOSTAT:
            command = f"{name}1"
            parameter = THERMOSTAT_MODES.index(value) if prop.role is Role.MODE else value
        elif prop.role is Role.COLOR:
            command = "Color2"  # unlike `Color`, it leaves the brightness alone
            parameter = f"{value}=" if hardware.split_light else value
        elif name == "Dimmer":
            command = "Dimmer3" if hardware.tuya else name
            if value == 0 and "20" not in hardware.options and "POWER" in self.capabilities.properties:
                expects = {"POWER": hardware.off}  # the lamp goes off and may remember its level
        self._request = (name, token, value)
        # The driver cuts a target down to tenths, in Celsius.
        tolerance = 1 if prop.role is Role.POSITION else 0.21 if prop.unit == "°F" else 0.11 if prop.step else 0
        return Encoded([self._message(command, parameter)], token=token, expects=expects, tolerance=tolerance)

    def learn_sensors(self, report: dict[str, Any], *, complete: bool) -> dict[str, Any]:
        """Gives the readings. A `complete` report replaces the known sensors; any other can only add to them."""
        self.sensors = {} if complete else dict(self.sensors)
        values = {}
        for name, unit, value in readings(report):
            if name in self.sensors or len(self.sensors) < _MAX_SENSORS:
                self.sensors[name], values[name] = unit, value
        return values

    def read_sensors(self, report: dict[str, Any], *, fresh: bool, complete: bool = False) -> list[Event]:
        before, values = self.sensors, self.learn_sensors(report, complete=complete)
        events = self.describe() if self.sensors != before else []
        if isinstance(report.get("Thermostat0"), dict):
            events += self.enable_thermostat()
        return events + self._reported(values | dict(_shutters(report)), fresh=fresh)

    def enable_thermostat(self) -> list[Event]:
        if self.thermostat_unit:
            return []
        self.thermostat_unit = "°C"
        return self.describe() + self._ask_thermostat()

    def read_state(self, state: dict[str, Any], *, fresh: bool, is_reply: bool) -> list[Event]:
        values = {**state, **dict(_shutters(state)), "Color": _color(state)}
        # Whether the first output or thermostat is numbered depends on options and versions.
        for name in ("POWER", "TempFormatSet", *_THERMOSTAT):
            values[name] = values[f"{name}1"] = state.get(name, state.get(f"{name}1"))
        events = self._read_thermostat(values)
        # The reply to ShutterPosition names the target, before the motor has run.
        targets = {key: values.pop(key) for key in state if key.startswith("ShutterPosition")}
        events += self._reported(targets, fresh=fresh, echo=True) + self._reported(values, fresh=fresh)
        return events + (self._answer(state, values | targets) if fresh and is_reply else [])

    def _read_thermostat(self, values: dict[str, Any]) -> list[Event]:
        events: list[Event] = []
        if (mode := number(values["ThermostatModeSet"])) is not None:
            self._probing = False
            values["ThermostatModeSet"] = dict(enumerate(THERMOSTAT_MODES)).get(int(mode))
            # Some builds carry the driver on every plug, so it counts only once it has been seen running.
            events += self.enable_thermostat() if mode else []
        if self.thermostat_unit and values["TempFormatSet"] in (0, 1):
            self.thermostat_unit = "°F" if values["TempFormatSet"] else "°C"
            events += self.describe()
        return events

    def _answer(self, reply: dict[str, Any], values: dict[str, Any]) -> list[Event]:
        """Replies carry no request id, so one counts only where nothing else explains it."""
        failure = reply.get("Command") if reply.get("Command") in ("Unknown", "Error") else None
        if failure and self._probing:
            self._probing = False
            return []
        if self._request is None:
            return []
        name, token, wanted = self._request
        got = values.get(name)
        if failure and name.upper() in str(reply.get("Input", name)).upper():
            self._request = None
            return [Answered(self.id, token, ok=False, detail=f"the device answered {failure!r} to {name}")]
        if got is None or (name == "Color" and not _is_near(got, wanted)):
            return []
        self._request = None
        return [Answered(self.id, token, ok=True)] if name == "Color" or name in self.capabilities.commands else []

    def _reported(self, values: dict[str, Any], *, fresh: bool, echo: bool = False) -> list[Event]:
        known = self.capabilities.properties
        found = {name: reading(known[name], value) for name, value in values.items() if name in known}
        found = {name: value for name, value in found.items() if value is not None}
        return [Reported(self.id, found, fresh=fresh, echo=echo)] if found else []


def _shutters(report: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, content in report.items():
        if isinstance(content, dict) and (shutter := _SHUTTER.fullmatch(key)):
            yield f"ShutterPosition{shutter[1]}", content.get("Position")


def _color(state: dict[str, Any]) -> str | None:
    """At full brightness: `Color` itself is scaled by the dimmer, and so is coarse when that is low."""
    text = str(state.get("Color"))
    rgb = list(bytes.fromhex(text[:6])) if _HEX_COLOR.fullmatch(text) else _three_numbers(text, 255)
    if not rgb or not max(rgb):
        return None
    if max(rgb) < 255 and (hsb := _three_numbers(str(state.get("HSBColor")), 360)):
        rgb = [round(255 * part) for part in colorsys.hsv_to_rgb(hsb[0] / 360, min(hsb[1], 100) / 100, 1)]
    return "#" + _brightest(bytes(rgb)).hex()


def _three_numbers(text: str, highest: int) -> list[int]:
    found = [part for part in map(number, text.split(",")[:3]) if isinstance(part, int) and 0 <= part <= highest]
    return found if len(found) == 3 else []


def _brightest(rgb: bytes) -> bytes:
    return bytes(round(channel * 255 / (max(rgb) or 1)) for channel in rgb)


def _is_near(reported: str, wanted: str) -> bool:
    pairs = zip(bytes.fromhex(reported[1:]), _brightest(bytes.fromhex(wanted[1:])), strict=True)
    return all(abs(got - asked) <= _COLOR_SLACK for got, asked in pairs)
