"""A data folder with ten tasks for each device and ten runs for each task.

The devices, the tasks and one run come from a real gateway. For speed, the other runs are copies of that one, written
with the gateway's own store code while it is stopped.
"""

import os
import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, update

from bench import workloads
from bench.programs import DATA, wait_until
from bench.trial import Options, Trial
from gateway.domain.runs import Run, Trigger, interrupted
from gateway.store import facts, runs, tables
from gateway.store.bulk import insert_rows
from gateway.store.database import open_engine

TASKS_PER_DEVICE = 10
RUNS_PER_TASK = 10

_DAY_MS = 86_400_000
_FAILED_ONE_IN = 997


@cache
def build(options: Options) -> Path:
    folder, count = options.folder / "large", options.size * TASKS_PER_DEVICE
    folder.mkdir()
    with ExitStack() as stack:
        api = Trial("build", options, folder, stack).gateway(options.size).api
        first, *_ = api.create(workloads.idle(count, options.size))
        api.call("POST", f"/tasks/{first}/run")
        wait_until(lambda: api.get("/runs?status=succeeded")["items"], "the first run")
    engine = open_engine(folder / DATA / "gateway.db")
    with engine.begin() as connection:
        _add_history(connection, count)
    engine.dispose()
    return folder / DATA


def _add_history(connection: Connection, tasks: int) -> None:
    (real,) = runs.where(connection)
    models = (real._replace(trigger=Trigger.SCHEDULE), interrupted(real._replace(trigger=Trigger.SCHEDULE), 0))
    connection.execute(tables.runs.delete())
    for days_ago in range(RUNS_PER_TASK, 0, -1):
        due = real.due_at - days_ago * _DAY_MS
        past = [one._replace(due_at=due, occurrence=due, started_at=due, finished_at=due + 5) for one in models]
        numbers = facts.take_ids(connection, facts.LAST_RUN, tasks)
        rows = [(number, task, *past[number % _FAILED_ONE_IN == 0][2:]) for task, number in enumerate(numbers, 1)]
        insert_rows(connection, tables.runs, Run._fields, rows)
    totals = {"run_count": RUNS_PER_TASK, "kept_runs": RUNS_PER_TASK, "last_run_at": due, "last_due_at": due}
    connection.execute(update(tables.tasks).values(totals))


def copy_into(trial: Trial) -> None:
    for file in shutil.copytree(build(trial.options), trial.folder / DATA).iterdir():
        # Otherwise the gateway's first sync would wait for the whole copy.
        if file.is_file():
            with file.open("rb+") as copy:
                os.fsync(copy.fileno())
