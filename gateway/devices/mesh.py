"""Pacing for devices that share a radio bridge: one command at a time, with a gap."""

from collections import deque
from collections.abc import Callable

from gateway.devices.lane import Lane
from gateway.domain.time import Clock


class Mesh:
    def __init__(self, clock: Clock, gap_seconds: float) -> None:
        self._clock = clock
        self._gap = gap_seconds
        self._line: deque[tuple[Lane | None, Callable[[], None]]] = deque()
        self._resting = False
        self.holder: Lane | None = None

    def wait_for_turn(self, lane: Lane | None, granted: Callable[[], None]) -> None:
        """A lane holds its turn until it releases it. A query has no lane, and its turn ends at once."""
        self._line.append((lane, granted))
        self._grant()

    def release(self, *, used: bool) -> None:
        self.holder = None
        self._resting = True
        # Even an unused turn passes on through the clock, so that a long line of them does not recurse.
        self._clock.call_later(self._gap if used else 0, self._rested)

    def _rested(self) -> None:
        self._resting = False
        self._grant()

    def _grant(self) -> None:
        if self._line and self.holder is None and not self._resting:
            self.holder, granted = self._line.popleft()
            if self.holder is None:
                self.release(used=True)
            granted()
