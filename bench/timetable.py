"""Runs trials one at a time. A cron burst must wait for a whole minute, so other trials fill that wait."""

import math
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bench.checks import Failed
from bench.trial import NotReadyInTime, Options, Trial

_MAX_ALLOWANCE = 4


class Scenario(NamedTuple):
    name: str
    run: Callable[[Trial], None]
    seconds: float  # roughly how long it takes; with `cron`, how long before the minute it must begin
    cron: bool = False
    baseline: bool = False
    repeated: bool = True  # false when one trial is already a long average
    prepare: Callable[[Options], object] | None = None  # slow work that its trials share


@dataclass
class Results:
    samples: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # by "scenario.figure"
    failures: list[str] = field(default_factory=list)


def run_all(scenarios: Sequence[Scenario], runs: int, options: Options) -> Results:
    results = Results()
    for scenario in scenarios:
        if scenario.prepare:
            scenario.prepare(options)
    pending = [scenario for turn in range(runs) for scenario in scenarios if scenario.repeated or turn == 0]
    seconds = {scenario.name: scenario.seconds for scenario in scenarios}
    allowances = dict.fromkeys(seconds, 1)
    while pending:
        scenario = pending[0] if options.quick else _next(pending, seconds)
        name, started = scenario.name, time.monotonic()
        try:
            figures = _run(scenario, options, allowances[name])
        except (Failed, OSError) as problem:
            if isinstance(problem, NotReadyInTime) and allowances[name] < _MAX_ALLOWANCE:
                allowances[name] *= 2
                print(f"{name}: not ready in time; trying again with longer to set up", file=sys.stderr)
                continue
            said = f"failed: {problem}"
            results.failures.append(f"{name} {said}")
        else:
            said = " ".join(f"{figure}={round(value, 4):g}" for figure, value in figures.items())
            for figure, value in figures.items():
                results.samples[f"{name}.{figure}"].append(value)
        pending.remove(scenario)
        if not scenario.cron:
            seconds[name] = time.monotonic() - started
        print(f"{name} ({time.monotonic() - started:.0f} s, {len(pending)} to go) {said}", file=sys.stderr)
    return results


def _next(pending: Sequence[Scenario], seconds: dict[str, float]) -> Scenario:
    """The longest trial that ends before the next cron burst must begin, or else that burst."""
    now = time.time()
    waits = {one: -(now + one.seconds) % 60 for one in pending if one.cron}
    if not waits:
        return pending[0]
    burst = min(waits, key=lambda one: (math.ceil((now + one.seconds) / 60), -one.seconds))
    fitting = [one for one in pending if not one.cron and seconds[one.name] < waits[burst]]
    return max(fitting, key=lambda one: seconds[one.name], default=burst)


def _run(scenario: Scenario, options: Options, allowance: float) -> dict[str, float]:
    with tempfile.TemporaryDirectory(dir=options.folder) as folder, ExitStack() as stack:
        trial = Trial(scenario.name, options, Path(folder), stack, allowance)
        scenario.run(trial)
        return trial.figures
