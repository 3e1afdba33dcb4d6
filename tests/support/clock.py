"""A clock that moves only when a test moves it."""

import heapq
import itertools
from datetime import datetime

from gateway.domain.time import to_instant


def instant(text):
    return to_instant(datetime.fromisoformat(text))


class FakeTimer:
    def __init__(self, callback):
        self.callback = callback

    def cancel(self):
        self.callback = None


class FakeClock:
    def __init__(self, start="2027-01-04T08:00:00+00:00"):
        self._offset = instant(start)
        self._milliseconds = 0
        self._timers = []
        self._order = itertools.count()

    def now(self):
        return self._offset + self._milliseconds

    def elapsed(self):
        return self._milliseconds / 1000

    def call_later(self, seconds, callback):
        timer = FakeTimer(callback)
        heapq.heappush(self._timers, (self._milliseconds + round(seconds * 1000), next(self._order), timer))
        return timer

    def until_next_timer(self):
        """In milliseconds."""
        while self._timers and self._timers[0][2].callback is None:
            heapq.heappop(self._timers)
        return max(0, self._timers[0][0] - self._milliseconds) if self._timers else None

    def pass_time(self, milliseconds):
        """Time passes in one go, as in a suspend, and then the timers that are due fire."""
        self._milliseconds += milliseconds
        while self.until_next_timer() == 0:
            heapq.heappop(self._timers)[2].callback()

    def set_wall(self, now):
        """Someone sets the clock; no time passes."""
        self._offset = now - self._milliseconds

    def drop_timers(self):
        self._timers.clear()
