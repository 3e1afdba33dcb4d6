"""Runs the cycle collector between bursts. Left to itself, it stops a burst for over 100 ms."""

import asyncio
import gc
import sys
from collections.abc import Callable

_YOUNG_LIMIT = 60_000  # objects; collecting this many takes some tens of milliseconds
_NEVER = 2**30
_SLACK = 100_000  # blocks


def hold_off() -> None:
    """For start-up, where collecting would take as long as loading the devices does."""
    gc.collect()
    gc.disable()


async def collect_when_quiet(is_quiet: Callable[[], bool]) -> None:
    # What start-up made is not garbage, so no later collection needs to scan it.
    gc.freeze()
    gc.set_threshold(_YOUNG_LIMIT, _NEVER, _NEVER)
    gc.enable()
    settled = sys.getallocatedblocks()
    while True:
        await asyncio.sleep(1)
        growth = (sys.getallocatedblocks() - _SLACK) / settled
        # A gateway that is never quiet must still give its memory back.
        if growth > (1.5 if is_quiet() else 4):
            gc.collect()
            settled = sys.getallocatedblocks()
        elif is_quiet():
            gc.collect(0)
