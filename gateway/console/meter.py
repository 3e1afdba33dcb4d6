"""How much of the machine the gateway uses."""

import time
from typing import NamedTuple

import psutil

_SHORTEST_SECONDS = 2  # over less, the page being drawn would be most of the figure


class Usage(NamedTuple):
    cpu_percent: float | None  # of one core, since the figure before it
    megabytes: float


class Meter:
    def __init__(self) -> None:
        self._at, self._used = time.monotonic(), time.process_time()
        self._percent: float | None = None

    def usage(self) -> Usage:
        at, used = time.monotonic(), time.process_time()
        if at - self._at >= _SHORTEST_SECONDS:
            self._percent = 100 * (used - self._used) / (at - self._at)
            self._at, self._used = at, used
        return Usage(self._percent, psutil.Process().memory_info().rss / 1e6)
