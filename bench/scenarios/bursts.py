"""Many commands due in the same second."""

import time
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any

from bench import checks, workloads
from bench.api import BATCH, Api
from bench.programs import wait_until
from bench.trial import Trial
from bench.workloads import Workload

TASKS_A_SECOND = 4000  # a cautious guess at how fast a burst is set up


def has_recorded_all(api: Api) -> bool:
    """A run is on disk as running before its command leaves, so ask this once the last command has arrived."""
    return not api.get("/runs?status=running&limit=1")["items"]


def runs_of(api: Api, tasks: Sequence[str]) -> list[dict[str, Any]]:
    """The runs of these tasks, which are newer than the large store's history."""
    wait_until(lambda: has_recorded_all(api), "the outcomes")
    wanted, newest = set(tasks), islice(api.items("/runs"), len(tasks) + BATCH)
    return [run for run in newest if run["task_id"] in wanted]


def _burst(trial: Trial, count: int, workload: Callable[[int], Workload], setup_seconds: float, *, cron: bool) -> None:
    gateway = trial.gateway(count)
    due = trial.due_after(setup_seconds, 60 if cron else 1)
    tasks, expected = workload(due)
    created = trial.create(gateway, tasks, due)
    with trial.span(gateway.process, due):
        trial.fleet.expect(count)
        trial.fleet.wait()
        wait_until(lambda: has_recorded_all(gateway.api), "the outcomes")
        recorded = time.time() - due
    runs = runs_of(gateway.api, created)
    lateness = trial.fleet.lateness(expected)
    checks.all_succeeded(runs, created)
    confirmed = sum(action["outcome"] == "confirmed" for run in runs for action in run["actions"])
    trial.figures |= {"first": min(lateness), "delivered": max(lateness), "recorded": recorded, "confirmed": confirmed}


def plain(trial: Trial, times: int = 1) -> None:
    count, cron = trial.options.size * times, not trial.options.quick
    _burst(trial, count, lambda due: workloads.plain(range(count), due, cron=cron), count / TASKS_A_SECOND, cron=cron)


def tenfold(trial: Trial) -> None:
    plain(trial, 10)


def mixed(trial: Trial) -> None:
    count, cron = trial.options.size, not trial.options.quick
    _burst(trial, count, lambda due: workloads.mixed(count, due, cron=cron), 3 * count / TASKS_A_SECOND, cron=cron)


def one_task(trial: Trial) -> None:
    count = trial.options.size
    _burst(trial, count, lambda due: workloads.one_for_all(count, due), count / TASKS_A_SECOND, cron=False)
