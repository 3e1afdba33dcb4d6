"""Many commands due at one instant, through a Mosquitto on its default settings, with no fault."""

import asyncio
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from chaos.devices import OBEDIENT, Fleet
from chaos.process import gateway_process
from chaos.record import Kind, Record, now
from chaos.rounds import collect, drain
from chaos.workload import Workload, enrol
from tests.support.mosquitto import Mosquitto

_BATCH = 1000
_LIMIT_SECONDS = 300


async def burst(size: int, protocol: str) -> Record:
    """One absolute write to each of `size` devices, each answered and then reported."""
    record, began = Record(), now()
    async with asyncio.timeout(_LIMIT_SECONDS), AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chaos-")))
        broker = stack.enter_context(Mosquitto())
        fleet = Fleet(broker.url, size, OBEDIENT, 0, record)
        await stack.enter_async_context(fleet.connected())
        gateway = await stack.enter_async_context(gateway_process(folder, broker.url, {"broker_protocol": protocol}))
        await enrol(gateway, fleet)
        workload = Workload(gateway, Random(0), record)
        # Creating tasks takes less time than starting up and enrolling their devices, however busy the machine is.
        due = datetime.fromtimestamp((2 * now() - began) // 1000 + 2, UTC)
        timing = {"schedule": {"kind": "once", "at": due.isoformat()}, "timeout_seconds": 15}
        for start in range(0, size, _BATCH):
            devices = fleet.ids[start : start + _BATCH]
            await workload.create([workload.task(Kind.ABSOLUTE, device, timing) for device in devices])
        await drain(gateway, record)
        await collect(gateway, record)
    return record


def losses(record: Record) -> list[str]:
    """A resend would hide a lost message, so it counts as a loss too."""
    received = Counter(command.task_id for command in record.commands)
    proved = {
        run["task_id"]
        for run in record.runs
        if [(action["outcome"], action.get("attempts", 1)) for action in run["actions"]] == [("confirmed", 1)]
    }
    return [task for task in record.orders if received[task] != 1 or task not in proved]
