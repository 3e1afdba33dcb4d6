"""The meanings of phrases about the sun, folders, days off and policies."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from gateway.domain.errors import Refused, Unclear, quoted
from gateway.domain.tasks import Policies
from gateway.domain.triggers import OnFolder
from gateway.language.clocks import clock_text, times_of
from gateway.language.nodes import Node, clock_in, count_in, span_in, weekdays_in
from gateway.language.when import When

M = TypeVar("M", bound=BaseModel)


def built(model: type[M], **fields: Any) -> M:
    """The model, or a refusal that names the value and the limit that it breaks."""
    try:
        return model(**fields)
    except ValidationError as error:
        problem = min(error.errors(), key=lambda each: each["type"] == "literal_error")
        name = str(problem["loc"][0]).replace("_", " ")
        raise Refused(f"{quoted(problem['input'])} cannot be used for the {name}. {problem['msg']}.") from None


def sun(node: Node) -> When | None:
    span = span_in(node) if node.has("piece") else None
    if node.has("piece") and not span:
        return None
    offset = (span.roughly if span else 0) * (-1 if node.has("before") else 1)
    return When(sun=(node.value("SUN_EVENT"), offset), repeats=node.has("each"))


def folder(node: Node) -> When:
    changes = tuple(dict.fromkeys(node.values("FILE_CHANGE")))
    pattern = node.value("GLOB") or "*"
    pattern = "*" + pattern if pattern[0] == "." and pattern[1:].isalnum() else pattern  # "a .csv file"
    return When(untimed=built(OnFolder, path=node.value("PATH"), pattern=pattern, changes=changes))


def skipped(node: Node) -> When | None:
    stretches = _stretches(node.nodes("day_off", "through"))
    if stretches is None:
        return None
    months = {
        (first.months[0] - 1 + step) % 12 + 1
        for first, last in stretches
        if first.said == last.said == {"months"}
        for step in range((last.months[0] - first.months[0]) % 12 + 1)
    }
    places = node.value("AREAS") or node.values("HOLIDAY_AREA", "AREA")
    return When(
        not_weekdays=weekdays_in(node),
        not_months=tuple(sorted(months)),
        days_off=tuple(pair for pair in stretches if not pair[0].said == pair[1].said == {"months"}),
        holidays=tuple(places) if node.has("holidays") else None,
    )


def _stretches(nodes: Sequence[Node]) -> list[tuple[When, When]] | None:
    """The first and last day of each stretch. In "24 and 25 December 2027" the days share what only one says."""
    days: list[When] = []
    joined: set[int] = set()  # the days that end a range
    for node in nodes:
        if node.name == "through":
            joined.add(len(days))
        elif year := node.value("YEAR"):
            if not days:
                return None
            days = [replace(day, year=day.year or year) if day.monthdays or day.months else day for day in days]
        else:
            days.append(_day(node))
    month_first = bool(days and days[0].months)
    shared: tuple[int, ...] = ()
    for index in range(len(days)) if month_first else reversed(range(len(days))):
        shared = days[index].months or shared
        if days[index].monthdays:
            if not shared:
                return None
            days[index] = replace(days[index], months=shared)
    if 0 in joined or len(days) in joined:
        return None
    return [(day, days[at + (at + 1 in joined)]) for at, day in enumerate(days) if at not in joined or at + 1 in joined]


def _day(node: Node) -> When:
    if node.values("DATE"):
        return When(numeric_date=node.place("DATE"))
    if ahead := node.value("DAYS_AHEAD"):
        return When(days_ahead=int(ahead))
    month, day = (node.value("FEAST") or "").split() or (node.value("MONTH"), node.value("DAY", "ORDINAL"))
    return When(months=(int(month),) if month else (), monthdays=() if day is None else (int(day),))


def retry(node: Node) -> dict[str, Any] | None:
    policy: dict[str, Any] = {"on_failure": "retry"}
    for counted in node.nodes("count") or [node] * (not node.has("piece") and bool(node.values("NUMBER"))):
        policy["retries"] = count_in(counted)
    if node.has("piece"):
        policy["retry_after_seconds"] = (span := span_in(node)) and span.roughly
    return None if None in policy.values() else policy


def hold(node: Node) -> dict[str, Any] | None:
    if node.has("time"):
        return {"hold": clock_text(times_of(When(times=(clock_in(node),)))[0])}
    return ((span := span_in(node)) and {"hold": span.roughly}) if node.has("piece") else {"hold": "next_change"}


def joined_policies(stated: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    policies: dict[str, Any] = {}
    for name, value in (item for policy in stated for item in policy.items()):
        if policies.setdefault(name, value) != value:
            raise Unclear(f"The sentence makes `{name}` both {policies[name]} and {value}; which one is meant?")
    if not policies:
        return None
    built(Policies, **policies)
    return policies
