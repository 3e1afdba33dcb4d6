"""Five-field cron. croniter finds the days; the times within a day follow our rules for clock changes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import lru_cache

from croniter import CroniterBadDateError, CroniterError, croniter

from gateway.domain.errors import Refused, quoted
from gateway.domain.time import Instant, to_instant, zone

_MINUTE = timedelta(minutes=1)
_DAY = timedelta(days=1)
_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_RANGE = re.compile(r"(?:\*|([0-9]{1,4}|[a-z]{3})(?:-([0-9]{1,4}|[a-z]{3}))?)(?:/([0-9]{1,4}))?")


@dataclass(frozen=True)
class _Field:
    name: str
    low: int
    high: int
    words: tuple[str, ...] = ()
    special: str = ""  # forms that only croniter expands

    def number(self, text: str) -> int:
        if text in self.words:
            return self.words.index(text) + self.low
        if not text.isdigit() or not self.low <= int(text) <= self.high:
            raise ValueError(f"{self.name} {quoted(text)} is not from {self.low} to {self.high}")
        return int(text)

    def expand(self, part: str) -> list[str]:
        """Spell out one list item, since croniter gives `9-9`, `*/90` and `R` surprising meanings."""
        if self.special and re.fullmatch(self.special, part):
            return [part]
        if not (match := _RANGE.fullmatch(part)):
            raise ValueError(f"{self.name} {quoted(part)} is not a number, a range, a step or *")
        first, last, step = match.groups()
        low = self.number(first) if first else self.low
        high = self.number(last) if last else low if first and not step else self.high
        if self is _WEEKDAY and high == 0 and low > 0:
            high = 7
        if low > high:
            raise ValueError(f"{self.name} range {quoted(part)} runs backwards; write it as two ranges")
        if step and not 1 <= int(step) <= self.high - self.low + 1:
            raise ValueError(
                f"{self.name} step {step} is not from 1 to {self.high - self.low + 1}; for longer gaps use an interval"
            )
        return [str(value) for value in range(low, high + 1, int(step or 1))]


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_WEEKDAY = _Field("day of week", 0, 7, _WEEKDAYS, rf"(?:[0-7]|{'|'.join(_WEEKDAYS)})#[1-5]|l[0-7]")
_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of month", 1, 31, special="l"),
    _Field("month", 1, 12, _MONTHS),
    _WEEKDAY,
)


@dataclass(frozen=True, eq=False)
class Cron:
    minutes: tuple[int, ...]  # after midnight, ascending
    day_lines: tuple[str, ...]  # croniter expressions; a day fires when it matches any
    fixed: bool  # neither the minute nor the hour starts with *

    def days(self, first: date) -> Iterator[date]:
        while day := _first_day(self.day_lines, first):
            yield day
            first = day + _DAY

    def instants(self, day: date, timezone: str) -> dict[Instant, int]:
        """The day's firings in order, each with the milliseconds by which a gap delayed it."""
        return _instants(self, day, timezone)


@lru_cache(maxsize=4096)
def parse_cron(expression: str) -> Cron:
    text = expression.strip().lower()
    fields = _SHORTHANDS.get(text, text).split()
    try:
        if len(fields) != len(_FIELDS):
            raise ValueError(f"it has {len(fields)} fields and needs five")
        minutes, hours, days, months, weekdays = (
            sorted({value for part in field.split(",") for value in rule.expand(part)})
            for rule, field in zip(_FIELDS, fields, strict=True)
        )
        # Debian's rule: either day field may match, unless one of them starts with *.
        either = not (fields[2].startswith("*") or fields[4].startswith("*"))
        # croniter cannot mix plain weekdays with `5#2` or `L5` in one field.
        groups = [day for day in weekdays if not day.isdigit()] + [",".join(filter(str.isdigit, weekdays))]
        pairs = [("*" if either else ",".join(days), group) for group in groups if group]
        pairs += [(",".join(days), "*")] if either else []
        cron = Cron(
            minutes=tuple(sorted(int(hour) * 60 + int(minute) for hour in hours for minute in minutes)),
            day_lines=tuple(f"0 0 {day} {','.join(months)} {weekday}" for day, weekday in pairs),
            fixed=not (fields[0].startswith("*") or fields[1].startswith("*")),
        )
        if _first_day(cron.day_lines, date(2000, 1, 1)) is None:
            raise ValueError(f"it never fires, since month {fields[3]} has no day {fields[2]}")
    except (ValueError, CroniterError) as problem:
        raise Refused(
            f"Cron expression {quoted(expression)} is not valid: {problem}. "
            "Write minute, hour, day of month, month and day of week, such as '0 9 * * 1-5'."
        ) from None
    return cron


@lru_cache(maxsize=8192)
def _first_day(lines: tuple[str, ...], first: date) -> date | None:
    found = []
    for line in lines:
        start = datetime.combine(first, time()) - _MINUTE
        try:
            found.append(croniter(line, start, day_or=False).get_next(datetime).date())
        except (CroniterBadDateError, OverflowError):
            continue
    return min(found, default=None)


@lru_cache(maxsize=1024)
def _instants(cron: Cron, day: date, timezone: str) -> dict[Instant, int]:
    midnight = datetime.combine(day, time(), zone(timezone))
    if midnight.utcoffset() == (midnight + _DAY).replace(fold=1).utcoffset():
        start = to_instant(midnight)
        return {start + minute * 60_000: 0 for minute in cron.minutes}
    found = {}
    for minute in cron.minutes:
        wall = midnight + minute * _MINUTE
        if cron.fixed:
            valid = wall
            while not _passes(valid):
                valid += _MINUTE
            found[to_instant(valid)] = (valid - wall) // _MINUTE * 60_000
        else:
            found.update(dict.fromkeys(_passes(wall), 0))
    return dict(sorted(found.items()))


def _passes(wall: datetime) -> set[Instant]:
    """The instants at which clocks show this time: none in a gap, two in a repeated hour."""
    first, second = to_instant(wall), to_instant(wall.replace(fold=1))
    return set() if second < first else {first, second}
