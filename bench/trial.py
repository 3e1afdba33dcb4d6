"""What one trial has to work with: a fresh broker and fleet, a time to aim at, and a place for its figures."""

import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from bench import programs, thermostats
from bench.checks import Failed
from bench.fleet import Fleet, fleet
from bench.profiling import recording
from bench.programs import Broker, Gateway

MB = 1e6
_REST_SECONDS = 1


class NotReadyInTime(Failed):
    """Setting up ran into the due time, which would have been charged to the system under test."""


@dataclass(frozen=True)
class Options:
    folder: Path
    size: int = 10_000
    quick: bool = False
    profiles: Path | None = None


@dataclass
class Trial:
    name: str
    options: Options
    folder: Path
    stack: ExitStack
    allowance: float = 1  # stretches the time allowed for setting up
    figures: dict[str, float] = field(default_factory=dict)

    @cached_property
    def broker(self) -> Broker:
        return self.stack.enter_context(programs.mosquitto(self.folder))

    @cached_property
    def fleet(self) -> Fleet:
        return self.stack.enter_context(fleet(self.broker.port))

    def gateway(self, devices: int) -> Gateway:
        """A gateway that knows this many thermostats, all online."""
        _ = self.fleet
        gateway = self.stack.enter_context(programs.gateway(self.folder, self.broker))
        gateway.api.call("PUT", f"/products/{thermostats.PRODUCT}", thermostats.SPEC)
        self.broker.publish(thermostats.reports(devices))
        programs.wait_until(lambda: gateway.api.get("/status")["devices"]["online"] >= devices, "the devices", 0.1)
        return gateway

    def due_after(self, setup_seconds: float, step: int = 1) -> int:
        """The first multiple of `step` seconds that leaves time to set up and come to rest."""
        return math.ceil((time.time() + (setup_seconds + _REST_SECONDS) * self.allowance) / step) * step

    def create(self, gateway: Gateway, tasks: Sequence[dict[str, Any]], due: float) -> list[str]:
        try:
            return gateway.api.create(tasks)
        finally:
            # This also explains a refusal of one-shot tasks whose time has passed.
            _check_ready(due)

    @contextmanager
    def span(self, subject: psutil.Process, due: float | None = None, *, label: str = "") -> Iterator[None]:
        """The measured part, which begins at `due`. Notes each process's CPU time and the subject's peak memory."""
        processes = {"subject": subject, "broker": self.broker.process, "fleet": self.fleet.process}
        if due is not None:
            _check_ready(due)
            sleep_until(due - _REST_SECONDS / 2)
        with ExitStack() as stack:
            if self.options.profiles:
                stacks = self.options.profiles / f"{self.name}{label and '-'}{label}.folded"
                stack.enter_context(recording(subject.pid, stacks))
            if due is not None:
                sleep_until(due - 0.01)
            before = {name: cpu_seconds(process) for name, process in processes.items()}
            started, busy = time.perf_counter(), _machine_cpu_seconds()
            with _watching_memory(subject) as sizes:
                yield
            used = {name: cpu_seconds(process) - before[name] for name, process in processes.items()}
            used["other"] = max(0, _machine_cpu_seconds() - busy - sum(used.values()))
            noted = {f"cpu_{name}": seconds for name, seconds in used.items()}
            noted |= {"span": time.perf_counter() - started, "peak_mb": max(sizes) / MB}
            self.figures |= {f"{label}{label and '.'}{name}": value for name, value in noted.items()}


def _check_ready(due: float) -> None:
    if time.time() > due - _REST_SECONDS / 2:
        raise NotReadyInTime("Setting up took until the due time; the machine is too busy.")


def sleep_until(instant: float) -> None:
    time.sleep(max(0, instant - time.time()))


def cpu_seconds(process: psutil.Process) -> float:
    times = process.cpu_times()
    return times.user + times.system


def _machine_cpu_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


@contextmanager
def _watching_memory(process: psutil.Process) -> Iterator[list[int]]:
    sizes, done = [process.memory_info().rss], threading.Event()

    def watch() -> None:
        while not done.wait(0.025):
            sizes.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()
