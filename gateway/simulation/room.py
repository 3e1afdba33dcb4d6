"""A room that drifts towards what its heating or cooling aims at, or else towards the outdoors."""

import math

OUTDOORS = 12.0
ECO_SETBACK = 3.0
_DRIVEN_SECONDS = 1800
_IDLE_SECONDS = 4 * 3600


class Room:
    def __init__(self, *, fahrenheit: bool = False) -> None:
        self._zero = 32 if fahrenheit else 0
        self._degrees_per_kelvin = 1.8 if fahrenheit else 1.0
        self._exact = 0.0  # finer than a sensor shows, or small steps would be rounded away

    def reading_after(self, seconds: float, reading: float, target: float, mode: str) -> float:
        """A `reading` other than the last one given means that the room was nudged."""
        start = self._exact if round(self._exact, 1) == reading else reading
        start, target = ((degrees - self._zero) / self._degrees_per_kelvin for degrees in (start, target))
        self._exact = temperature_after(seconds, start, target, mode) * self._degrees_per_kelvin + self._zero
        return round(self._exact, 1)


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
