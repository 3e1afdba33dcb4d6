"""The real clock. Everything else takes a `Clock`, so that tests can cover a year in seconds."""

import asyncio
import sys
import time
from collections.abc import Callable

from gateway.domain.time import Clock, Instant, Timer


class SystemClock:
    def now(self) -> Instant:
        return time.time_ns() // 1_000_000

    def elapsed(self) -> float:
        if sys.platform == "linux":
            # The monotonic clock stands still during a suspend.
            return time.clock_gettime(time.CLOCK_BOOTTIME)
        return time.monotonic()

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer:
        return asyncio.get_running_loop().call_later(seconds, callback)


async def wait(clock: Clock, event: asyncio.Event, seconds: float | None) -> None:
    """Until the event is set or the time is up; the event is left clear."""
    timer = None if seconds is None else clock.call_later(seconds, event.set)
    try:
        await event.wait()
        event.clear()
    finally:
        if timer:
            timer.cancel()


async def sleep(clock: Clock, seconds: float) -> None:
    await wait(clock, asyncio.Event(), seconds)
