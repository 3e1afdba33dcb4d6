"""A room that drifts towards what its heating or cooling aims at, or else towards the outdoors."""

import math

OUTDOORS = 12.0
ECO_SETBACK = 3.0
_DRIVEN_SECONDS = 1800
_IDLE_SECONDS = 4 * 3600


def temperature_after(seconds: float, temperature: float, target: float, mode: str) -> float:
    if mode == "eco":
        target -= ECO_SETBACK
    heats, cools = mode in ("heat", "auto", "eco"), mode in ("cool", "auto")
    if (heats and temperature <= target) or (cools and temperature > target):
        return _approach(temperature, target, seconds / _DRIVEN_SECONDS)
    drifted = _approach(temperature, OUTDOORS, seconds / _IDLE_SECONDS)
    return max(drifted, target) if heats else min(drifted, target) if cools else drifted


def _approach(start: float, goal: float, time_constants: float) -> float:
    return goal + (start - goal) * math.exp(-time_constants)
