"""When a pause is to end, from a date, a time or words."""

from contextlib import suppress
from datetime import datetime

from gateway.domain.errors import Refused, quoted
from gateway.domain.schedule import Once
from gateway.domain.time import Instant, to_instant, zone
from gateway.service import drafting
from gateway.service.agents import AgentDirectory


def end_of_pause(text: str, now: Instant, timezone: str, directory: AgentDirectory) -> Instant:
    """A day with no time means its beginning, so that day's runs happen."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        end = _from_words(text, now, timezone, directory)
    else:
        end = Once(at=moment if moment.tzinfo else moment.replace(tzinfo=zone(timezone)))
    end.check(now, timezone)
    return to_instant(end.at)


def _from_words(text: str, now: Instant, timezone: str, directory: AgentDirectory) -> Once:
    of_a_day = (
        () if text.casefold().startswith("in ") else (f"{text} at 00:00", f"on {text} at 00:00", f"{text}凌晨0点")
    )
    for wording in (*of_a_day, text, f"at {text}", f"on {text}"):
        with suppress(Refused):
            if isinstance(end := drafting.timing(wording, now, timezone, directory).schedule, Once):
                return end
    raise Refused(
        f"{quoted(text)} is not one time in the future; write something like 2027-03-01, "
        "'Monday', 'tomorrow at 6 PM' or 'in 3 days'."
    )
