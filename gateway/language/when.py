"""What the timing phrases of a sentence say, before any clock or zone is applied."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

from gateway.domain.schedule import Manual
from gateway.domain.triggers import OnFolder
from gateway.language.words import Place

LAST = -1  # as a day of the month, or as the n of an nth weekday
DAY = 86_400
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
MONTHS = {"month": 1, "year": 12}
EXCEPTIONS = frozenset({"not_weekdays", "not_months", "days_off", "holidays"})


class Span(NamedTuple):
    """A length of time. `unit` is the smallest one named, which tells "2 days" from "48 hours"."""

    seconds: int
    months: int
    unit: str

    @property
    def roughly(self) -> int:
        return self.seconds + self.months * 30 * DAY

    @property
    def in_days(self) -> bool:
        return self.unit not in ("second", "minute", "hour") and self.seconds % DAY == 0


class Clock(NamedTuple):
    hour: int
    seconds: int  # past that hour; negative for "ten to"
    meridiem: str | None  # am or pm
    part: str | None  # morning, noon, afternoon, evening, night or midnight
    written: bool  # as a 24-hour clock shows it: 7:30 or 07
    place: Place


@dataclass(frozen=True, eq=False)
class When:
    """Phrases fill different fields, in any order. A field left at its default was not said."""

    delay: Span | None = None
    every: Span | None = None
    per: int = 0  # "twice a day"
    repeats: bool = False
    cron: str | None = None
    times: tuple[Clock, ...] = ()
    parts: tuple[str, ...] = ()
    window: tuple[Clock, Clock] | None = None
    past: tuple[int, ...] = ()  # minutes past each hour
    days_ahead: int | None = None
    weekdays: tuple[int, ...] = ()  # Monday is 1 and Sunday 7
    not_weekdays: tuple[int, ...] = ()
    nth: tuple[int, ...] = ()  # which of those weekdays in a month
    coming: Place | None = None  # "next Friday"
    monthdays: tuple[int, ...] = ()
    months: tuple[int, ...] = ()
    year: int | None = None
    numeric_date: Place | None = None  # such as 03/04, which may need a question
    shift: tuple[str, int] | None = None  # "next week" is ("week", 1)
    monthly: bool = False  # "of the month"
    start: "When | None" = None
    end: "When | None" = None
    lasting: Span | None = None
    count: int | None = None
    zone: tuple[str, Place] | None = None
    local: bool = False  # in each device's own zone
    sun: tuple[str, int] | None = None  # the event, and the seconds after it
    position: tuple[float, ...] = ()  # latitude and longitude
    not_months: tuple[int, ...] = ()
    days_off: "tuple[tuple[When, When], ...]" = ()  # the first and last day of each stretch
    holidays: tuple[str, ...] | None = None  # with the places named, if any
    jitter: int | None = None
    untimed: Manual | OnFolder | None = None

    @cached_property
    def said(self) -> frozenset[str]:
        return frozenset(field.name for field in _FIELDS if getattr(self, field.name) != field.default)

    @property
    def recurs(self) -> bool:
        return bool(self.repeats or self.every or self.cron or self.monthly or self.said & EXCEPTIONS)

    @property
    def has_day(self) -> bool:
        return self.recurs or bool(self.said & {"days_ahead", "weekdays", "monthdays", "numeric_date", "shift"})

    @property
    def has_time(self) -> bool:
        return bool(
            self.times or self.cron or self.delay or self.sun or self.untimed or (self.every and not self.every.in_days)
        )

    def merged(self, other: "When") -> "When | None":
        """Both at once, or None where they say different things about one field."""
        mine, theirs = ({name: getattr(when, name) for name in when.said} for when in (self, other))
        if self.every and other.every and DAY in (self.every.roughly, other.every.roughly):
            # "Every day, every 10 minutes" is no contradiction.
            mine["every"] = theirs["every"] = min(self.every, other.every, key=lambda span: span.roughly)
            if max(self.every.roughly, other.every.roughly) > DAY:
                return None
        if any(mine[name] != theirs[name] for name in mine.keys() & theirs.keys()):
            return None
        return When(**(mine | theirs))


_FIELDS = fields(When)
