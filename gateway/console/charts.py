"""Where things go in a chart. Positions are percentages, so the drawing fits any width and its text stays crisp."""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from gateway.console.formats import instant
from gateway.domain.runs import GOOD, RunStatus
from gateway.domain.time import Instant, to_datetime, to_instant
from gateway.service.fleet.readings import ReadingsView
from gateway.store.overview import DeviceRun

_HOUR_MS = 3_600_000


class Span(NamedTuple):
    start: Instant
    end: Instant

    def x(self, at: Instant) -> float:
        return round(min(100, max(0, 100 * (at - self.start) / (self.end - self.start))), 2)


class Tick(NamedTuple):
    at: float
    label: str


class Line(NamedTuple):
    path: str
    low: float
    high: float


class Chart(NamedTuple):
    measured: Line | None
    target: Line | None
    unit: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]


def outcome_on_device(run: DeviceRun) -> str | None:
    """A fleet's run can fail elsewhere and succeed here. None if it left this device alone."""
    if run.actions:
        good = all(action["outcome"] in GOOD for action in run.actions)
        return run.status if run.status == RunStatus.SKIPPED else RunStatus.SUCCEEDED if good else RunStatus.FAILED
    return None if run.actions is not None and run.status == RunStatus.SUCCEEDED else run.status


def chart(measured: ReadingsView | None, target: ReadingsView | None, span: Span, zone: str) -> Chart | None:
    series = [one for one in (measured, target) if one and one["points"]]
    if not series:
        return None
    means = [point["mean"] for one in series for point in one["points"]]
    step = _round_step(max(max(means) - min(means), 2, abs(max(means)) * 1e-6) / 4)
    low, high = math.floor(min(means) / step - 0.2), math.ceil(max(means) / step + 0.2)
    bounds = (low * step, high * step)
    return Chart(
        _line(measured, span, bounds, stepped=False),
        _line(target, span, bounds, stepped=True),
        series[0]["unit"] or "",
        list(_time_ticks(span, zone)),
        [Tick(round(100 * (high - n) / (high - low), 2), f"{n * step:.6g}") for n in range(low, high + 1)],
    )


def _round_step(rough: float) -> float:
    size: float = 10 ** math.floor(math.log10(rough))
    return next(size * factor for factor in (1, 2, 5, 10) if size * factor >= rough)


def _line(series: ReadingsView | None, span: Span, bounds: Sequence[float], *, stepped: bool) -> Line | None:
    """A setting holds until it is changed. A measurement's line breaks where the device was silent."""
    if not series or not (points := series["points"]):
        return None
    period, moves, last = series["step_seconds"] * 1000, [], None
    for point in points:
        at, y = instant(point["at"]), round(100 * (bounds[1] - point["mean"]) / (bounds[1] - bounds[0]), 2)
        x = span.x(at if stepped else at + period // 2)
        if last is None or (not stepped and at - last > max(_HOUR_MS, 2 * period)):
            moves.append(f"M{x} {y}h0")
        else:
            moves.append(f"H{x}V{y}" if stepped else f"L{x} {y}")
        last = at
    path = "".join(moves) + "H100" * stepped
    return Line(path, min(point["min"] for point in points), max(point["max"] for point in points))


def _time_ticks(span: Span, zone: str) -> Iterator[Tick]:
    hours = next(size for size in (1, 2, 4, 12, 24, 120, 24 * 400) if (span.end - span.start) / _HOUR_MS <= 7 * size)
    wall = to_datetime(span.start, zone).replace(hour=0, minute=0, second=0, microsecond=0)
    while (at := to_instant(wall)) < span.end:
        if 3 < span.x(at) < 97:
            label = f"{wall:%H:%M}" if wall.hour else f"{wall:%a}" if hours <= 24 else f"{wall.day} {wall:%b}"
            yield Tick(span.x(at), label)
        wall += timedelta(hours=hours)
