"""Timing phrases become a schedule, given the present time and a zone."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from gateway.domain.cron import parse_cron
from gateway.domain.errors import Refused, Unclear
from gateway.domain.schedule import Calendar, CronSchedule, Interval, Once, Schedule, Stride
from gateway.domain.time import Instant, to_datetime, to_instant
from gateway.language.clocks import times_of, window_of
from gateway.language.cron_words import runs
from gateway.language.dates import after, edge_meant, moment_meant, with_plain_date
from gateway.language.when import DAY, LAST, SECONDS, Span, When
from gateway.language.zones import resolve_zone

_BOUNDS = {"start", "end", "lasting", "count", "zone", "local"}
_DAY_MINUTES = 24 * 60
_MAX_COUNT = 1_000_000
_MAX_STRIDE = 1000
_MAX_LINES = 64

Timing = tuple[When, ...]  # several for "weekdays at 7am and weekends at 9am"


def schedule_for(timing: Timing, now: Instant, timezone: str) -> tuple[Schedule | None, str | None]:
    """The schedule, and the zone if the phrases name one."""
    if not timing:
        return None, None
    named, delay = _zone_and_delay(timing)
    if delay:
        return Once(at=after(to_datetime(now, named or timezone), delay)), named
    # Nothing else tells the instants of one second apart, so a batch is worked out once.
    return _schedule(timing, now - now % 1000, named or timezone), named


@lru_cache(maxsize=256)
def _zone_and_delay(timing: Timing) -> tuple[str | None, Span | None]:
    zones = {resolve_zone(*when.zone) for when in timing if when.zone}
    if len(zones) > 1:
        raise Unclear(f"A task has one time zone; is it {' or '.join(sorted(zones))}?")
    if zones and any(when.local for when in timing):
        raise Unclear(f"Is the time each device's own, or that of {min(zones)}? Leave out one of them.")
    only_delay = len(timing) == 1 and timing[0].said - {"zone", "local"} == {"delay"}
    return next(iter(zones), None), timing[0].delay if only_delay else None


@lru_cache(maxsize=256)
def _schedule(timing: Timing, instant: Instant, timezone: str) -> Schedule:
    now, when = to_datetime(instant, timezone), timing[0]
    if not any(each.recurs for each in timing):
        return _once(timing, now)
    for other in timing[1:]:
        shared = when.merged(When(**{name: getattr(other, name) for name in other.said & _BOUNDS}))
        if not shared or other.said & {"delay", "days_ahead", "shift", "year"}:
            raise Unclear("Those timings do not fit in one schedule; make a task for each.")
        when = shared
    when = _with_bounds(with_plain_date(when, now.date()))
    bounds = _bounds(when, now)
    if when.cron:
        if when.said - _BOUNDS != {"cron"} or len(timing) > 1:
            raise Unclear("A cron expression says all of the timing; give either it or words, not both.")
        parse_cron(when.cron)
        return CronSchedule(expression=" ".join(when.cron.split()), **bounds)
    if len(timing) == 1 and (seconds := _interval(when)) is not None:
        return Interval(seconds=seconds, **bounds)
    groups = [when, *(with_plain_date(other, now.date()) for other in timing[1:])]
    lines = tuple(dict.fromkeys(line for group in groups for line in _cron_lines(group)))
    if len(lines) > _MAX_LINES or max(map(len, lines)) > 400:
        raise Refused("That is too many different times for one task; split it into several.")
    every = _stride(groups, Calendar(expressions=lines, **bounds), now, timezone)
    if len(lines) == 1 and not every:
        return CronSchedule(expression=lines[0], **bounds)
    return Calendar(expressions=lines, every=every, **bounds)


def _once(timing: Timing, now: datetime) -> Once:
    when = timing[0]
    if len(timing) > 1:
        raise Unclear("The sentence gives several times; should it repeat? Say 'every …', or make a task for each.")
    if when.window or (when.start and when.end):
        raise Unclear("How often in that time? Say 'every 15 minutes between …', or 'at 7am, turn on for 2 hours'.")
    if when.start and when.said - {"zone", "local"} == {"start"}:
        raise Unclear("Is that once, or again and again from then? Say 'at …' for once, or add 'every …'.")
    if when.said & {"start", "end", "lasting", "past"} or (when.count or 1) > 1:
        raise Unclear("How often should it run? Add 'every …'; for a change that ends by itself, say 'for 2 hours'.")
    return Once(at=moment_meant(when, now))


def _with_bounds(when: When) -> When:
    """In a schedule that repeats, "tomorrow" or "in an hour" says when it holds."""
    single = {name: getattr(when, name) for name in when.said & {"days_ahead", "shift", "year", "delay"}}
    if when.every and not when.every.in_days and when.months and len(when.monthdays) == 1 and not when.repeats:
        single |= {"months": when.months, "monthdays": when.monthdays}
    if single:
        if when.start or (when.end and not when.delay):
            raise Unclear("The sentence gives two starts or ends; which one is meant?")
        blank = When()
        stretch = When(**single)
        when = replace(when, start=stretch, **{name: getattr(blank, name) for name in single})
        when = when if stretch.delay or when.lasting else replace(when, end=stretch)
    if not (when.has_time or when.window) and _interval(when) is None:
        # "Every day from Monday at 9am": the time is that of every run.
        if when.start and when.start.times:
            return replace(when, times=when.start.times, parts=when.start.parts or when.parts)
        if when.end and when.end.times and when.end.has_day:
            return replace(when, times=when.end.times)
    return when


def _bounds(when: When, now: datetime) -> dict[str, Any]:
    if (when.count or 0) > _MAX_COUNT:
        raise Refused(f"{when.count:,} times is too many; use {_MAX_COUNT:,} or fewer, or leave the count out.")
    if when.end and when.lasting:
        raise Unclear("The sentence gives two ends; which one is meant?")
    start = edge_meant(when.start, now, end=False) if when.start else None
    end = None
    if when.end:
        relative = when.end.said & {"days_ahead", "shift", "delay"}
        end = edge_meant(when.end, now if relative or not start else max(start, now), end=True)
        if start and when.start and when.start.said == {"times"} == when.end.said:
            raise Unclear("Is that every day between those times? Say 'between 8am and 6pm'.")
    elif when.lasting:
        # From a given start the first run is at once, so the end itself is left out. From now it is the last run.
        end = after(start, when.lasting) - timedelta(seconds=1) if start else after(now + _SLACK, when.lasting)
    return {"starts_at": start, "ends_at": end, "count": when.count}


_SLACK = timedelta(seconds=5)  # between understanding a task and creating it


def _interval(when: When) -> int | None:
    """The period, where the phrases speak of elapsed time alone."""
    every = when.every
    if not every or every.months or when.said - _BOUNDS - {"every", "per"}:
        return None
    if every.in_days and (when.per > 1 or every.seconds == SECONDS[every.unit] or when.start):
        return None
    if when.per > 1 and every.seconds != SECONDS[every.unit]:
        raise Unclear(f"Is that {when.per} times in all, or in each period? Say 'every 10 minutes, {when.per} times'.")
    if every.seconds % (when.per or 1):
        raise Refused(f"{when.per} runs do not divide that time into whole seconds; say 'every … minutes'.")
    return every.seconds // (when.per or 1)


def _minutes(when: When) -> list[int]:
    """The minutes after midnight at which a day's runs fall."""
    every = when.every
    if every and not every.in_days:
        return _stepped_minutes(when, every.seconds // (when.per or 1))
    if when.window or when.past:
        if when.window and when.past and not when.times:
            return _stepped_minutes(when, 3600)
        raise Unclear("How often in that time? Say 'every 15 minutes between …', or 'at 7am, turn on for 2 hours'.")
    if not when.times:
        raise Unclear(f"At what time{'s' * (when.per > 1)} of day? Add, for example, 'at 7:30' or 'at 9 pm'.")
    times = times_of(when)
    if any(time % 60 for time in times):
        raise Refused("A repeating time of day cannot have seconds; give whole minutes.")
    days = 1 if every and every.roughly == DAY else len(when.weekdays or when.monthdays or when.months) or 1
    if when.per and when.per != len(times) * days:
        raise Unclear(f"The sentence asks for {when.per} runs but names {len(times) * days}; which is right?")
    return [time // 60 for time in times]


def _stepped_minutes(when: When, seconds: int) -> list[int]:
    if when.times or (when.parts and not when.window):
        raise Unclear("From when to when should it repeat? Say 'between 8am and 6pm', or 'starting at 8am'.")
    if seconds < 60 or seconds % 60 or seconds > DAY or (when.past and seconds % 3600):
        raise Refused(f"A step of {seconds} s cannot be tied to days or times; use whole minutes, from 60 s to a day.")
    first, last = (time // 60 for time in window_of(when)) if when.window else (0, _DAY_MINUTES - 1)
    last = min(last, first + _DAY_MINUTES - 1)
    if not when.past:
        return list(range(first, last + 1, seconds // 60))
    hours = range(first - first % 60, last + 1, seconds // 60)
    minutes = [hour + past for hour in hours for past in when.past if first <= hour + past <= last]
    if not minutes:
        raise Refused("None of those minutes falls between those times; widen the window.")
    return minutes


def _field(numbers: Collection[int], low: int, high: int, *, wild: bool = True) -> str:
    ordered = sorted(numbers)
    step = ordered[1] - ordered[0] if len(ordered) > 1 else 0
    if not ordered or (wild and step and ordered == list(range(low, high + 1, step)) and (high + 1 - low) % step == 0):
        return f"*/{step}" if step > 1 else "*"
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(map(str, run)) for run in runs(ordered))


def _day_fields(when: When, days_later: int) -> str:
    weekdays = set(when.weekdays or (range(1, 8) if when.not_weekdays else ())) - set(when.not_weekdays)
    unit = when.every.unit if when.every and when.every.in_days else "day"
    if (when.weekdays or when.not_weekdays) and not weekdays:
        raise Refused("That leaves out every day; keep at least one.")
    if when.coming or (weekdays and when.monthdays) or (unit == "week" and (when.monthdays or when.nth)):
        raise Unclear("Should it go by the day of the week or by the date? Give one, or say 'starting …'.")
    if when.nth and not (when.monthly or when.months or unit == "month" or when.nth in ((1,), (LAST,))):
        raise Unclear(
            "Is that one weekday of each month, or every few weeks? Add 'of the month', or say 'every 2 weeks'."
        )
    if max(when.nth, default=0) > 5 or 0 in when.nth:
        raise Refused("A month has at most five of each weekday; use first to fifth, or last.")
    dated = bool(when.monthdays or when.nth)
    if not {"day": True, "week": bool(weekdays), "month": dated, "year": dated and bool(when.months)}[unit]:
        raise Unclear(f"On which day of the {unit}? Add, for example, 'on Monday', 'on the 1st' or 'on 1 March'.")
    if when.repeats and when.months and not (dated or weekdays or when.every or when.parts):
        raise Unclear("On which days of that month? Say 'every day in …', or name a date.")
    if days_later and (dated or when.months or (when.every and when.every.in_days and _stride_count(when.every) > 1)):
        raise Unclear("Which date do the times after midnight belong to? Give them as morning times of their own day.")
    shifted = {(day + days_later) % 7 for day in weekdays}
    by_week = _field(shifted, 0, 6, wild=len(shifted) == 7)
    if when.nth:
        by_week = ",".join(f"L{day}" if nth == LAST else f"{day}#{nth}" for nth in when.nth for day in sorted(shifted))
    numbered = [day for day in when.monthdays if day != LAST]
    by_date = [_field(numbered, 1, 31, wild=False)] * bool(numbered) + ["L"] * (LAST in when.monthdays)
    return f"{','.join(by_date) or '*'} {_field(when.months, 1, 12, wild=False)} {by_week}"


def _cron_lines(when: When) -> list[str]:
    if when.cron:
        raise Unclear("A cron expression says all of the timing; give either it or words, not both.")
    minutes = _minutes(when)
    days = {later: _day_fields(when, later) for later in {minute // _DAY_MINUTES for minute in minutes}}
    by_hour: dict[tuple[str, int], list[int]] = defaultdict(list)
    for minute in minutes:
        by_hour[days[minute // _DAY_MINUTES], minute // 60 % 24].append(minute % 60)
    hours: dict[tuple[str, tuple[int, ...]], list[int]] = defaultdict(list)
    for (day, hour), past in by_hour.items():
        hours[day, tuple(sorted(set(past)))].append(hour)
    # A `*` also changes what happens when the clocks change, so named times never use one.
    wild = not when.times
    return [
        f"{_field(past, 0, 59, wild=wild)} {_field(some, 0, 23, wild=wild)} {day}"
        for (day, past), some in hours.items()
    ]


def _stride_count(every: Span) -> int:
    if every.months and every.seconds:
        raise Refused("A period cannot mix months with days; use one or the other.")
    return every.months // (12 if every.unit == "year" else 1) or every.seconds // SECONDS.get(every.unit, 1)


def _stride(groups: Sequence[When], unstrided: Calendar, now: datetime, timezone: str) -> Stride | None:
    spans = [when.every if when.every and when.every.in_days else None for when in groups]
    strides = {(span.unit, _stride_count(span)) if span and _stride_count(span) != 1 else None for span in spans}
    if len(strides) > 1:
        raise Unclear("Those timings do not fit in one schedule; make a task for each.")
    if not (stride := strides.pop()):
        return None
    if not 1 < stride[1] <= _MAX_STRIDE:
        raise Refused(f"Every {stride[1]} {stride[0]}s cannot be scheduled; use 1 to {_MAX_STRIDE}.")
    # Counted from the given start or else from the first run, so that "every other Friday" begins with the next one.
    counted_from = to_instant(unstrided.starts_at) - 1 if unstrided.starts_at else to_instant(now)
    first = unstrided.following(counted_from, timezone) or counted_from
    return Stride.model_validate({"unit": stride[0], "count": stride[1], "anchor": to_datetime(first, timezone).date()})
