"""What limits a schedule that repeats: its start, its end, a count, days off and jitter."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from gateway.domain.days_off import PublicHolidays
from gateway.domain.errors import Refused, Unclear
from gateway.language.dates import after, days_meant, edge_meant
from gateway.language.provisos import built
from gateway.language.when import DAY, When

BOUNDS = {"start", "end", "lasting", "count", "zone", "local", "days_off", "holidays", "jitter"}
_MAX_COUNT = 1_000_000
_MAX_DAYS_OFF = 1000
_SLACK = timedelta(seconds=5)  # between understanding a task and creating it


def bounds_of(when: When, now: datetime) -> dict[str, Any]:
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
    return {
        "starts_at": start,
        "ends_at": end,
        "count": when.count,
        "except_dates": tuple(sorted(set(_days_off(when, max(start or now, now))))) or None,
        "except_holidays": None if when.holidays is None else _holidays(when.holidays),
        "jitter_seconds": when.jitter,
    }


def _days_off(when: When, now: datetime) -> Iterator[date]:
    """A date without a year is the next one. A stretch is found from its end, since it may have begun already."""
    for first, last in when.days_off:
        if any(day.months and not day.monthdays for day in (first, last)):
            raise Unclear("Which days of that month are left out? Give the first and the last.")
        end = days_meant(last, now, DAY - 1)[0]
        year_before = datetime.combine(end - timedelta(days=364), now.timetz())
        start = days_meant(first, now if first.days_ahead is not None else year_before, DAY - 1)[0]
        if not 0 <= (end - start).days < _MAX_DAYS_OFF:
            raise Refused(f"{start} to {end} cannot be left out; give the earlier day first, and under 1,000 days.")
        yield from (start + timedelta(days=day) for day in range((end - start).days + 1))


def _holidays(places: Sequence[str]) -> PublicHolidays:
    """`places` is a country, a region or both. The vocabulary gives a region as its country's code and its own."""
    named = [_area(place) for place in places]
    countries, regions = ({pair[side] for pair in named} - {None} for side in (0, 1))
    if len(regions) > 1 or (len(countries) > 1 and not regions):
        raise Unclear("Whose public holidays? Name one country, and at most one of its regions.")
    country = next((country for country, _ in reversed(named) if country), None)
    return built(PublicHolidays, country=country, region=next(iter(regions), None))


def _area(place: str) -> tuple[str | None, str | None]:
    if codes := re.fullmatch("([A-Z]{2})[ -]([A-Z]{2,3})", place):
        return codes[1], codes[2]
    try:
        built(PublicHolidays, country=place).days()
    except Refused:
        return None, place
    return place, None
