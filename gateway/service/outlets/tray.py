"""What waits for one channel, and when it may leave. Times are seconds of elapsed time."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from gateway.service.outlets.bulletin import Bulletin

RETRY_SECONDS = (10, 30, 120, 600, 1800, 3600, 3 * 3600)


class Pace(NamedTuple):
    quiet: float  # it leaves when nothing has been added for this long,
    longest: float  # or has been gathering for this long,
    least_gap: float  # and no sooner after the one before than a gap that doubles while they keep coming
    most_gap: float


TROUBLE = Pace(quiet=5, longest=300, least_gap=15, most_gap=900)
MESSAGES = Pace(quiet=0, longest=0, least_gap=2, most_gap=16)


@dataclass(slots=True)
class Tray:
    pace: Pace
    waiting: Bulletin = field(default_factory=Bulletin)
    leaving: Bulletin = field(default_factory=Bulletin)
    failures: int = 0  # since the last addition
    _first_added: float | None = None  # since the last attempt
    _last_added: float = 0
    _tried_at: float = -math.inf
    _gap: float = 0

    @property
    def undelivered(self) -> Bulletin:
        return self.leaving + self.waiting

    @property
    def due(self) -> float:
        if not self.waiting:
            return math.inf
        if self._first_added is None:
            return self._tried_at + RETRY_SECONDS[self.failures - 1] if self.failures else -math.inf
        gathered = min(self._last_added + self.pace.quiet, self._first_added + self.pace.longest)
        return max(gathered, self._tried_at + self._gap)

    def add(self, bulletin: Bulletin, now: float) -> None:
        self.waiting += bulletin
        self._first_added, self._last_added = now if self._first_added is None else self._first_added, now

    def take(self, now: float) -> Bulletin:
        if self._first_added is not None:
            close = self._first_added < self._tried_at + 2 * self._gap
            self._gap = min(2 * self._gap, self.pace.most_gap) if close else self.pace.least_gap
            self.failures = 0
        self.leaving, self.waiting, self._first_added, self._tried_at = self.waiting, Bulletin(), None, now
        return self.leaving

    def delivered(self) -> None:
        self.leaving, self.failures = Bulletin(), 0

    def failed(self) -> bool:
        """Whether it will be tried again."""
        self.failures += 1
        again = self.failures <= len(RETRY_SECONDS)
        if again:
            self.waiting = self.undelivered
        self.leaving = Bulletin()
        return again
