"""Timing phrases become a schedule, given the present time and a zone."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial

from gateway.domain.cron import parse_cron
from gateway.domain.errors import Refused, Unclear
from gateway.domain.schedule import Calendar, CronSchedule, Interval, Once, Schedule, Stride, Sun
from gateway.domain.time import Instant, to_datetime, to_instant
from gateway.language.bounds import BOUNDS, bounds_of
from gateway.language.cron_lines import kept_weekdays, lines_for, stride_count
from gateway.language.dates import after, at_wall_time, days_meant, moment_meant, with_plain_date
from gateway.language.provisos import built
from gateway.language.when import DAY, SECONDS, Span, When
from gateway.language.zones import resolve_zone

_ONE_DAY = {"days_ahead", "weekdays", "coming", "monthdays", "months", "year", "numeric_date", "shift", "nth"}
_SUN_PARTS = {"sunrise": {"morning"}, "sunset": {"afternoon", "evening", "night"}}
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
    if any(each.untimed or each.sun or each.position for each in timing):
        return _unclocked(timing, now)
    if not any(each.recurs for each in timing):
        return _once(timing, now)
    for other in timing[1:]:
        shared = when.merged(When(**{name: getattr(other, name) for name in other.said & BOUNDS}))
        if not shared or other.said & {"delay", "days_ahead", "shift", "year"}:
            raise Unclear("Those timings do not fit in one schedule; make a task for each.")
        when = shared
    when = _with_bounds(with_plain_date(when, now.date()))
    bounds = bounds_of(when, now)
    if when.cron:
        if when.said - BOUNDS != {"cron"} or len(timing) > 1:
            raise Unclear("A cron expression says all of the timing; give either it or words, not both.")
        parse_cron(when.cron)
        return built(CronSchedule, expression=" ".join(when.cron.split()), **bounds)
    if len(timing) == 1 and (seconds := _interval(when)) is not None:
        return built(Interval, seconds=seconds, **bounds)
    groups = [when, *(with_plain_date(other, now.date()) for other in timing[1:])]
    lines = tuple(dict.fromkeys(line for group in groups for line in lines_for(group)))
    if len(lines) > _MAX_LINES or max(map(len, lines)) > 400:
        raise Refused("That is too many different times for one task; split it into several.")
    every = _stride(groups, built(Calendar, expressions=lines, **bounds), now, timezone)
    if len(lines) == 1 and not every:
        return built(CronSchedule, expression=lines[0], **bounds)
    return built(Calendar, expressions=lines, every=every, **bounds)


def _unclocked(timing: Timing, now: datetime) -> Schedule:
    when = timing[0]
    if len(timing) > 1 or when.times or (when.untimed and when.said != {"untimed"}):
        raise Unclear("A task has one timing or one trigger, and the sentence gives more; make a task for each.")
    if when.untimed:
        return when.untimed
    if not when.sun:
        raise Unclear("What is the latitude for? Only sunrise and sunset depend on it.")
    if when.zone and not when.position:
        raise Unclear("A time zone does not say where the sun is seen; add 'at latitude 48.1, longitude 11.6'.")
    event, offset = when.sun
    place = dict(zip(("latitude", "longitude"), when.position, strict=False))
    sun = partial(built, Sun, event=event, offset_seconds=offset, **place)
    unused = when.said - {"sun", "position", "zone", "local"}
    if set(when.parts) <= _SUN_PARTS[event]:
        unused -= {"parts"}
    if when.has_day and not when.recurs and unused <= _ONE_DAY:
        day, *more = days_meant(when, now, DAY - 1)
        if not more:
            start, end = (at_wall_time(day, seconds + offset, now) for seconds in (0, DAY - 1))
            return sun(starts_at=start, ends_at=end, count=1)
    if when.every and when.every.roughly == (SECONDS["week"] if when.weekdays and when.every.unit == "week" else DAY):
        unused -= {"every"}
    if unused - BOUNDS - {"repeats", "weekdays", "not_weekdays"}:
        raise Unclear(
            f"On which days at {event}? It can be every day, some weekdays or one date, with a start and end."
        )
    return sun(weekdays=tuple(sorted(day % 7 for day in kept_weekdays(when))) or None, **bounds_of(when, now))


def programme_schedule(
    timing: Timing, lines: tuple[str, ...], now: Instant, timezone: str
) -> tuple[Calendar, str | None]:
    """`timing` is what a programme says beside its slots."""
    named = _zone_and_delay(timing)[0]
    bounds = bounds_of(timing[0], to_datetime(now, named or timezone)) if timing else {}
    return built(Calendar, expressions=lines, **bounds), named


def _once(timing: Timing, now: datetime) -> Once:
    when = timing[0]
    if len(timing) > 1:
        raise Unclear("The sentence gives several times; should it repeat? Say 'every …', or make a task for each.")
    if when.window or (when.start and when.end):
        raise Unclear("How often in that time? Say 'every 15 minutes between …', or 'at 7am, turn on for 2 hours'.")
    if when.start and when.said - {"zone", "local"} == {"start"}:
        raise Unclear("Is that once, or again and again from then? Say 'at …' for once, or add 'every …'.")
    if when.said & {"start", "end", "lasting", "past", "jitter"} or (when.count or 1) > 1:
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


def _interval(when: When) -> int | None:
    """The period, where the phrases speak of elapsed time alone."""
    every = when.every
    if not every or every.months or when.said - BOUNDS - {"every", "per"}:
        return None
    if every.in_days and (when.per > 1 or every.seconds == SECONDS[every.unit] or when.start):
        return None
    if when.per > 1 and every.seconds != SECONDS[every.unit]:
        raise Unclear(f"Is that {when.per} times in all, or in each period? Say 'every 10 minutes, {when.per} times'.")
    if every.seconds % (when.per or 1):
        raise Refused(f"{when.per} runs do not divide that time into whole seconds; say 'every … minutes'.")
    return every.seconds // (when.per or 1)


def _stride(groups: Sequence[When], unstrided: Calendar, now: datetime, timezone: str) -> Stride | None:
    spans = [when.every if when.every and when.every.in_days else None for when in groups]
    strides = {(span.unit, stride_count(span)) if span and stride_count(span) != 1 else None for span in spans}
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
