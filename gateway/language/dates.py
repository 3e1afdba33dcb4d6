"""The one date or instant that timing phrases name."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from gateway.domain.errors import Refused, Unclear, quoted
from gateway.domain.time import to_datetime, to_instant
from gateway.language.clocks import is_loose, times_of
from gateway.language.cron_words import MONTHS, WEEKDAYS
from gateway.language.when import DAY, LAST, Span, When
from gateway.language.words import Ambiguous, plain

_FURTHEST_YEARS = 200
_LEAP_YEAR = 2028


def with_plain_date(when: When, today: date) -> When:
    """Spell out a date written in numbers, and refuse a day that its month never has."""
    if place := when.numeric_date:
        numbers = re.split(r"[-/.]", plain(place.text))
        year = numbers.pop(0) if len(numbers[0]) == 4 else None
        month, day = map(int, numbers[:2])
        if not year:
            year = numbers[2].rjust(3, "0").rjust(4, "2") if numbers[2:] else None
            if month > 12:
                month, day = day, month
            elif 0 < day <= 12 and day != month and month:
                choices = {}
                for m, d in ((month, day), (day, month)):
                    in_year = int(year or today.year + ((m, d) < (today.month, today.day)))
                    named = f"{d} {MONTHS[m - 1]}"
                    choices[named] = place.replaced(named if when.recurs else f"{in_year}-{m:02}-{d:02}")
                raise Ambiguous(f"Does {quoted(place.text)} mean {' or '.join(choices)}?", choices)
        if not (1 <= month <= 12 and day and 1900 <= int(year or 1900) < 3000) or when.months or when.monthdays:
            raise Refused(f"{quoted(place.text)} is not a date; write it as year-month-day, such as 2030-03-04.")
        when = replace(
            when, numeric_date=None, months=(month,), monthdays=(day,), year=int(year) if year else when.year
        )
    month = max(when.months or (1,), key=lambda month: monthrange(_LEAP_YEAR, month)[1])
    length = monthrange(when.year or _LEAP_YEAR, month)[1]
    if wrong := [day for day in when.monthdays if day > length or day == 0]:
        name = f"{MONTHS[month - 1]} {when.year or ''}".strip() if when.months else "a month"
        raise Refused(f"There is no day {wrong[0]} in {name}; use 1 to {length}, or 'the last day'.")
    return when


def _months_later(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def after(moment: datetime, span: Span) -> datetime:
    """Months go by the calendar, and the rest is elapsed time."""
    if span.roughly > _FURTHEST_YEARS * 365 * DAY:
        raise Refused(f"That is more than {_FURTHEST_YEARS} years ahead; give a time before the year 2200.")
    if span.months:
        moment = datetime.combine(_months_later(moment.date(), span.months), moment.timetz())
    return to_datetime(to_instant(moment) + span.seconds * 1000).astimezone(moment.tzinfo)


def at_wall_time(day: date, seconds: int, now: datetime) -> datetime:
    """As in cron: the first pass of a repeated hour, and the end of a skipped one."""
    wall = datetime.combine(day, time(), now.tzinfo) + timedelta(seconds=seconds)
    while to_instant(wall.replace(fold=1)) < to_instant(wall):
        wall = wall.replace(second=0) + timedelta(minutes=1)
    return wall


def _stretch(when: When, today: date) -> tuple[date, date] | None:
    """The days to choose from, where the phrases fix them whether or not they have passed."""
    if when.days_ahead is not None or when.delay:
        if when.shift or (when.delay and not when.delay.in_days):
            raise Unclear("The sentence gives two different times; which one is meant?")
        day = today + timedelta(days=when.days_ahead or 0)
        if when.delay:
            day = after(datetime.combine(day, time(), to_datetime(0).tzinfo), when.delay).date()
        return day, day
    unit, count = when.shift or (("year", when.year - today.year) if when.year else ("", 0))
    if unit == "week":
        monday = today + timedelta(days=7 * count - today.weekday())
        return monday, monday + timedelta(days=6)
    if unit == "month":
        first = _months_later(today.replace(day=1), count)
        return first, _months_later(first, 1) - timedelta(days=1)
    return (date(today.year + count, 1, 1), date(today.year + count, 12, 31)) if unit else None


def _fits(when: When, day: date) -> bool:
    length = monthrange(day.year, day.month)[1]
    nth = {(day.day + 6) // 7, LAST if day.day + 7 > length else 0}
    return (
        (not when.monthdays or day.day in when.monthdays or (day.day == length and LAST in when.monthdays))
        and (not when.nth or not nth.isdisjoint(when.nth))
        and (not when.weekdays or bool(when.monthdays) or day.isoweekday() in when.weekdays)
    )


def _days(when: When, first: date, last: date) -> Iterator[date]:
    while first <= last:
        if when.months and first.month not in when.months:
            first = _months_later(first.replace(day=1), 1)
            continue
        if _fits(when, first):
            yield first
        first += timedelta(days=1)


def days_meant(when: When, now: datetime, seconds: int) -> list[date]:
    """The next day that fits with `seconds` still ahead, or every fitting day of a named week, month or year."""
    today = now.date()
    when = with_plain_date(when, today)
    if max(map(len, (when.weekdays, when.monthdays, when.months, when.nth))) > 1:
        raise Unclear("Is that once on each of those days, or again and again? Say 'every …', or name one day.")
    if when.nth and not (when.months or when.shift):
        raise Unclear("In which month is that weekday? Add 'of every month', or name a month.")
    if stretch := _stretch(when, today):
        days = list(_days(when, *stretch))
    else:
        # Yesterday's night lasts into this morning, but only for a time that names no day.
        first = today - timedelta(days=not when.has_day)
        ahead = _days(when, first, _months_later(today, 12 * 9))
        days = [next((day for day in ahead if to_instant(at_wall_time(day, seconds, now)) > to_instant(now)), today)]
    if not days:
        raise Unclear("The days in the sentence do not agree with each other; which one is meant?")
    if when.coming:
        return [_next_weekday(when, days[0], today)]
    if when.weekdays and days[0].isoweekday() not in when.weekdays:
        actual, said = WEEKDAYS[days[0].isoweekday() % 7], WEEKDAYS[when.weekdays[0] % 7]
        raise Unclear(f"{days[0].isoformat()} is a {actual}, not a {said}; which one is meant?")
    return days


def _next_weekday(when: When, day: date, today: date) -> date:
    assert when.coming
    week_later = day + timedelta(days=7)
    if when.monthdays or when.shift or day.isocalendar()[:2] != today.isocalendar()[:2]:
        return day
    if day == today:
        return week_later
    choices = {choice.isoformat(): when.coming.replaced(choice.isoformat()) for choice in (day, week_later)}
    raise Ambiguous(f"Does {quoted(when.coming.text)} mean {' or '.join(choices)}?", choices)


def moment_meant(when: When, now: datetime) -> datetime:
    if not when.times:
        raise Unclear("At what time? Add one, such as 'at 7:30' or 'at 9 pm'; put a reminder's own text in quotes.")
    # "Tomorrow at 3:30" is seldom in the night, although "every day at 3:30" may well be.
    clocks = tuple(
        clock._replace(written=False) if is_loose(clock) and clock.hour < 6 else clock for clock in when.times
    )
    seconds, *others = times_of(replace(when, times=clocks))
    if others:
        raise Unclear("Is that once at each of those times, or every day? Say 'every day at …', or give one time.")
    day, *more = days_meant(when, now, seconds)
    if more or (when.months and not (when.monthdays or when.nth)):
        raise Unclear("On which day? Name one, or say 'every day'.")
    if seconds >= DAY and when.days_ahead == 0 and now.hour * 3600 + now.minute * 60 < seconds - DAY:
        day -= timedelta(days=1)  # "tonight at 2", said at one in the morning
    return at_wall_time(day, seconds, now)


def edge_meant(when: When, now: datetime, *, end: bool) -> datetime:
    """Where a schedule starts or ends. A day without a time counts in whole."""
    if when.times:
        return moment_meant(when, now)
    if when.parts:
        raise Unclear(f"At what time in the {when.parts[0]} does it {'end' if end else 'start'}?")
    if when.delay and not when.delay.in_days:
        return after(now, when.delay)
    days = days_meant(when, now, DAY - 1)
    if not end:
        return at_wall_time(days[0].replace(day=1) if when.said == {"months"} else days[0], 0, now)
    if when.said <= {"months", "year"} and when.months:
        raise Unclear(f"Does it end when {MONTHS[when.months[0] - 1]} begins or when it is over? Give the last day.")
    if when.said == {"shift"} and when.shift and when.shift[1]:
        raise Unclear(f"Does it end when next {when.shift[0]} begins or when it is over? Give the last day.")
    return at_wall_time(days[-1], DAY - 1, now)
