"""One round: a gateway, a broker and a fleet of its own, a seeded series of faults, and the record of it all."""

import asyncio
import itertools
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from random import Random
from typing import NamedTuple

from chaos.devices import UNRULY, Fleet
from chaos.disk import disk
from chaos.faults import KEEPALIVE_SECONDS, KILLS, OTHERS, Faults
from chaos.process import GatewayProcess, gateway_process
from chaos.record import Record, instant, now
from chaos.workload import EVERY_MINUTE, SOON, Workload, enrol
from tests.support.mosquitto import Mosquitto
from tests.support.proxy import Proxy

BATCH = 200

_BATCH_GAP_SECONDS = 0.4
_OFFLINE_SHARE = 0.03
_DRAIN_SECONDS = 90


class Round(NamedTuple):
    seed: int
    kills: int
    one_shots: int  # at least; more are created for as long as faults go on
    repeats: int  # of each fault that is not a kill
    longest_fault_seconds: float
    patient_share: float
    protocol: str = "5"
    long_outage: bool = False
    try_tmpfs: bool = False
    devices: int = 800
    recurring: int = 200
    limit_seconds: float = 1200


def short_round(seed: int) -> Round:
    """Every fault once, and briefly."""
    return Round(
        seed, kills=4, one_shots=1000, repeats=1, longest_fault_seconds=0.5, patient_share=0, limit_seconds=200
    )


def full_run(seed: int) -> list[Round]:
    """Half the rounds keep their data on the real disk, whose slow syncs give a kill more to cut into."""
    usual = Round(0, kills=64, one_shots=12_500, repeats=1, longest_fault_seconds=12, patient_share=0.05)
    rounds = [
        usual._replace(seed=100 * seed + index, protocol=("5", "3.1.1")[index % 2], try_tmpfs=index >= 4)
        for index in range(8)
    ]
    return [*rounds, usual._replace(seed=100 * seed + 8, kills=8, one_shots=1000, repeats=0, long_outage=True)]


def _script(plan: Round, random: Random) -> list[Callable[[Faults], Awaitable[None]]]:
    script: list[Callable[[Faults], Awaitable[None]]] = [*OTHERS * plan.repeats]
    script += [Faults.long_outage] * plan.long_outage + [Faults.flap_devices] * (plan.kills // 16)
    kills, kinds = 0, itertools.cycle(KILLS)
    while kills < plan.kills:
        script.append(fault := next(kinds))
        kills += KILLS[fault]
    random.shuffle(script)
    return script


async def play(plan: Round) -> tuple[Record, Counter[str]]:
    """Gives the record, and how often each fault and each habit of a device came up."""
    record, random = Record(), Random(plan.seed)
    async with asyncio.timeout(plan.limit_seconds), AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chaos-")))
        storage = stack.enter_context(disk(folder / "data", try_tmpfs=plan.try_tmpfs))
        broker = stack.enter_context(Mosquitto())
        proxy = stack.enter_context(Proxy(broker.port))
        fleet = Fleet(broker.url, plan.devices, UNRULY, plan.seed, record)
        await stack.enter_async_context(fleet.connected())
        settings = {"broker_protocol": plan.protocol, "broker_keepalive_seconds": KEEPALIVE_SECONDS}
        gateway = await stack.enter_async_context(gateway_process(storage.folder, proxy.url, settings))
        await enrol(gateway, fleet)
        workload = Workload(gateway, Random(f"tasks {plan.seed}"), record)
        for schedule in EVERY_MINUTE:
            timing = {"schedule": schedule}
            await workload.create(workload.mixed(fleet.ids, plan.recurring // 2, timing, plan.patient_share))
        faults = Faults(gateway, broker, proxy, fleet, storage, record, random, plan.longest_fault_seconds)

        async def strike() -> None:
            for fault in _script(plan, random):
                fleet.choose_offline(random, _OFFLINE_SHARE)
                await fault(faults)
            fleet.choose_offline(random, 0)

        async with asyncio.TaskGroup() as group:
            striking = group.create_task(strike())
            while not striking.done() or len(record.orders) < plan.recurring + plan.one_shots:
                await workload.create(workload.mixed(fleet.ids, BATCH, SOON, plan.patient_share))
                await asyncio.sleep(_BATCH_GAP_SECONDS)
        await drain(gateway, record)
        # With no broker nothing more starts, so the history holds still while it is read.
        proxy.stop()
        await collect(gateway, record)
    counts = faults.counts + Counter({f"device_{habit}": count for habit, count in fleet.shown.items()})
    return record, counts + Counter(creations_refused=workload.unavailable, rounds_on_tmpfs=int(storage.is_tmpfs))


async def drain(gateway: GatewayProcess, record: Record) -> None:
    """Wait until all that was due by the last one-shot has ended. What never does is left for the checks to find."""
    record.closed_at = max(now(), *(order.first_due for order in record.orders.values() if order.period is None))
    await asyncio.sleep((record.closed_at - now()) / 1000)
    with suppress(TimeoutError):
        async with asyncio.timeout(_DRAIN_SECONDS):
            while await _has_work(gateway, record.closed_at):
                await asyncio.sleep(0.3)


async def _has_work(gateway: GatewayProcess, by: int) -> bool:
    # In the order that work moves, so that none slips between two questions.
    waiting = (await gateway.call("GET", "/tasks?status=scheduled&limit=1000"))["items"]
    if any(task["next_run_at"] and instant(task["next_run_at"]) <= by for task in waiting):
        return True
    active = [run for status in ("queued", "running") for run in await gateway.everything("/runs", f"&status={status}")]
    return any(instant(run["due_at"]) <= by for run in active)


async def collect(gateway: GatewayProcess, record: Record) -> None:
    record.tasks = await gateway.everything("/tasks")
    record.runs = await gateway.everything("/runs")
    record.incidents += [f"the gateway logged {line}" for line in gateway.crashes]
