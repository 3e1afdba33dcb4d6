"""When a task is due."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from heapq import merge
from itertools import groupby, islice
from typing import Annotated, Literal, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from gateway.domain.cron import Cron, parse_cron
from gateway.domain.errors import Refused
from gateway.domain.time import Instant, iso, to_datetime, to_instant

MIN_INTERVAL_SECONDS = 60
MAX_INTERVAL_SECONDS = 10 * 366 * 86_400
LAST_INSTANT: Instant = 7_258_118_400_000  # the year 2200

Expression = Annotated[str, Field(max_length=400)]


class Occurrence(NamedTuple):
    """The latest occurrence that is due, and what surrounds it."""

    due: Instant
    missed: int = 0  # earlier ones that it stands for
    following: Instant | None = None
    delayed_by: int = 0  # milliseconds, where its wall time fell in a skipped hour


class _Schedule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def check(self, now: Instant, timezone: str) -> None:
        """Refuse a schedule that breaks a rule or would never be due."""

    def first(self, now: Instant, timezone: str) -> Instant | None:
        """The first occurrence of a schedule that is created or resumed now."""
        return None

    def following(self, due: Instant, timezone: str) -> Instant | None:
        return None

    def latest(self, due: Instant, now: Instant, timezone: str) -> Occurrence:
        """Given that `due` is the earliest occurrence not yet run."""
        return Occurrence(due)

    def upcoming(self, due: Instant | None, timezone: str) -> Iterator[Instant]:
        while due is not None:
            yield due
            due = self.following(due, timezone)


class Manual(_Schedule):
    kind: Literal["manual"] = "manual"


class Once(_Schedule):
    kind: Literal["once"] = "once"
    at: AwareDatetime

    def check(self, now: Instant, timezone: str) -> None:
        if to_instant(self.at) <= now:
            raise Refused(
                f"The time {self.at.isoformat()} is in the past (it is now {iso(now // 1000 * 1000, timezone)}); "
                "give a time in the future."
            )
        if to_instant(self.at) > LAST_INSTANT:
            raise Refused(f"The time {self.at.isoformat()} is too far ahead; give one before the year 2200.")

    def first(self, now: Instant, timezone: str) -> Instant | None:
        return max(to_instant(self.at), now)


class Recurring(_Schedule):
    starts_at: AwareDatetime | None = Field(None, description="No occurrence is earlier. An interval begins here.")
    ends_at: AwareDatetime | None = Field(None, description="No occurrence is later.")
    count: int | None = Field(None, ge=1, le=1_000_000, description="End after this many scheduled runs.")

    def check(self, now: Instant, timezone: str) -> None:
        if self.first(now, timezone) is None:
            bounds = [
                f"{word} {at.isoformat()}" for word, at in (("from", self.starts_at), ("until", self.ends_at)) if at
            ]
            raise Refused(f"The schedule {' '.join(bounds)} has no future occurrence; change its dates.")

    def upcoming(self, due: Instant | None, timezone: str) -> Iterator[Instant]:
        return islice(super().upcoming(due, timezone), self.count)

    def _end(self) -> Instant:
        return min(to_instant(self.ends_at), LAST_INSTANT) if self.ends_at else LAST_INSTANT

    def _unless_ended(self, due: Instant) -> Instant | None:
        return due if due <= self._end() else None


class Interval(Recurring):
    kind: Literal["interval"] = "interval"
    seconds: int = Field(strict=True, description="60 or more.")

    def check(self, now: Instant, timezone: str) -> None:
        if self.seconds < MIN_INTERVAL_SECONDS:
            raise Refused(f"An interval of {self.seconds} s is too short; use {MIN_INTERVAL_SECONDS} s or more.")
        if self.seconds > MAX_INTERVAL_SECONDS:
            raise Refused(f"An interval of {self.seconds} s is too long; use ten years or less.")
        super().check(now, timezone)

    def first(self, now: Instant, timezone: str) -> Instant | None:
        period = self.seconds * 1000
        if self.starts_at is None:
            return self._unless_ended(now + period)
        start = to_instant(self.starts_at)
        return self._unless_ended(start + max(0, (now - start) // period + 1) * period)

    def following(self, due: Instant, timezone: str) -> Instant | None:
        return self._unless_ended(due + self.seconds * 1000)

    def latest(self, due: Instant, now: Instant, timezone: str) -> Occurrence:
        missed = max(0, min(now, self._end()) - due) // (self.seconds * 1000)
        due += missed * self.seconds * 1000
        return Occurrence(due, missed, self.following(due, timezone))


class _WallTime(Recurring):
    def crons(self) -> list[Cron]:
        raise NotImplementedError

    def _includes(self, day: date) -> bool:
        return True

    def first(self, now: Instant, timezone: str) -> Instant | None:
        return self.following(max(now, to_instant(self.starts_at) - 1) if self.starts_at else now, timezone)

    def following(self, due: Instant, timezone: str) -> Instant | None:
        return next((instant for day in self._days_after(due, timezone) for instant in day), None)

    def latest(self, due: Instant, now: Instant, timezone: str) -> Occurrence:
        found = Occurrence(due, missed=-1)
        for day in self._days_after(due - 1, timezone):
            passed = [instant for instant in day if instant <= now]
            if passed:
                found = Occurrence(passed[-1], found.missed + len(passed), None, day[passed[-1]])
            if len(passed) < len(day):
                break
        # New zone rules can leave a stored `due` off the schedule; it still counts as one occurrence.
        return found._replace(missed=max(found.missed, 0), following=self.following(found.due, timezone))

    def _days_after(self, after: Instant, timezone: str) -> Iterator[dict[Instant, int]]:
        """Later firings a day at a time, so that counting years of them stays quick."""
        end, crons = self._end(), self.crons()
        if after >= end:
            return
        # A gap at midnight can push yesterday's firing into today.
        start = to_datetime(after, timezone).date() - timedelta(days=1)
        last = to_datetime(end, timezone).date()
        tagged = merge(*(_tagged(cron.days(start), index) for index, cron in enumerate(crons)))
        for day, matches in groupby(tagged, key=lambda pair: pair[0]):
            if day > last:
                return
            if self._includes(day):
                firings = sorted(item for _, index in matches for item in crons[index].instants(day, timezone).items())
                if later := {instant: delay for instant, delay in firings if after < instant <= end}:
                    after = max(later)
                    yield later


def _tagged(days: Iterator[date], index: int) -> Iterator[tuple[date, int]]:
    return ((day, index) for day in days)


class CronSchedule(_WallTime):
    kind: Literal["cron"] = "cron"
    expression: Expression

    def crons(self) -> list[Cron]:
        return [parse_cron(self.expression)]


class Stride(BaseModel):
    """Every `count`-th day, week (Monday to Sunday), month or year, counted from the one that holds `anchor`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    unit: Literal["day", "week", "month", "year"]
    count: int = Field(ge=2, le=1000)
    anchor: date

    def includes(self, day: date) -> bool:
        return (self._ordinal(day) - self._ordinal(self.anchor)) % self.count == 0

    def _ordinal(self, day: date) -> int:
        days = day.toordinal() - 1
        return {"day": days, "week": days // 7, "month": day.year * 12 + day.month, "year": day.year}[self.unit]


class Calendar(_WallTime):
    """Wall times that one cron line cannot hold: any of several lines, perhaps only every other week."""

    kind: Literal["calendar"] = "calendar"
    expressions: tuple[Expression, ...] = Field(min_length=1, max_length=64)
    every: Stride | None = None

    def crons(self) -> list[Cron]:
        return [parse_cron(expression) for expression in self.expressions]

    def _includes(self, day: date) -> bool:
        return self.every is None or self.every.includes(day)


Schedule = Annotated[Once | Interval | CronSchedule | Calendar | Manual, Field(discriminator="kind")]
_SCHEDULE: TypeAdapter[Schedule] = TypeAdapter(Schedule)


def dump_schedule(schedule: Schedule) -> str:
    return schedule.model_dump_json(exclude_none=True)


@lru_cache(maxsize=4096)
def load_schedule(stored: str) -> Schedule:
    return _SCHEDULE.validate_json(stored)
