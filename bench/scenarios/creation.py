"""Creating tasks durably over HTTP."""

import time
from functools import partial

from bench import workloads
from bench.checks import Failed
from bench.trial import Trial

CONNECTIONS = 64


def create(trial: Trial) -> None:
    count = trial.options.size
    api, process, *_ = trial.gateway(count)
    tasks = workloads.plain(range(count), time.time() + 12 * 3600, cron=True).tasks
    for label, send in (("batches", api.create), ("singly", partial(api.create_singly, connections=CONNECTIONS))):
        with trial.span(process, label=label):
            started = time.perf_counter()
            send(tasks)
            trial.figures[f"{label}.a_second"] = count / (time.perf_counter() - started)
    if (stored := api.get("/status")["tasks"]["scheduled"]) != 2 * count:
        raise Failed(f"{stored:,} of {2 * count:,} tasks are stored.")
