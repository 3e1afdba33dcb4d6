"""A home's gateway with nothing due, and the command line against it."""

import subprocess
import sys
import time
from statistics import median

from bench import programs, workloads
from bench.checks import Failed
from bench.trial import Trial

TASKS = 100
_LISTINGS = 7


def _timed(command: list[str], environment: dict[str, str], must_print: str = "") -> float:
    started = time.perf_counter()
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    if result.returncode or must_print not in result.stdout:
        raise Failed(f"{' '.join(command)} gave status {result.returncode}: {(result.stderr or result.stdout)[-500:]}")
    return time.perf_counter() - started


def _home(trial: Trial) -> tuple[programs.Gateway, list[str]]:
    gateway = trial.gateway(TASKS)
    return gateway, gateway.api.create(workloads.idle(TASKS, TASKS))


def rest(trial: Trial) -> None:
    gateway, _ = _home(trial)
    with trial.span(gateway.process, trial.due_after(1)):
        time.sleep(5 if trial.options.quick else 20)
    trial.figures["cpu_percent"] = 100 * trial.figures["cpu_subject"] / trial.figures["span"]


def listing(trial: Trial) -> None:
    gateway, tasks = _home(trial)
    listed, imported = [], []
    for _ in range(_LISTINGS):
        listed.append(_timed([*programs.GATEWAY, "list"], gateway.environment, tasks[0]))
        imported.append(_timed([sys.executable, "-c", "import typer, rich.table"], gateway.environment))
    trial.figures |= {"seconds": median(listed), "imports_seconds": median(imported)}
