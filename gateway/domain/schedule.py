"""The kinds of schedule."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from heapq import merge
from itertools import count, groupby
from operator import itemgetter
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from gateway.domain.cron import Cron, parse_cron
from gateway.domain.errors import Refused
from gateway.domain.occurrences import LAST_INSTANT, BaseSchedule, Day, Occurrence, Recurring, Untimed
from gateway.domain.sun import sun_event
from gateway.domain.time import Instant, iso, to_datetime, to_instant, zone
from gateway.domain.triggers import OnEvent, OnFolder, OnPresence, OnState

MIN_INTERVAL_SECONDS = 60
MAX_INTERVAL_SECONDS = 10 * 366 * 86_400

Expression = Annotated[str, Field(max_length=400)]


class Manual(Untimed):
    kind: Literal["manual"] = "manual"


class Once(BaseSchedule):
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


def _days_from(first: date) -> Iterator[date]:
    return (first + timedelta(days=number) for number in count())


class Interval(Recurring):
    """Elapsed time. It goes by days only where some are left out or runs are jittered, and then needs `starts_at`."""

    kind: Literal["interval"] = "interval"
    seconds: int = Field(strict=True, description="60 or more.")

    @property
    def goes_by_days(self) -> bool:
        return bool(self.except_dates or self.except_holidays or self.jitter_seconds)

    def check(self, now: Instant, timezone: str) -> None:
        if self.seconds < MIN_INTERVAL_SECONDS:
            raise Refused(f"An interval of {self.seconds} s is too short; use {MIN_INTERVAL_SECONDS} s or more.")
        if self.seconds > MAX_INTERVAL_SECONDS:
            raise Refused(f"An interval of {self.seconds} s is too long; use ten years or less.")
        super().check(now, timezone)

    def first(self, now: Instant, timezone: str) -> Instant | None:
        if self.starts_at is None:
            return self._unless_ended(now + self.seconds * 1000)
        return super().first(now, timezone) if self.goes_by_days else self._unless_ended(self._in_phase(now + 1))

    def following(self, due: Instant, timezone: str) -> Instant | None:
        return self.first(due, timezone) if self.goes_by_days else self._unless_ended(due + self.seconds * 1000)

    def latest(self, due: Instant, now: Instant, timezone: str) -> Occurrence:
        if self.goes_by_days and self.starts_at:
            return super().latest(due, now, timezone)
        missed = max(0, min(now, self.end()) - due) // (self.seconds * 1000)
        due += missed * self.seconds * 1000
        return Occurrence(due, missed, self.following(due, timezone))

    def nominal_days(self, first: date, timezone: str) -> Iterator[Day]:
        for day in _days_from(first):
            midnight = datetime.combine(day, time(), zone(timezone))
            start, end = to_instant(midnight), to_instant(midnight + timedelta(days=1))
            yield day, dict.fromkeys(range(self._in_phase(start), end, self.seconds * 1000), 0)

    def _in_phase(self, earliest: Instant) -> Instant:
        assert self.starts_at is not None
        start = to_instant(self.starts_at)
        return start if earliest <= start else earliest + (start - earliest) % (self.seconds * 1000)

    def _unless_ended(self, due: Instant) -> Instant | None:
        return due if due <= self.end() else None


def _cron_days(cron: Cron, first: date) -> Iterator[tuple[date, Cron]]:
    return ((day, cron) for day in cron.days(first))


class CronSchedule(Recurring):
    kind: Literal["cron"] = "cron"
    expression: Expression

    def nominal_days(self, first: date, timezone: str) -> Iterator[Day]:
        cron = parse_cron(self.expression)
        return ((day, cron.instants(day, timezone)) for day in cron.days(first))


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


class Calendar(Recurring):
    """Wall times that one cron line cannot hold: any of several lines, perhaps only every other week."""

    kind: Literal["calendar"] = "calendar"
    expressions: tuple[Expression, ...] = Field(min_length=1, max_length=100)
    every: Stride | None = None

    def nominal_days(self, first: date, timezone: str) -> Iterator[Day]:
        lines = [_cron_days(parse_cron(expression), first) for expression in self.expressions]
        for day, matches in groupby(merge(*lines, key=itemgetter(0)), key=itemgetter(0)):
            included = self.every is None or self.every.includes(day)
            yield (
                day,
                {at: delay for _, cron in matches if included for at, delay in cron.instants(day, timezone).items()},
            )


class Sun(Recurring):
    """A day on which the sun does not rise, or does not set, has no run."""

    kind: Literal["sun"] = "sun"
    event: Literal["sunrise", "sunset"]
    offset_seconds: int = Field(0, ge=-43_200, le=43_200)
    latitude: float | None = Field(None, ge=-89, le=89, description="By default the configured one.")
    longitude: float | None = Field(None, ge=-180, le=180)
    weekdays: tuple[Annotated[int, Field(ge=0, le=7)], ...] | None = Field(
        None, min_length=1, max_length=8, description="As in cron: 0 and 7 are Sunday."
    )

    def nominal_days(self, first: date, timezone: str) -> Iterator[Day]:
        if self.latitude is None or self.longitude is None:
            raise Refused(
                f"The time of {self.event} depends on the place; give a latitude and a longitude, "
                "or set them in the configuration."
            )
        for solar_day in _days_from(first):
            at = sun_event(self.event, self.latitude, self.longitude, solar_day)
            day = solar_day if at is None else to_datetime(at, timezone).date()
            included = self.weekdays is None or day.isoweekday() % 7 in [weekday % 7 for weekday in self.weekdays]
            yield day, {at + self.offset_seconds * 1000: 0} if at is not None and included else {}


Schedule = Annotated[
    Once | Interval | CronSchedule | Calendar | Sun | Manual | OnState | OnEvent | OnPresence | OnFolder,
    Field(discriminator="kind"),
]
_SCHEDULE: TypeAdapter[Schedule] = TypeAdapter(Schedule)


def dump_schedule(schedule: Schedule) -> str:
    return schedule.model_dump_json(exclude_none=True)


@lru_cache(maxsize=4096)
def load_schedule(stored: str) -> Schedule:
    return _SCHEDULE.validate_json(stored)
