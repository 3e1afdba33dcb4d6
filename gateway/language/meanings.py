"""From a phrase's parse tree to its meaning. Every language's grammar uses the same rule and terminal names."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from lark import Token, Tree

from gateway.domain.schedule import Manual
from gateway.language import provisos
from gateway.language.nodes import Node, clock_in, count_in, span_in, weekdays_in
from gateway.language.when import DAY, MONTHS, SECONDS, Span, When


class Amount(NamedTuple):
    number: float
    unit: str | None  # "°" is degrees on the device's own scale
    lead: str | None  # to, by, at or for


def _is_bare(node: Node) -> bool:
    """Whether a time could as well be a plain number."""
    marks = node.values("CLOCK", "MERIDIEM", "OCLOCK", "NOON", "PART", "THIS_PART")
    return not marks and not node.has("after")


def _numbers(node: Node, run_name: str, size: int, *kinds: str) -> tuple[int, ...]:
    numbers = set(map(int, node.values(*kinds)))
    for run in node.nodes(run_name):
        first, last = (int(value) % (size + 1) for value in run.values(*kinds))
        numbers |= {(first - 1 + step) % size + 1 for step in range((last - first) % size + 1)}
    return tuple(sorted(numbers))


def _moment(node: Node) -> When | None:
    """Days and times, from whichever of their rules the phrase holds."""
    ahead = node.values("DAYS_AHEAD") + ["0"] * len(node.values("THIS_PART"))
    times = tuple(map(clock_in, node.nodes("time")))
    if len(set(ahead)) > 1 or (ahead and len(times) > 1 and not node.has("shared_day")):
        return None
    weekdays = weekdays_in(node)
    numbers = _numbers(node, "monthday_range", 31, "DAY", "ORDINAL", "LAST", "EDGE")
    delay = span_in(node) if node.has("piece") else None
    if node.has("piece") and not delay:
        return None
    shift = node.value("SHIFT")
    months = _numbers(node, "month_range", 12, "MONTH")
    if feast := node.value("FEAST"):
        months, numbers = ((int(number),) for number in feast.split())
    return When(
        times=times,
        parts=() if times else tuple(node.values("PART", "PARTS", "THIS_PART")),
        delay=delay,
        days_ahead=int(ahead[0]) if ahead else None,
        weekdays=weekdays,
        nth=numbers if node.has("nth") else (),
        monthdays=() if node.has("nth") else numbers,
        months=months,
        year=node.value("YEAR"),
        numeric_date=node.place("DATE") if node.values("DATE") else None,
        coming=node.nodes("coming")[0].place() if node.has("coming") else None,
        shift=(shift.split()[0], int(shift.split()[1])) if shift else None,
        monthly=node.has("of_month"),
        repeats=bool(node.has("each") or node.has("weekday_range") or node.values("WEEKDAYS", "WEEKENDS", "PARTS")),
        every=Span(2 * SECONDS["week"], 0, "week") if node.has("other") else None,
    )


def _times(node: Node) -> When | None:
    times = node.nodes("time")
    if not node.has("at") and _is_bare(times[-1]) and _is_bare(times[0]):
        return None
    # In "to 21, at 7am" and "to 20 after 6pm", the first number is a value.
    ats = node.nodes("at")
    if _is_bare(times[0]) and (node.has("towards") or (ats and ats[0].place().start > times[0].place().start)):
        return None
    if (node.has("to") or node.has("each")) and times[0].values("SIXTY", "MINUTES"):
        return None
    # "For 2 hours" and "every 2 hours" are lengths of time.
    if node.has("military") and (
        node.has("towards") or node.has("each") or (not node.has("at") and _is_bare(times[-1]))
    ):
        return None
    return _moment(node)


def _same_time(node: Node) -> When | None:
    days = int(node.value("DAYS_AHEAD"))
    return When(delay=Span(days * DAY, 0, "day")) if days > 0 else None


def _window(node: Node) -> When | None:
    first, last = node.nodes("time")
    if (not node.has("at") and _is_bare(first) and _is_bare(last)) or node.values("DAYS_AHEAD", "THIS_PART"):
        return None
    return When(window=(clock_in(first), clock_in(last)))


def _period(node: Node) -> When | None:
    if frequency := node.value("FREQUENCY"):
        said, unit = frequency.split()
        size = int(said) * (1 if node.has("count") or not node.values("NUMBER") else count_in(node) or 0)  # "2-hourly"
        every: Span | None = Span(size * SECONDS.get(unit, 0), size * MONTHS.get(unit, 0), unit)
    else:
        every = span_in(node)
    counts = [count_in(count) for count in node.nodes("count")]
    return every and (None if None in counts else When(every=every, per=next(filter(None, counts), 0)))


def _bounds(node: Node) -> When | None:
    ends = {side.name: _moment(side) for side in node.nodes("start", "end")}
    if None in ends.values() or any(_is_bare(time) and not node.has("at") for time in node.nodes("time")):
        return None
    start, end = ends.get("start"), ends.get("end")
    if start and end and end.monthdays and not end.months:  # "from March 1 to 10"
        end = replace(end, months=start.months)
    if start and end and start.monthdays and not start.months:
        start = replace(start, months=end.months, year=end.year)
    return When(start=start, end=end)


def _zone(node: Node) -> When:
    kinds = ("ZONE", "OFFSET", "CITY", "REGION", "ABBREVIATION")
    return When(zone=(node.value(*kinds), node.place(*kinds)))


def _amount(node: Node) -> Amount:
    number = node.value("NUMBER")
    number = (1 if number is None else number) * float(node.value("FRACTION") or 1) + 0.5 * bool(
        node.values("AND_HALF")
    )
    number *= -1 if node.has("minus") else 1
    units = [unit for unit in node.values("UNIT", "SCALE") if unit != "°"] or node.values("UNIT")
    lead = next((name for name in ("to", "by", "at") if node.has(name)), "for" if node.has("amount_for") else None)
    return Amount(int(number) if number % 1 == 0 else number, units[0] if units else None, lead)


def _range(node: Node) -> tuple[Amount, Amount]:
    low, high = sorted(map(_amount, node.nodes("quantity")), key=lambda amount: amount.number)
    return low._replace(unit=low.unit or high.unit), high._replace(unit=high.unit or low.unit)


def _past(node: Node) -> When:
    minutes = {int(minute) for minute in node.values("SIXTY", "MINUTES", "ORDINAL")} or {0}
    past = tuple(sorted(-minute % 60 if node.has("before") else minute for minute in minutes))
    return When(past=past, every=Span(3600, 0, "hour") if node.has("each") else None)


# Each start rule, with the sense that it gives and how. A builder gives None where the words fit by chance.
_BUILDERS: dict[str, tuple[str, Callable[[Node], Any]]] = {
    "cron": ("timing", lambda node: When(cron=node.value("CRON"))),
    "delay": ("timing", _moment),
    "same_time": ("timing", _same_time),
    "recurring": ("timing", _moment),
    "period": ("timing", _period),
    "times": ("timing", _times),
    "past": ("timing", _past),
    "window": ("timing", _window),
    "part": ("timing", _moment),
    "day": ("timing", _moment),
    "weekdays": ("timing", _moment),
    "nth": ("timing", _moment),
    "monthdays": ("timing", _moment),
    "months": ("timing", _moment),
    "date": ("timing", _moment),
    "skip": ("timing", provisos.skipped),
    "sun": ("timing", provisos.sun),
    "position": ("timing", lambda node: When(position=tuple(_amount(each).number for each in node.nodes("degrees")))),
    "jitter": ("timing", lambda node: (span := span_in(node)) and When(jitter=span.roughly)),
    "manual": ("timing", lambda node: When(untimed=Manual())),
    "folder": ("timing", provisos.folder),
    "held": ("held", span_in),
    "cooldown": ("cooldown", span_in),
    "lateness": ("policy", lambda node: (span := span_in(node)) and {"max_late_seconds": span.roughly}),
    "retry": ("policy", provisos.retry),
    "pause": ("policy", lambda node: {"on_failure": "pause"}),
    "carry_on": ("policy", lambda node: {"on_failure": "continue"}),
    "hold": ("policy", provisos.hold),
    "save": ("message", lambda node: ("save", node.value("PATH"))),
    "backup": ("message", lambda node: ("backup", node.value("PATH") or "")),
    "bounds": ("timing", _bounds),
    "count": ("timing", lambda node: (count := count_in(node)) and When(count=count)),
    "zone": ("timing", _zone),
    "local": ("timing", lambda node: When(local=True)),
    "average": ("average", lambda node: True),
    "lookback": ("lookback", span_in),
    "duration": ("duration", span_in),
    "length": ("length", span_in),
    "amount": ("amount", _amount),
    "range": ("range", _range),
    "remark": ("remark", lambda node: node.value("PURPOSE") or ""),
}


def meanings(tree: Tree[Token], sentence: str) -> Iterator[tuple[str, Any]]:
    sense, build = _BUILDERS[str(tree.data).removesuffix("_phrase")]
    if (value := build(Node(tree, sentence))) is not None:
        yield sense, value
