"""Times of day as seconds after midnight. A time in the small hours of a night may run past 24 hours."""

from collections.abc import Sequence

from gateway.domain.errors import Refused, Unclear, quoted
from gateway.language.when import DAY, Clock, When
from gateway.language.words import Ambiguous

_HOUR = 3600
_SMALL_HOURS = 4 * _HOUR  # a last slot up to then belongs to the night after its day
# The hours that each part of the day may mean, counted from the midnight that begins the day.
_PARTS = {
    "morning": range(13),
    "noon": range(11, 15),
    "afternoon": range(12, 20),
    "evening": range(15, 25),
    "night": range(18, 30),
    "midnight": range(1),
}


def clock_text(seconds: int) -> str:
    return f"{seconds // _HOUR % 24:02}:{seconds // 60 % 60:02}"


def _readings(clock: Clock, part: str | None) -> list[int]:
    """The times that a clock may mean: two, where nothing tells morning from evening."""
    hour, part = clock.hour, clock.part or part
    if hour > 24 or (hour == 24 and clock.seconds > 0) or (clock.meridiem == "am" and hour > 12):
        raise Refused(f"{quoted(clock.place.text)} is not a time of day; use 00:00 to 23:59, or 1 to 12 with am or pm.")
    if clock.meridiem:
        hours = [hour % 12 + 12 * (clock.meridiem == "pm")]
    elif 1 <= hour <= 12 and (part or not clock.written):
        hours = [hour % 12, hour % 12 + 12]
    else:
        hours = [hour]
    if part:
        hours = [hour + day for hour in hours for day in (0, 24, -24) if hour + day in _PARTS[part]]
        if not hours:
            raise Unclear(f"{quoted(clock.place.text)} is not in the {part}; which is meant?")
        if len(hours) > 1:  # twelve in the morning
            return [hour * _HOUR + clock.seconds for hour in hours]
    return [time + DAY * (time < 0) for hour in hours for time in [hour * _HOUR + clock.seconds]]


def _question(clock: Clock, readings: list[int]) -> Ambiguous:
    labels = [clock_text(reading) for reading in readings]
    return Ambiguous(
        f"Does {quoted(clock.place.text)} mean {' or '.join(labels)}? Add am or pm, or use the 24-hour clock.",
        {label: clock.place.replaced(label) for label in labels},
    )


def times_of(when: When) -> list[int]:
    twenty_four = any(clock.hour > 12 and not clock.meridiem for clock in when.times)
    if len(when.parts) > 1 and len(when.times) > 1 and len(when.parts) != len(when.times):
        raise Unclear("Which time goes with which part of the day? Add am or pm to each.")
    found = set()
    for index, clock in enumerate(when.times):
        paired = len(when.parts) == len(when.times)
        for part in when.parts[index : index + 1] if paired else when.parts or (None,):
            if clock.part == "midnight" and (part in ("night", "evening") or when.days_ahead == 0):
                found.add(DAY + clock.seconds)
                continue
            if clock.part and part and clock.part not in (part, "noon"):
                raise Unclear(f"Is {quoted(clock.place.text)} in the {part} or the {clock.part}?")
            readings = _readings(clock._replace(written=clock.written or twenty_four), part)
            if len(readings) > 1:
                raise _question(clock, readings)
            if clock.part == "midnight" and not clock.seconds and when.has_day and not when.recurs:
                question = f"Is {quoted(clock.place.text)} the start of that day (00:00) or its end (24:00)?"
                raise Ambiguous(question, {label: clock.place.replaced(label) for label in ("00:00", "24:00")})
            found.add(readings[0])
    return sorted(found)


def times_in_order(clocks: Sequence[Clock], *, twenty_four: bool) -> list[int]:
    """The times of one day's slots. An hour without am or pm must be told by its neighbours."""
    loose = [is_loose(clock) for clock in clocks]
    options = [_readings(clock._replace(written=not free), None) for clock, free in zip(clocks, loose, strict=True)]
    times: list[int] = []
    for index, (clock, readings) in enumerate(zip(clocks, options, strict=True)):
        earliest = times[-1] if times else -1
        later = (other[0] for other in options[index + 1 :] if len(other) == 1 and other[0] > _SMALL_HOURS)
        latest = next(later, DAY)
        fitting = [time for time in readings if earliest < time < latest] if len(readings) > 1 else readings
        if loose[index] and (twenty_four or clock.written):
            literal = _readings(clock._replace(written=True), None)
            fitting = literal if literal[0] in fitting else []
        if len(fitting) != 1:
            raise _question(clock, readings)
        times.append(fitting[0] + DAY * (fitting[0] <= min(earliest, _SMALL_HOURS) and index == len(clocks) - 1))
    return times


def is_loose(clock: Clock) -> bool:
    return 1 <= clock.hour <= 12 and not (clock.meridiem or clock.part or clock.place.text.startswith("0"))


def window_of(when: When) -> tuple[int, int]:
    """The first and last second of a daily window. The last is past 24 hours for a window over midnight."""
    assert when.window
    first, last = when.window
    part = when.parts[0] if when.parts else None
    if any(clock.hour > 12 and not clock.meridiem for clock in when.window):
        first, last = first._replace(written=True), last._replace(written=True)
    elif last.meridiem and not first.meridiem and not first.place.text.startswith("0"):
        first = first._replace(written=False)  # "from 1:30 to 5pm"
    elif first.meridiem and not last.meridiem and not last.place.text.startswith("0"):
        last = last._replace(written=False)
    starts, ends = _readings(first, part), _readings(last, part)
    if len(starts) > 1 and len(ends) > 1:
        raise _question(first, starts)
    start, end = min(
        ((s % DAY, e % DAY) for s in starts for e in ends), key=lambda pair: (pair[1] - pair[0]) % DAY or DAY
    )
    if (
        end < start
        and first.hour <= 12
        and not (last.meridiem or last.part or last.place.text.startswith("0"))
        and 1 <= last.hour < 12
        and len(ends) == 1
    ):  # "from 9:00 to 5:00"
        raise _question(last, [end, end + 12 * _HOUR])
    return start, end + DAY * (end <= start)
