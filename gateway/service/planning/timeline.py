"""A stored task's occurrences, forwards and backwards from any time."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Self

from gateway.domain import tasks as rules
from gateway.domain.occurrences import Recurring
from gateway.domain.schedule import Interval, Schedule, load_schedule
from gateway.domain.tasks import Changes, Task
from gateway.domain.time import Instant

DAY_MS = 86_400_000


def _follows_the_calendar(schedule: Schedule) -> bool:
    """Whether its occurrences are the same whenever it was armed."""
    return isinstance(schedule, Recurring) and not (isinstance(schedule, Interval) and schedule.starts_at is None)


@lru_cache(maxsize=8192)
def _first_after(stored: str, timezone: str, after: Instant) -> Instant | None:
    return load_schedule(stored).first(after, timezone)


class Timing(NamedTuple):
    schedule: str
    timezone: str
    due: Instant | None
    runs_left: int | None
    skip_at: Instant | None

    @classmethod
    def of(cls, task: Task) -> Self:
        return cls(task.schedule, task.timezone, task.next_run_at, task.runs_left, task.skip_at)

    def first_from(self, start: Instant) -> Instant | None:
        if self.due is None or self.due >= start:
            return self.due
        schedule = load_schedule(self.schedule)
        if self.runs_left is None and _follows_the_calendar(schedule):
            return _first_after(self.schedule, self.timezone, start - 1)
        passed = schedule.latest(self.due, start - 1, self.timezone)
        # A skipped occurrence uses up none of a count.
        used = passed.missed + (self.skip_at != self.due)
        return passed.following if self.runs_left is None or used < self.runs_left else None

    def between(self, start: Instant, end: Instant) -> Iterator[Instant]:
        while (at := self.first_from(start)) is not None and at < end:
            yield at
            start = at + 1


def resumed(task: Task, at: Instant) -> Changes:
    """The end of a pause that was set for `at`. An occurrence at that very time is not left out."""
    return rules.resume(task, at - 1 if _follows_the_calendar(load_schedule(task.schedule)) else at)


@lru_cache(maxsize=4096)
def _latest_until(stored: str, timezone: str, until: Instant) -> Instant | None:
    schedule = load_schedule(stored)
    for days in (1, 8, 370):
        if (first := schedule.first(until - days * DAY_MS, timezone)) is not None and first <= until:
            return schedule.latest(first, until, timezone).due
    return None


def past(task: Task, since: Instant, until: Instant) -> Iterator[Instant]:
    """A recurring task's occurrences in this span, newest first."""
    if not _follows_the_calendar(load_schedule(task.schedule)):
        if task.last_due_at is not None and since <= task.last_due_at <= until:
            yield task.last_due_at
        return
    while (at := _latest_until(task.schedule, task.timezone, until)) is not None and at >= since:
        yield at
        until = at - 1
