"""The plain burst, sent by something other than the gateway to the same kind of broker and fleet."""

from collections.abc import Callable
from typing import Any

from bench import baselines, workloads
from bench.children import child
from bench.trial import Trial


def _burst(trial: Trial, sender: Callable[..., None], jobs_a_second: float, *arguments: Any) -> None:
    count, fleet = trial.options.size, trial.fleet
    rival = trial.stack.enter_context(child(sender, trial.broker.port, count, *arguments))
    rival.answer()
    due = trial.due_after(count / jobs_a_second)
    rival.send(due)
    if rate := rival.answer():
        trial.figures["created_a_second"] = rate
    with trial.span(rival.process, due):
        fleet.expect(count)
        fleet.wait()
    trial.figures["delivered"] = max(fleet.lateness(workloads.plain(range(count), due, cron=False).expected))


def floor(trial: Trial) -> None:
    _burst(trial, baselines.bare_loop, float("inf"))


def apscheduler_in_memory(trial: Trial) -> None:
    _burst(trial, baselines.apscheduler, 4000, None)


def apscheduler_durable(trial: Trial) -> None:
    _burst(trial, baselines.apscheduler, 700, trial.folder / "jobs.db")
