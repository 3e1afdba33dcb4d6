"""What each figure should be."""

from collections.abc import Mapping
from statistics import median
from typing import NamedTuple

from bench import large_store
from bench.scenarios import creation, discovery, idle


class Target(NamedTuple):
    """`figure` must be at most (or at least) `factor` times the figure `basis`, plus `constant`."""

    work: str
    wording: str
    figure: str
    unit: str
    constant: float = 0
    basis: str | None = None
    factor: float = 1
    at_least: bool = False

    def limit(self, samples: Mapping[str, list[float]]) -> float | None:
        if self.basis is None:
            return self.constant
        return self.constant + self.factor * median(samples[self.basis]) if self.basis in samples else None

    def is_met(self, figure: float, limit: float) -> bool:
        return figure >= limit if self.at_least else figure <= limit


DISK_SYNC = "disk.sync_ms"


def targets(size: int) -> list[Target]:
    tasks = size * large_store.TASKS_PER_DEVICE
    store = f"{tasks:,} tasks and {tasks * large_store.RUNS_PER_TASK:,} runs"
    zigbee = f"A {size * discovery.LIST_BYTES_PER_SIZE / 1e6:g} MB `bridge/devices`"
    configs = f"{size * discovery.CONFIGS_PER_SIZE:,} discovery configs"
    plain, in_memory = "burst.delivered", "apscheduler-memory.delivered"

    def seconds(work: str, wording: str, figure: str, factor: float, basis: str) -> Target:
        return Target(work, wording, figure, "s", basis=basis, factor=factor)

    def rate(work: str, wording: str, figure: str, factor: float, basis: str) -> Target:
        return Target(work, wording, figure, "a second", basis=basis, factor=factor, at_least=True)

    def created(how: str, figure: str, factor: int) -> Target:
        basis = "apscheduler-durable.created_a_second"
        return rate(f"Creating tasks {how}", f"{factor}x durable APScheduler", figure, factor, basis)

    def under(work: str, figure: str, limit: float, unit: str) -> Target:
        return Target(work, "under", figure, unit, limit)

    burst = f"A burst of {size:,} tasks, last command delivered"
    return [
        seconds(burst, "10x faster than durable APScheduler", plain, 1 / 10, "apscheduler-durable.delivered"),
        seconds("The same", "3x faster than in-memory APScheduler", plain, 1 / 3, in_memory),
        seconds("The same", "toward 1.5x the bare paho loop", plain, 1.5, "floor.delivered"),
        seconds(
            "The same, every outcome recorded", "before in-memory APScheduler has sent", "burst.recorded", 1, in_memory
        ),
        seconds(
            "A burst with mixed crons, zones and conditions", "1.5x the plain burst", "mixed.delivered", 1.5, plain
        ),
        seconds(f"One task for {size:,} devices", "the plain burst", "one-task.delivered", 1, plain),
        seconds(f"A burst of {10 * size:,}", "12x the plain burst", "tenfold.delivered", 12, plain),
        Target(f"A lone task among {tasks:,}, p99", "10 ms and a disk sync", "lone.p99_ms", "ms", 10, DISK_SYNC),
        Target(
            f"Report to command with {size:,} triggers, p99",
            "20 ms and a disk sync",
            "trigger.p99_ms",
            "ms",
            20,
            DISK_SYNC,
        ),
        created(f"singly, on {creation.CONNECTIONS} connections", "create.singly.a_second", 2),
        created("in batches", "create.batches.a_second", 10),
        seconds(f"Start to ready with {store}", "1.5x an empty start", "start.large", 1.5, "start.empty"),
        under("The slowest kind of page at that size, p99", "pages.rest.p99_ms", 100, "ms"),
        under("The same during a burst", "pages.burst.p99_ms", 100, "ms"),
        under("The slowest console page at that size, p99", "console.p99_ms", 150, "ms"),
        under(f"Events sent to an open page in a burst of {size:,}", "console.burst_events", 500, "events"),
        rate(
            f"Telemetry from {size:,} devices",
            "half a bare paho subscriber",
            "telemetry.a_second",
            0.5,
            "telemetry-floor.a_second",
        ),
        under(f"Resident memory, idle with {idle.TASKS} tasks", "idle.peak_mb", 100, "MB"),
        under("Resident memory at the peak of the burst", "burst.peak_mb", 220, "MB"),
        under("Idle CPU", "idle.cpu_percent", 0.5, "% of a core"),
        seconds("`gateway list`", "1.5x importing Typer and Rich's table", "list.seconds", 1.5, "list.imports_seconds"),
        under(f"{zigbee}, loaded", "zigbee.seconds", 10, "s"),
        under("The latest task meanwhile", "zigbee.latest_ms", 100, "ms"),
        under(f"{configs}, loaded", "home-assistant.seconds", 10, "s"),
        under("The latest task meanwhile", "home-assistant.latest_ms", 100, "ms"),
    ]
