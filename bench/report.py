"""The results as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median

from bench import machine
from bench.targets import DISK_SYNC, Target, targets
from bench.timetable import Results
from bench.trial import Options

Samples = Mapping[str, list[float]]

_BASELINES = (
    ("A bare paho loop, last command delivered", "floor.delivered", "s"),
    ("APScheduler in memory", "apscheduler-memory.delivered", "s"),
    ("APScheduler on SQLite (WAL, synchronous FULL)", "apscheduler-durable.delivered", "s"),
    ("The same, adding jobs in its own process", "apscheduler-durable.created_a_second", "a second"),
    ("A bare paho subscriber that parses the JSON", "telemetry-floor.a_second", "a second"),
    ("An empty start", "start.empty", "s"),
    ("Importing Typer and Rich's table", "list.imports_seconds", "s"),
)
_USAGE = {
    "span": "Span, s",
    "cpu_subject": "CPU s: gateway or baseline",
    "cpu_broker": "broker",
    "cpu_fleet": "fleet",
    "cpu_other": "all else",
    "peak_mb": "Peak MB",
}


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _measured(values: Sequence[float], unit: str) -> str:
    spread = f" ({_number(min(values))} to {_number(max(values))})" if len(values) > 1 else ""
    return f"{_number(median(values))} {unit}{spread}"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows)]
    return "\n".join(lines) if len(lines) > 2 else ""


def _judged(target: Target, samples: Samples) -> list[str]:
    values, limit = samples[target.figure], target.limit(samples)
    measured = _measured(values, target.unit)
    if limit is None:
        return [target.work, target.wording, measured, "nothing to compare with"]
    wording = f"{target.wording}{':' if target.basis else ''} {_number(limit)} {target.unit}"
    return [target.work, wording, measured, "met" if target.is_met(median(values), limit) else "**missed**"]


def markdown(results: Results, options: Options, runs: int) -> str:
    samples = results.samples
    judged = [_judged(target, samples) for target in targets(options.size) if target.figure in samples]
    baselines = [(work, _measured(samples[figure], unit)) for work, figure, unit in _BASELINES if figure in samples]
    spans = [name.removesuffix(".span") for name in sorted(samples) if name.endswith(".span")]
    usage = [[span, *(_number(round(median(samples[f"{span}.{part}"]), 2)) for part in _USAGE)] for span in spans]
    notes = [
        f"{machine.description()}. One disk sync takes {_measured(samples[DISK_SYNC], 'ms')}.",
        f"Figures are medians of {runs} runs, with their range." if runs > 1 else "Figures are of one run.",
        "Bursts used one-shot tasks in place of cron." if options.quick else "",
        f"The profiler slowed what it measured; its output is in {options.profiles}." if options.profiles else "",
        "A trial counts only if each command arrived exactly once and each run is on record as succeeded.",
    ]
    parts = [
        _table(("Work", "Target", "Measured", "Result"), judged),
        _table(("Baseline", "Measured"), baselines),
        _table(("Measured span", *_USAGE.values()), usage),
        " ".join(filter(None, notes)),
        "\n".join(f"- **{failure}**" for failure in results.failures),
    ]
    return "\n\n".join(filter(None, parts))
