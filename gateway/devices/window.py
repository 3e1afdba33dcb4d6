"""A bound on the replies outstanding, since brokers silently drop what overflows a client's queue."""

from collections import deque
from collections.abc import Callable

from gateway.devices.action import Action
from gateway.domain.time import Clock

SLOT_SECONDS = 1.0  # after this a slot is free again, so that silent devices cannot fill the window


class ReplyWindow:
    """One timer serves every action: slots all last equally long, so they end in the order taken."""

    def __init__(self, clock: Clock, size: int, overdue: Callable[[Action], None]) -> None:
        self.free = size
        self._clock = clock
        self._overdue = overdue
        self._taken: deque[tuple[float, Action]] = deque()
        self._timer_set = False

    def take(self, action: Action) -> None:
        self.free -= 1
        action.holds_slot = True
        self._taken.append((action.sent_elapsed, action))
        if not self._timer_set:
            self._timer_set = True
            self._clock.call_later(SLOT_SECONDS, self._expire)

    def release(self, action: Action) -> None:
        if action.holds_slot:
            action.holds_slot = False
            self.free += 1

    def _expire(self) -> None:
        cutoff = self._clock.elapsed() - SLOT_SECONDS + 1e-6
        while self._taken and (self._taken[0][0] <= cutoff or self._taken[0][1].outcome):
            sent_elapsed, action = self._taken.popleft()
            if action.outcome is None and action.sent_elapsed == sent_elapsed:
                self.release(action)
                self._overdue(action)
        self._timer_set = bool(self._taken)
        if self._taken:
            self._clock.call_later(max(0.02, self._taken[0][0] - cutoff), self._expire)
