"""A figure counts only if the work was really done."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Failed(Exception):
    """A trial has no valid figure."""


class Arrival(NamedTuple):
    at: float
    device: str
    parameters: dict[str, Any]


class Expected(NamedTuple):
    due: float
    parameters: dict[str, Any]


def exactly_once(arrivals: Sequence[Arrival], expected: Mapping[str, Expected]) -> None:
    """Each device got its own command once, and not before its time."""
    counts = Counter(arrival.device for arrival in arrivals)
    wanted = [(arrival, expected[arrival.device]) for arrival in arrivals if arrival.device in expected]
    faults = {
        "missing": [device for device in expected if device not in counts],
        "repeated": [device for device, count in counts.items() if count > 1],
        "unexpected": [device for device in counts if device not in expected],
        "wrong": [got.device for got, want in wanted if got.parameters != want.parameters],
        "early": [got.device for got, want in wanted if got.at < want.due],
    }
    if found := [f"{len(devices):,} {fault} (first {devices[0]})" for fault, devices in faults.items() if devices]:
        raise Failed(f"Of {len(expected):,} commands: {', '.join(found)}.")


def all_succeeded(runs: Sequence[Mapping[str, Any]], tasks: Sequence[str]) -> None:
    """Each task has one run on record, and it succeeded."""
    if Counter(run["task_id"] for run in runs) != Counter(tasks):
        raise Failed(f"The {len(runs):,} runs on record are not one for each of the {len(tasks):,} tasks.")
    if bad := [run for run in runs if run["status"] != "succeeded"]:
        raise Failed(f"{len(bad):,} runs did not succeed; the first is {bad[0]['status']}: {bad[0]['error']}")
