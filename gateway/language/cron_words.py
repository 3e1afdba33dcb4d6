"""A cron line in words."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from gateway.domain.cron import parse_cron

WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_TIMES_SHOWN = 6


def joined(items: Sequence[str]) -> str:
    return "".join(items) if len(items) < 2 else f"{', '.join(items[:-1])} and {items[-1]}"


def runs(numbers: Sequence[int]) -> list[list[int]]:
    """Ascending numbers, split wherever one is skipped."""
    return [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]


@lru_cache(maxsize=1024)
def describe_cron(expression: str) -> str:
    cron = parse_cron(expression)
    fields = [line.split()[2:] for line in cron.day_lines]
    choices = [_days(days, weekdays) for days, _, weekdays in fields]
    days = "" if "" in choices else "on " + " and on ".join(choices)
    months = sorted(map(int, fields[0][1].split(",")))
    if len(months) < len(MONTHS):
        days = f"{days.replace(' of the month', '')} in {_spans(months, lambda month: MONTHS[month - 1])}".strip()
    times = _times(cron.minutes)
    if times.startswith("at "):
        return f"{days if days.startswith('on ') else ('every day ' + days).strip()} {times}"
    return f"{times} {days}".strip()


def _spans(numbers: Sequence[int], name: Callable[[int], str]) -> str:
    spans = ([f"{name(run[0])} to {name(run[-1])}"] if len(run) > 2 else map(name, run) for run in runs(numbers))
    return joined([text for span in spans for text in span])


def ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _days(days: str, weekdays: str) -> str:
    numbers = sorted(int(day) for day in days.split(",") if day.isdigit())
    dates = ""
    if days != "*" and len(numbers) < 31:
        named = [_spans(numbers, ordinal)] * bool(numbers) + ["last day"] * ("l" in days)
        dates = f"the {' and the '.join(named)} of the month"
    names = describe_weekdays(weekdays)
    return f"{dates} if it is {names}" if dates and names else dates or names


def describe_weekdays(field: str) -> str:
    if field.startswith("l"):
        return f"the last {WEEKDAYS[int(field[1:]) % 7]} of the month"
    if "#" in field:
        day, nth = field.split("#")
        name = WEEKDAYS[int(day) % 7] if day.isdigit() else next(n for n in WEEKDAYS if n.lower().startswith(day))
        return f"the {ordinal(int(nth))} {name} of the month"
    numbers = [] if field == "*" else sorted({int(day) or 7 for day in field.split(",")})
    return "" if len(numbers) == len(WEEKDAYS) else _spans(numbers, lambda day: WEEKDAYS[day % 7])


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"


def _times(minutes: Sequence[int]) -> str:
    if len(minutes) <= _TIMES_SHOWN:
        return "at " + joined([_clock(minute) for minute in minutes])
    gaps = {later - earlier for earlier, later in pairwise(minutes)}
    if len(gaps) == 1:
        gap = gaps.pop()
        count, unit = (gap, "minute") if gap % 60 else (gap // 60, "hour")
        every = f"every {unit}" if count == 1 else f"every {count} {unit}s"
        whole_day = minutes[0] == 0 and minutes[-1] + gap == 24 * 60
        return f"{every} by the clock" if whole_day else f"{every} from {_clock(minutes[0])} to {_clock(minutes[-1])}"
    past, hours = sorted({minute % 60 for minute in minutes}), sorted({minute // 60 for minute in minutes})
    which = "every hour" if len(hours) == 24 else f"hour{'s' * (len(hours) > 1)} {_spans(hours, str)}"
    return f"at minute{'s' * (len(past) > 1)} {_spans(past, str)} of {which}"
