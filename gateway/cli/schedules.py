"""The options that narrow a schedule."""

import json
from dataclasses import astuple, dataclass
from datetime import date, datetime, time
from functools import partial
from typing import Annotated

from gateway.cli.client import Client, Document, given
from gateway.cli.policies import panel_option
from gateway.domain.errors import Refused, quoted
from gateway.domain.time import zone

_RECURRING = ("count", "starts_at", "ends_at", "except_dates", "except_holidays", "jitter_seconds")
_TAKES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("interval", "cron", "calendar", "sun"), _RECURRING),
    **dict.fromkeys(("state", "event", "presence"), ("cooldown_seconds",)),
}
_option = partial(panel_option, "Schedule")

Count = Annotated[int | None, _option("--count", "End after this many runs.", "N")]
Starts = Annotated[str | None, _option("--starts", "No run before this date or time: 2027-03-01.", "DATE")]
Ends = Annotated[str | None, _option("--ends", "No run after this date or time.", "DATE")]
ExceptDates = Annotated[list[str] | None, _option("--except-date", "Leave out this day; repeatable.", "DATE")]
ExceptHolidays = Annotated[
    str | None, _option("--except-holidays", "Leave out the public holidays of DE, DE-BY and so on.", "PLACE")
]
Jitter = Annotated[int | None, _option("--jitter", "Run up to this much later, at random.", "SECONDS")]
Cooldown = Annotated[
    int | None, _option("--cooldown", "The least time between runs that a device sets off.", "SECONDS")
]


def timing(text: str) -> Document:
    """The field of a request for words, a cron line, or a schedule in JSON."""
    if not text.lstrip().startswith("{"):
        return {"when": text}
    try:
        return {"schedule": json.loads(text)}
    except (ValueError, RecursionError) as problem:
        raise Refused(f"The schedule starts like JSON but is not ({problem}); mend it, or use words.") from None


def _moment(text: str | None, timezone: str, of_a_bare_day: time) -> str | None:
    if text is None:
        return None
    try:
        moment = (
            datetime.fromisoformat(text) if ":" in text else datetime.combine(date.fromisoformat(text), of_a_bare_day)
        )
    except ValueError:
        raise Refused(f"{quoted(text)} is not a date; write 2027-03-01 or 2027-03-01T18:00.") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone(timezone))).isoformat()


@dataclass(frozen=True)
class Limits:
    count: int | None
    starts: str | None
    ends: str | None
    except_dates: list[str] | None
    except_holidays: str | None
    jitter: int | None
    cooldown: int | None

    def __bool__(self) -> bool:
        return any(value is not None for value in astuple(self))

    def added_to(self, request: Document, api: Client) -> Document:
        """The gateway turns the request's timing into a schedule, which then takes these fields."""
        asked = given(when=request.get("when") or "every hour", timezone=request.get("timezone"), count=1)
        understood = api.post("/preview", asked | given(devices=request.get("devices"), tags=request.get("tags")))
        schedule, timezone = request.get("schedule") or understood["schedule"], understood["timezone"]
        country, _, region = (self.except_holidays or "").partition("-")
        fields = given(
            count=self.count,
            starts_at=_moment(self.starts, timezone, time.min),
            ends_at=_moment(self.ends, timezone, time(23, 59, 59)),
            except_dates=self.except_dates and sorted({*schedule.get("except_dates", ()), *self.except_dates}),
            except_holidays={"country": country, "region": region or None} if country else None,
            jitter_seconds=self.jitter,
            cooldown_seconds=self.cooldown,
        )
        takes = _TAKES.get(schedule.get("kind", ""), ())
        if unfit := [name for name in fields if name not in takes]:
            raise Refused(
                f"A schedule of the kind {quoted(schedule.get('kind'))} has no `{unfit[0]}`; drop that option."
            )
        rest = {name: value for name, value in request.items() if name != "when"}
        return rest | {"schedule": schedule | fields, "timezone": timezone}
