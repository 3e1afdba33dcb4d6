"""A very large home is announced while tasks keep coming due."""

import time
from typing import Any

import orjson

from bench import checks, thermostats, wire, workloads
from bench.programs import wait_until
from bench.scenarios.bursts import runs_of
from bench.trial import Trial, sleep_until

LIST_BYTES_PER_SIZE = 500
CONFIGS_PER_SIZE = 2

_WATCHED_SECONDS = 30
_AFTERMATH_SECONDS = 2  # in which what was discovered is saved
_MODELS = 100


def _load(trial: Trial, packets: bytes, devices: int) -> None:
    count = int(_WATCHED_SECONDS / workloads.GAP_SECONDS)
    gateway = trial.gateway(count)
    due = trial.due_after(1)
    tasks, expected = workloads.spread(count, due)
    created = trial.create(gateway, tasks, due)
    with trial.span(gateway.process, due):
        started = time.perf_counter()
        trial.broker.publish(packets)
        wait_until(lambda: sum(gateway.api.get("/status")["devices"].values()) >= count + devices, "discovery", 0.05)
        trial.figures["seconds"] = time.perf_counter() - started
        until = time.time() + _AFTERMATH_SECONDS
        sleep_until(until)
    watched = {device: command for device, command in expected.items() if command.due <= until}
    trial.fleet.expect(len(watched))
    trial.fleet.wait()
    lateness = trial.fleet.lateness(watched, ignoring=expected.keys() - watched.keys())
    checks.all_succeeded(runs_of(gateway.api, created[: len(watched)]), created[: len(watched)])
    trial.figures |= {"latest_ms": 1000 * max(lateness), "devices": devices}


def _expose(kind: str, name: str, access: int, **more: Any) -> dict[str, Any]:
    description = f"The {name} of this device, explained at about the length that converters explain it"
    return {"type": kind, "name": name, "property": name, "access": access, "description": description, **more}


def _valve(number: int) -> dict[str, Any]:
    model = number % _MODELS
    climate = [
        _expose("numeric", "occupied_heating_setpoint", 7, unit="°C", value_min=5, value_max=30, value_step=0.5),
        _expose("numeric", "local_temperature", 5, unit="°C"),
        _expose("enum", "system_mode", 7, values=["off", "heat", "auto"]),
    ]
    settings = [_expose("numeric", f"setting_{model}_{index}", 7, value_min=0, value_max=100) for index in range(20)]
    exposes = [{"type": "climate", "features": climate}, *settings]
    return {
        "ieee_address": f"0x{number + 1:016x}",
        "friendly_name": f"Valve {number}",
        "type": "EndDevice",
        "power_source": "Battery",
        "definition": {"vendor": "Bench", "model": f"V{model}", "description": "Radiator valve", "exposes": exposes},
    }


def zigbee(trial: Trial) -> None:
    count = trial.options.size * LIST_BYTES_PER_SIZE // len(orjson.dumps(_valve(0))) + 1
    listing = orjson.dumps([_valve(number) for number in range(count)])
    _load(trial, wire.publish(b"zigbee2mqtt/bridge/devices", listing, retain=True), count)


def _entities(node: str) -> dict[str, dict[str, Any]]:
    def sensor(name: str, unit: str) -> dict[str, Any]:
        template = f"{{{{ value_json.{name} | float(0) | round(1) }}}}"
        return {"name": name, "dev_cla": name, "unit_of_meas": unit, "stat_t": "~/state", "val_tpl": template}

    climate = {
        "name": None,
        "modes": ["off", "heat"],
        "mode_cmd_t": "~/mode/set",
        "temp_cmd_t": "~/target/set",
        "temp_stat_t": "~/state",
        "temp_stat_tpl": "{{ value_json.target }}",
    }
    return {
        f"climate/{node}/heater": climate,
        f"switch/{node}/pump": {"name": "Pump", "cmd_t": "~/pump/set", "stat_t": "~/pump"},
        f"binary_sensor/{node}/window": {"name": "Window", "dev_cla": "window", "stat_t": "~/window"},
        f"sensor/{node}/humidity": sensor("humidity", "%"),
        f"sensor/{node}/voltage": sensor("voltage", "V"),
    }


def home_assistant(trial: Trial) -> None:
    count, packets = trial.options.size * CONFIGS_PER_SIZE // len(_entities("")), []
    for node in map(thermostats.name, range(count)):
        common = {"~": f"rooms/{node}", "avty_t": "~/status", "dev": {"ids": [node], "name": f"Room {node}"}}
        for path, entity in _entities(node).items():
            config = orjson.dumps(common | entity | {"uniq_id": path})
            packets.append(wire.publish(f"homeassistant/{path}/config".encode(), config, retain=True))
    _load(trial, b"".join(packets), count)
