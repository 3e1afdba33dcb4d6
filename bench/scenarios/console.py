"""The console's pages on the large store, and what an open page is sent during a burst."""

import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse

from bench import checks, large_store, thermostats, workloads
from bench.checks import Failed
from bench.children import PATIENCE_SECONDS
from bench.programs import Gateway
from bench.scenarios.at_scale import p99
from bench.scenarios.bursts import TASKS_A_SECOND, runs_of
from bench.trial import Trial

_ROUNDS = 20


class _Reader:
    """Signs in as a browser does."""

    def __init__(self, gateway: Gateway) -> None:
        self._connection = HTTPConnection(
            gateway.environment["GATEWAY_URL"].removeprefix("http://"), timeout=PATIENCE_SECONDS
        )
        code = gateway.api.call("POST", "/console/links")["path"].partition("#")[2]
        self._connection.request("POST", "/console/sign-in", f"code={code}", {"Sec-Fetch-Site": "same-origin"})
        with self._connection.getresponse() as response:
            response.read()
            self._headers = {"Cookie": response.getheader("Set-Cookie", "").partition(";")[0]}

    def open(self, path: str) -> HTTPResponse:
        self._connection.request("GET", "/console" + path, headers=self._headers)
        response = self._connection.getresponse()
        if response.status != 200:
            raise Failed(f"{path} gave {response.status}: {response.read(500).decode(errors='replace')}")
        return response

    def close(self) -> None:
        self._connection.close()


def _pages(chance: random.Random, devices: int) -> dict[str, str]:
    task, device = chance.randint(1, devices * large_store.TASKS_PER_DEVICE), chance.randrange(devices)
    return {
        "overview": "/",
        "create": "/new",
        "schedules": f"/tasks?cursor={task}",
        "completed": "/tasks?view=completed",
        "search_rare": f"/tasks?q={thermostats.name(device)}",
        "search_absent": "/tasks?q=greenhouse",
        "task": f"/tasks/timer-{task:03}",
        "history": f"/runs?cursor={task * large_store.RUNS_PER_TASK}",
        "failures": "/runs?status=failed",
        "logs": f"/logs?task_id=timer-{task:03}",
        "week": f"/week?cursor={thermostats.device_id(device)}",
        "devices": "/devices",
        "device": f"/devices/{thermostats.device_id(device)}",
        "chat": "/chat",
    }


def _read_until(stream: HTTPResponse, marker: bytes) -> list[bytes]:
    lines = [stream.readline()]
    while lines[-1] and marker not in lines[-1]:
        lines.append(stream.readline())
    return lines


def pages(trial: Trial) -> None:
    large_store.copy_into(trial)
    count, chance, times = trial.options.size, random.Random(0), defaultdict(list)
    gateway = trial.gateway(count)
    reader = trial.stack.enter_context(closing(_Reader(gateway)))
    with trial.span(gateway.process, label="rest"):
        for _ in range(_ROUNDS):
            for kind, path in _pages(chance, count).items():
                started = time.perf_counter()
                reader.open(path).read()
                times[kind].append(1000 * (time.perf_counter() - started))
    trial.figures |= {f"{kind}_ms": p99(values) for kind, values in times.items()}
    trial.figures["p99_ms"] = max(map(p99, times.values()))

    due = trial.due_after(2 * count / TASKS_A_SECOND)
    created = trial.create(gateway, workloads.plain(range(count), due, cron=False).tasks, due)
    with ThreadPoolExecutor(1) as thread:
        # A chat message comes last, and so marks the end of the burst in the stream.
        heard = thread.submit(_read_until, reader.open("/events"), b"event: message")
        try:
            with trial.span(gateway.process, due, label="burst"):
                trial.fleet.expect(count)
                trial.fleet.wait()
            checks.all_succeeded(runs_of(gateway.api, created), created)
        finally:
            gateway.api.call("POST", "/conversations", {"text": "help"})
    lines = heard.result()
    trial.figures["burst_events"] = sum(line.startswith(b"event:") for line in lines)
    trial.figures["burst_kb"] = sum(map(len, lines)) / 1000
