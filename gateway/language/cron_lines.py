"""Days and times of day become cron lines."""

from collections import defaultdict
from collections.abc import Collection

from gateway.domain.errors import Refused, Unclear
from gateway.language.clocks import times_of, window_of
from gateway.language.cron_words import runs
from gateway.language.when import DAY, LAST, SECONDS, Span, When

_DAY_MINUTES = 24 * 60


def _minutes(when: When) -> list[int]:
    """The minutes after midnight at which a day's runs fall."""
    every = when.every
    if every and not every.in_days:
        return _stepped_minutes(when, every.seconds // (when.per or 1))
    if when.window or when.past:
        if when.past and not when.times:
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


def kept_weekdays(when: When) -> set[int]:
    """Empty where the phrases say nothing of weekdays."""
    weekdays = set(when.weekdays or (range(1, 8) if when.not_weekdays else ())) - set(when.not_weekdays)
    if when.not_weekdays and not weekdays:
        raise Refused("That leaves out every day; keep at least one.")
    return weekdays


def _day_fields(when: When, days_later: int) -> str:
    weekdays = kept_weekdays(when)
    months = set(when.months or (range(1, 13) if when.not_months else ())) - set(when.not_months)
    unit = when.every.unit if when.every and when.every.in_days else "day"
    if when.not_months and not months:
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
    if days_later and (dated or months or (when.every and when.every.in_days and stride_count(when.every) > 1)):
        raise Unclear("Which date do the times after midnight belong to? Give them as morning times of their own day.")
    shifted = {(day + days_later) % 7 for day in weekdays}
    by_week = _field(shifted, 0, 6, wild=len(shifted) == 7)
    if when.nth:
        by_week = ",".join(f"L{day}" if nth == LAST else f"{day}#{nth}" for nth in when.nth for day in sorted(shifted))
    numbered = [day for day in when.monthdays if day != LAST]
    by_date = [_field(numbered, 1, 31, wild=False)] * bool(numbered) + ["L"] * (LAST in when.monthdays)
    return f"{','.join(by_date) or '*'} {_field(months, 1, 12, wild=False)} {by_week}"


def lines_for(when: When) -> list[str]:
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


def stride_count(every: Span) -> int:
    if every.months and every.seconds:
        raise Refused("A period cannot mix months with days; use one or the other.")
    return every.months // (12 if every.unit == "year" else 1) or every.seconds // SECONDS.get(every.unit, 1)
