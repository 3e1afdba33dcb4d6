"""Values as text, for templates."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from gateway.api.routes.console import CONSOLE
from gateway.domain.time import Instant, span_text, to_instant

_NEAR_DAYS = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}


def query_text(query: Mapping[str, Any]) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", [])}
    return "?" + urlencode(given, doseq=True, errors="replace") if given else ""


def link(*segments: str, **query: Any) -> str:
    return f"{CONSOLE}/" + "/".join(quote(segment, safe=":") for segment in segments) + query_text(query)


def instant(timestamp: str) -> Instant:
    return to_instant(datetime.fromisoformat(timestamp))


def moment(timestamp: str, now: Instant, *, seconds: bool = False) -> str:
    """In the zone that the timestamp is written in."""
    at = datetime.fromisoformat(timestamp)
    today = datetime.fromtimestamp(now / 1000, at.tzinfo).date()
    day = _NEAR_DAYS.get((at.date() - today).days) or f"{at:%a} {at.day} {at:%b}"
    year = f" {at.year}" if abs((at.date() - today).days) > 180 else ""
    return f"{day}{year} {at:%H:%M:%S}" if seconds or at.second else f"{day}{year} {at:%H:%M}"


def duration(milliseconds: int) -> str:
    if milliseconds < 1000:
        return f"{milliseconds} ms"
    return f"{milliseconds / 1000:.1f} s" if milliseconds < 60_000 else span_text(milliseconds / 1000)


def words(name: object) -> str:
    return str(name).replace("_", " ")


def sentence(text: object) -> str:
    return str(text)[:1].upper() + str(text)[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def plain(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:.10g}" if isinstance(value, float) else str(value)
