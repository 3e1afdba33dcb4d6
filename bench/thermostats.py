"""The devices that every scenario commands, on the native protocol."""

from typing import Any

import orjson

from bench import wire

PRODUCT = "thermostat"
ROOM_TEMPERATURE = 31.5
COMMANDS = f"device-agent/{PRODUCT}/device/+/commands"
TELEMETRY = f"v1/{PRODUCT}/+/telemetry"

_MODE = {"type": "enum", "enum": ["off", "heat", "cool", "auto", "eco"]}
SPEC = {
    "name": "Thermostat",
    "properties": {
        "current_temperature": {"type": "float", "unit": "°C"},
        "target_temperature": {"type": "float", "unit": "°C", "min": 5, "max": 35},
        "humidity": {"type": "float", "unit": "%"},
        "mode": _MODE,
    },
    "commands": {
        "set_target_temperature": {"parameters": {"target_temperature": {"type": "float", "required": True}}},
        "set_mode": {"parameters": {"mode": _MODE | {"required": True}}},
    },
}


def name(number: int) -> str:
    return f"t{number:06}"


def device_id(number: int) -> str:
    return f"{PRODUCT}:{name(number)}"


def command_topic(number: int) -> str:
    return COMMANDS.replace("+", name(number))


def report(device: str, state: dict[str, Any]) -> bytes:
    return wire.publish(TELEMETRY.replace("+", device).encode(), orjson.dumps({"type": "state", "data": state}))


def reports(count: int, humidity: float = 40) -> bytes:
    """The whole state of the first `count` devices."""
    state = {"current_temperature": ROOM_TEMPERATURE, "target_temperature": 10, "humidity": humidity, "mode": "heat"}
    return b"".join(report(name(number), state) for number in range(count))
