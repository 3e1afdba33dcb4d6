"""Instants, zones and the clock's interface."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.resources import files
from typing import Protocol
from zoneinfo import ZoneInfo

from gateway.domain.errors import Refused, quoted, suggestion

Instant = int  # Unix milliseconds

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


class Timer(Protocol):
    def cancel(self) -> None: ...


class Clock(Protocol):
    def now(self) -> Instant:
        """Wall time, which may jump."""

    def elapsed(self) -> float:
        """Seconds that only go forward, through a suspend too."""

    def call_later(self, seconds: float, callback: Callable[[], object]) -> Timer: ...


def to_instant(moment: datetime) -> Instant:
    return (moment - _EPOCH) // _MILLISECOND


def to_datetime(instant: Instant, timezone: str = "UTC") -> datetime:
    return (_EPOCH + instant * _MILLISECOND).astimezone(zone(timezone))


def iso(instant: Instant, timezone: str = "UTC") -> str:
    return to_datetime(instant, timezone).isoformat(timespec="milliseconds" if instant % 1000 else "seconds")


@cache
def zone_names() -> dict[str, str]:
    """Every IANA name, by its lower-case spelling."""
    return {name.lower(): name for name in files("tzdata").joinpath("zones").read_text().split()}


def zone_name(name: str) -> str:
    """The IANA spelling of a zone's name."""
    names = zone_names()
    if found := names.get(name.strip().lower()):
        return found
    same_city = [known for lower, known in names.items() if lower.endswith("/" + name.lower().replace(" ", "_"))]
    hint = f" Did you mean {quoted(same_city[0])}?" if same_city else suggestion(name, names.values())
    raise Refused(f"Unknown time zone {quoted(name)}; use an IANA name such as Europe/Berlin.{hint}")


@cache
def zone(name: str) -> ZoneInfo:
    # ZoneInfo(name) would prefer the system's rules, which are often older than the package's.
    name = zone_name(name)
    with files("tzdata.zoneinfo").joinpath(name).open("rb") as rules:
        return ZoneInfo.from_file(rules, key=name)


def span_text(seconds: float) -> str:
    """A rough length of time, such as "4 min"."""
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size or (seconds >= size and seconds % size == 0 and unit != "days"):
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s"
