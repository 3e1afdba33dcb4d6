"""Run every device definition of zigbee-herdsman-converters through the Zigbee2MQTT adapter.

    npm install --prefix FOLDER --ignore-scripts zigbee-herdsman-converters
    python tools/check_zigbee_converters.py FOLDER

Fails unless every thermostat with a settable setpoint can be scheduled, and no definition is refused.
"""

import gc
import subprocess
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import orjson

from device_adapters.capabilities import Description, Role
from device_adapters.contract import Envelope, Write
from device_adapters.events import Described, Message, Unrecognised
from device_adapters.zigbee2mqtt import Zigbee2MqttAdapter
from gateway.domain.errors import Refused, Unclear
from gateway.domain.values import resolve_write

DUMP = """
const root = process.argv[1];
const {prepareDefinition} = require(root);
const files = require("fs").readdirSync(`${root}/dist/devices`).filter(f => f.endsWith(".js") && f !== "index.js");
const all = files.flatMap(file => require(`${root}/dist/devices/${file}`).definitions).map(prepareDefinition);
process.stdout.write(JSON.stringify(all.map(({vendor, model, description, exposes}) => ({
    vendor, model, description,
    exposes: typeof exposes === "function" ? exposes({isDummyDevice: true}, {}) : exposes,
}))));
"""
ENVELOPE = Envelope("1", "timer-001", "run-1", 0, 0)


def load(adapter: Zigbee2MqttAdapter, definitions: list[dict[str, Any]]) -> dict[str, Description]:
    entries = [
        {"ieee_address": f"0x{n:016x}", "friendly_name": f"d{n}", "definition": d} for n, d in enumerate(definitions)
    ]
    payload = orjson.dumps(entries)
    described, longest = {}, 0.0
    gc.freeze()  # or collections would be timed walking this tool's own copy of the definitions
    start = last = time.process_time()
    for event in adapter.decode(Message("zigbee2mqtt/bridge/devices", payload, retained=True)):
        longest, last = max(longest, time.process_time() - last), time.process_time()
        if isinstance(event, Described):
            described[event.description.name] = event.description
        elif isinstance(event, Unrecognised):
            sys.exit(event.reason)
    print(f"{len(described):,} of {len(entries):,} definitions described from {len(payload) / 1e6:.1f} MB")
    print(f"processor time: {last - start:.2f} s, at most {longest * 1000:.0f} ms between events")
    return described


def can_set(adapter: Zigbee2MqttAdapter, device: Description, name: str, keys: list[str]) -> bool:
    """Whether 20°C reaches one of the setpoints in `keys`."""
    try:
        prop, value = resolve_write(device.capabilities, name, 20, "°C")
    except (Refused, Unclear):
        return False
    sent = orjson.loads(adapter.encode(device.id, Write(prop.name, value), ENVELOPE).messages[0].payload)
    return any(sent == {key: 20} for key in keys)


def setpoint_result(adapter: Zigbee2MqttAdapter, device: Description, zones: list[dict[str, Any]]) -> str:
    features = [feature for zone in zones for feature in zone["features"]]
    keys = [f["property"] for f in features if f["name"].endswith("_setpoint") and f["access"] & 2]
    if not keys:
        return "no settable setpoint"
    if can_set(adapter, device, Role.TARGET_TEMPERATURE, keys):
        return "schedulable by role"
    if len(zones) > 1 and all(can_set(adapter, device, key, [key]) for key in keys):
        return "schedulable by naming the zone"
    return "NOT SCHEDULABLE"


def eco_property(device: Description) -> str:
    try:
        return resolve_write(device.capabilities, Role.MODE, "eco", None)[0].name
    except (Refused, Unclear):
        return "(refused)"


def main(folder: str) -> None:
    package = Path(folder).resolve() / "node_modules" / "zigbee-herdsman-converters"
    print(package.name, orjson.loads((package / "package.json").read_bytes())["version"])
    definitions = orjson.loads(subprocess.run(["node", "-e", DUMP, package], stdout=subprocess.PIPE, check=True).stdout)
    adapter = Zigbee2MqttAdapter({}, "check")
    described = load(adapter, definitions)
    results, eco = defaultdict(list), Counter[str]()
    for index, definition in enumerate(definitions):
        if zones := [expose for expose in definition["exposes"] if expose["type"] == "climate"]:
            results[setpoint_result(adapter, described[f"d{index}"], zones)].append(definition["model"])
            eco[eco_property(described[f"d{index}"])] += 1
    print(f"{eco.total()} climate definitions")
    for result, models in sorted(results.items()):
        print(f"  {len(models):4} {result}", *(models if len(models) < 20 else ()))
    print("eco:", ", ".join(f"{name} {count}" for name, count in eco.most_common()))
    if "NOT SCHEDULABLE" in results or len(described) < len(definitions):
        sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
