"""Score the grammar on files of labelled phrases: right, asked (any refusal) and wrong, with the time to parse.

Usage: python tools/evaluate_language.py [--verbose] [FILE_OR_FOLDER ...]
"""

import argparse
import json
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from device_adapters.capabilities import Capabilities, Command, Kind, Property, Role
from gateway.domain.checks import check_plan
from gateway.domain.errors import Refused
from gateway.domain.plan import Set
from gateway.domain.time import to_instant
from gateway.domain.values import resolve_write
from gateway.language.sentences import understand, understand_timing
from gateway.language.understanding import Context

SAMPLES = Path(__file__).resolve().parents[2] / "shared" / "language-samples"
Case = dict[str, Any]


@dataclass(frozen=True)
class Device:
    id: str
    name: str
    capabilities: Capabilities
    tags: tuple[str, ...] = ()


class Directory:
    revision = 0

    def __init__(self, devices: Sequence[Device]) -> None:
        self._devices = {device.id: device for device in devices}

    def __iter__(self) -> Iterator[Device]:
        return iter(self._devices.values())

    def get(self, device_id: str) -> Device | None:
        return self._devices.get(device_id)

    def tagged(self, tag: str) -> list[Device]:
        return [device for device in self if tag in device.tags]


def _device(kind: Kind, **properties: dict[str, Any]) -> Device:
    declared = {name: Property(name=name, role=Role(name), writable=True, **rest) for name, rest in properties.items()}
    # As in a DeviceSpec, where a command's name may spell the start of a sentence.
    setters = [Command(name=f"set_{name}", parameters={name: prop}, sets=(name,)) for name, prop in declared.items()]
    commands = {command.name: command for command in setters}
    return Device(kind.value, "Sample", Capabilities(kind=kind, properties=declared, commands=commands))


_POWER = {"type": "bool", "on": "on", "off": "off"}
_PERCENT = {"type": "int", "unit": "%", "min": 0, "max": 100}
_MODES = {"type": "enum", "values": ("off", "heat", "cool", "auto", "dry", "fan_only")}
DEVICES = Directory(
    [
        _device(Kind.THERMOSTAT, target_temperature={"type": "float"}, mode=_MODES),
        _device(Kind.LIGHT, power=_POWER, brightness=_PERCENT, color={"type": "string"}),
        _device(Kind.SWITCH, power=_POWER),
        _device(Kind.FAN, power=_POWER, speed=_PERCENT),
        _device(Kind.COVER, position=_PERCENT),
    ]
)


def command_outcome(case: Case) -> tuple[object, object]:
    """What the sentence writes, and what it should. A temperature is compared as it was spoken."""
    device = DEVICES.get(case["device_kind"])
    assert device
    understood = understand(case["text"], Context(0, "UTC", [device], DEVICES))
    expected = [(case["expect"]["property"], case["expect"]["value"])]
    if understood.schedule or not understood.plan:
        return understood.schedule, expected
    check_plan(understood.plan, {device.id: device})
    found: list[object] = []
    for step in understood.plan.steps:
        if isinstance(step, Set):
            prop, value = resolve_write(device.capabilities, step.property, step.value, None)
            found.append((prop.name, value))
        else:
            found.append(step)
    return found, expected


def schedule_outcome(case: Case) -> tuple[object, object]:
    now = to_instant(datetime.fromisoformat(case["now"]))
    schedule, named = understand_timing(case["text"], now, case["timezone"])
    if schedule is None:
        raise Refused("No timing was found.")
    timezone = named or case["timezone"]
    schedule.check(now, timezone)
    found = list(islice(schedule.upcoming(schedule.first(now, timezone), timezone), 3))
    return found, [to_instant(datetime.fromisoformat(instant)) for instant in case["next"]]


def verdict(case: Case) -> tuple[str, str]:
    try:
        found, expected = (command_outcome if "expect" in case else schedule_outcome)(case)
    except Refused as question:
        return "asked", str(question)
    return ("right", "") if found == expected else ("wrong", f"got {found}, expected {expected}")


def report(path: Path, *, verbose: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    milliseconds = []
    for case in json.loads(path.read_text(encoding="utf-8"))["cases"]:
        started = time.process_time()
        outcome, detail = verdict(case)
        milliseconds.append((time.process_time() - started) * 1000)
        counts[outcome] += 1
        if outcome == "wrong" or (verbose and detail):
            print(f"  {outcome}: {case['text']!r}: {detail}")
    print(
        f"{path.name}: {counts['right']} right, {counts['asked']} asked, {counts['wrong']} wrong of {counts.total()}; "
        f"median {statistics.median(milliseconds):.2f} ms, slowest {max(milliseconds):.2f} ms"
    )
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[SAMPLES])
    parser.add_argument("--verbose", action="store_true", help="also show each question")
    arguments = parser.parse_args()
    files = [file for path in arguments.paths for file in (sorted(path.glob("*.json")) if path.is_dir() else [path])]
    if missing := [str(file) for file in files if not file.is_file()] or ([] if files else ["those folders"]):
        parser.error(f"no sample file at {missing[0]}; name a JSON file of cases, or a folder of them")
    started = time.process_time()
    understand_timing("every day at noon in Paris", 0, "UTC")
    print(f"Grammar loaded in {(time.process_time() - started) * 1000:.0f} ms")
    wrong = sum(report(file, verbose=arguments.verbose)["wrong"] for file in files)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
