"""A device's week: its main setting as bands, and its runs as marks, past and planned."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from device_adapters.capabilities import Property, Role
from gateway.console.charts import Span, outcome_on_device
from gateway.console.formats import instant, link
from gateway.domain import ids
from gateway.domain.runs import GOOD, Outcome
from gateway.domain.time import Instant, to_datetime, to_instant, zone
from gateway.domain.units import unit_of
from gateway.domain.values import is_number, value_text
from gateway.service.fleet.readings import ReadingsView
from gateway.service.planning.entries import EntryView
from gateway.store.overview import DeviceRun

WARMTH_STEPS = (17, 19, 21, 23)  # °C; the script that draws a programme is given the same

Change = tuple[Instant, Any]  # a value of None is unknown


class Band(NamedTuple):
    x: float
    width: float
    label: str
    tone: str
    times: str


class Mark(NamedTuple):
    at: Instant
    kind: str  # a run's status, or planned, conditional or skip
    text: str
    href: str


class Day(NamedTuple):
    date: date
    bands: list[Band]
    marks: list[tuple[float, str, Mark]]  # each with its place and its time
    now: float | None


def midnight(day: date, timezone: str) -> Instant:
    return to_instant(datetime.combine(day, time(), zone(timezone)))


def past_changes(prop: Property, runs: Sequence[DeviceRun], history: ReadingsView | None) -> list[Change]:
    """Runs give the exact times, and readings add what was changed by hand."""
    written = [
        (run.at, action["value"])
        for run in reversed(runs)
        for action in run.actions or ()
        if action.get("property") == prop.name and action["outcome"] in GOOD - {Outcome.SUPERSEDED}
    ]
    points, period = (history["points"], history["step_seconds"] * 1000) if history else ([], 1)
    exact = {at - at % period for at, _ in written}
    steady = [(instant(point["at"]), point["min"]) for point in points if point["min"] == point["max"]]
    steady = [(at, value) for at, value in steady if at not in exact]
    return sorted(steady + written, key=lambda change: change[0])


def planned_changes(prop: Property, value: Any, entries: Sequence[EntryView]) -> Iterator[Change]:
    """From the present value on. A write that depends on a condition is only marked, since it may not happen."""
    writes = [(instant(entry["at"]), write) for entry in entries for write in entry["writes"]]
    back: Change | None = None
    for at, write in writes:
        if write["property"] != prop.name or write["conditional"]:
            continue
        if back and back[0] <= at:
            yield back
            value = back[1]
        back = (at + 1000 * write["for_seconds"], value) if write["for_seconds"] else None
        value = value + write["by"] if write["by"] is not None and is_number(value) else write["value"]
        yield at, value
    if back:
        yield back


def marks(runs: Sequence[DeviceRun], entries: Sequence[EntryView]) -> Iterator[Mark]:
    for run in reversed(runs):
        status = outcome_on_device(run) or "nothing to do"
        yield Mark(run.at, status, f"{run.task_name}: {status}", link("runs", ids.run_id(run.id)))
    for entry in entries:
        maybe = any(one["conditional"] for one in (*entry["writes"], *entry["commands"]))
        kind = "will be skipped" if entry["kind"] == "skip" else "conditional" if maybe else "planned"
        if entry["kind"] != "resume":
            yield Mark(instant(entry["at"]), kind, f"{entry['task_name']}: {kind}", link("tasks", entry["task_id"]))


def _tone(prop: Property, value: Any) -> str:
    if prop.role is Role.TARGET_TEMPERATURE and is_number(value):
        celsius = (value - 32) / 1.8 if unit_of(prop) == "°F" else value
        return f"warmth-{sum(celsius >= step for step in WARMTH_STEPS)}"
    return "power-on" if value == prop.on else "power-off"


def days(
    first: date, timezone: str, now: Instant, prop: Property | None, changes: list[Change], marked: Sequence[Mark]
) -> Iterator[Day]:
    def clock(at: Instant) -> str:
        return f"{to_datetime(at, timezone):%H:%M}"

    steps = [next(group) for _, group in groupby(changes, lambda change: change[1])]
    for day in (first + timedelta(days=number) for number in range(7)):
        span = Span(midnight(day, timezone), midnight(day + timedelta(days=1), timezone))
        bands = []
        for (start, value), (end, _) in pairwise([*steps, (span.end, None)]):
            start, end = max(start, span.start), min(end, span.end)
            if prop and value is not None and start < end:
                width, times = round(span.x(end) - span.x(start), 2), f"{clock(start)} to {clock(end)}"
                bands.append(Band(span.x(start), width, value_text(prop, value), _tone(prop, value), times))
        # Like marks that would cover each other are drawn once.
        apart = {(round(span.x(mark.at)), mark.kind): mark for mark in marked if span.start <= mark.at < span.end}
        inside = [(span.x(mark.at), clock(mark.at), mark) for mark in apart.values()]
        yield Day(day, bands, inside, span.x(now) if span.start <= now < span.end else None)
