"""Starting, punctuality and pages, on the large store."""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bench import checks, large_store, programs, thermostats, workloads
from bench.api import Api
from bench.scenarios.bursts import TASKS_A_SECOND, has_recorded_all, runs_of
from bench.trial import Trial

_LONE_TASKS = 200
_ROUNDS_AT_REST = 20


def p99(values: Sequence[float]) -> float:
    """By nearest rank, so of fewer than 100 values it is the largest."""
    return sorted(values)[math.ceil(0.99 * len(values)) - 1]


def start(trial: Trial) -> None:
    def seconds_to_ready(folder: Path) -> float:
        with programs.gateway(folder, trial.broker) as gateway:
            return gateway.start_seconds

    empty = trial.folder / "empty"
    empty.mkdir()
    large_store.copy_into(trial)
    seconds_to_ready(empty)  # only a first start creates the tables, which would flatter the comparison
    trial.figures |= {"empty": seconds_to_ready(empty), "large": seconds_to_ready(trial.folder)}


def lone(trial: Trial) -> None:
    large_store.copy_into(trial)
    gateway, count = trial.gateway(trial.options.size), min(_LONE_TASKS, trial.options.size)
    due = trial.due_after(1)
    tasks, expected = workloads.spread(count, due)
    created = trial.create(gateway, tasks, due)
    with trial.span(gateway.process, due):
        trial.fleet.expect(count)
        trial.fleet.wait()
    checks.all_succeeded(runs_of(gateway.api, created), created)
    lateness = sorted(trial.fleet.lateness(expected))
    trial.figures |= {"median_ms": 1000 * lateness[count // 2], "p99_ms": 1000 * p99(lateness)}


def _pages(devices: int) -> Iterator[dict[str, str]]:
    """Rounds of every kind of page, each round at other places in the store."""
    chance, tasks = random.Random(0), devices * large_store.TASKS_PER_DEVICE
    while True:
        task, device = chance.randint(1, tasks), chance.randrange(devices)
        yield {
            "tasks": "/tasks",
            "tasks_later": f"/tasks?view=active&cursor={task}",
            "tasks_completed": "/tasks?view=completed",
            "tasks_of_device": f"/tasks?device={thermostats.device_id(device)}",
            "search_common": "/tasks?q=temperature",
            "search_rare": f"/tasks?q={thermostats.name(device)}",
            "search_absent": "/tasks?q=greenhouse",
            "runs": "/runs",
            "runs_earlier": f"/runs?cursor={task * large_store.RUNS_PER_TASK}",
            "runs_failed": "/runs?status=failed",
            "runs_of_task": f"/tasks/timer-{task:03}/runs",
            "logs": f"/logs?task_id=timer-{task:03}",
            "devices": "/devices",
            "devices_search": f"/devices?q={thermostats.name(device)}",
        }


def _browse(trial: Trial, api: Api, label: str, is_enough: Callable[[int], bool]) -> None:
    """One reader, who asks for the next page as soon as it has the last."""
    times = defaultdict(list)
    for rounds, pages in enumerate(_pages(trial.options.size), 1):
        for kind, path in pages.items():
            started = time.perf_counter()
            api.get(path)
            times[kind].append(1000 * (time.perf_counter() - started))
        if is_enough(rounds):
            break
    trial.figures |= {f"{label}.p99_ms": max(map(p99, times.values())), f"{label}.rounds": rounds}
    trial.figures |= {f"{label}.{kind}_ms": p99(values) for kind, values in times.items()}


def pages(trial: Trial) -> None:
    large_store.copy_into(trial)
    count = trial.options.size
    gateway, fleet = trial.gateway(count), trial.fleet
    with trial.span(gateway.process, label="rest"):
        _browse(trial, gateway.api, "rest", lambda rounds: rounds == _ROUNDS_AT_REST)
    due = trial.due_after(count / TASKS_A_SECOND)
    tasks, expected = workloads.plain(range(count), due, cron=False)
    created = trial.create(gateway, tasks, due)
    with trial.span(gateway.process, due, label="burst"):
        fleet.expect(count)
        _browse(trial, gateway.api, "burst", lambda _: fleet.is_served() and has_recorded_all(gateway.api))
    fleet.wait()
    checks.all_succeeded(runs_of(gateway.api, created), created)
    trial.figures["delivered"] = max(fleet.lateness(expected))
