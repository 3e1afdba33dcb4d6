"""What every kind of schedule can tell, and the rules that recurring kinds share."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from gateway.domain.days_off import PublicHolidays
from gateway.domain.errors import Refused
from gateway.domain.plan import Condition
from gateway.domain.time import Instant, span_text, to_datetime, to_instant

LAST_INSTANT: Instant = 7_258_118_400_000  # the year 2200

# A day's firings, each with the milliseconds by which a skipped hour delayed it.
Day = tuple[date, dict[Instant, int]]

# An offset, jitter or a gap at midnight can push a firing past the end of its day.
_OVERHANG = timedelta(days=2)


class Occurrence(NamedTuple):
    """The latest occurrence that is due, and what surrounds it."""

    due: Instant
    missed: int = 0  # earlier ones that it stands for
    following: Instant | None = None
    delayed_by: int = 0  # milliseconds, where its wall time fell in a skipped hour


class BaseSchedule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def check(self, now: Instant, timezone: str) -> None:
        """Refuse a schedule that breaks a rule or would never be due."""

    def first(self, now: Instant, timezone: str) -> Instant | None:
        """The first occurrence of a schedule that is created or resumed now."""
        return None

    def following(self, due: Instant, timezone: str) -> Instant | None:
        return None

    def latest(self, due: Instant, now: Instant, timezone: str) -> Occurrence:
        """Given that `due` is the earliest occurrence not yet run."""
        return Occurrence(due)

    def upcoming(self, due: Instant | None, timezone: str) -> Iterator[Instant]:
        while due is not None:
            yield due
            due = self.following(due, timezone)


class Untimed(BaseSchedule):
    """It has no occurrences; something else starts its runs."""


class Recurring(BaseSchedule):
    starts_at: AwareDatetime | None = Field(None, description="No occurrence is earlier. An interval begins here.")
    ends_at: AwareDatetime | None = Field(None, description="No occurrence is later.")
    count: int | None = Field(None, ge=1, le=1_000_000, description="End after this many scheduled runs.")
    until: Condition | None = Field(None, description="End, without acting, at a run that finds this true everywhere.")
    except_dates: tuple[date, ...] | None = Field(None, max_length=1000)
    except_holidays: PublicHolidays | None = None
    jitter_seconds: int | None = Field(None, ge=1, le=6 * 3600, description="Each run is up to this much later.")
    jitter_seed: int | None = Field(None, ge=0, lt=2**53, description="Chosen at creation, so a preview is exact.")

    def nominal_days(self, first: date, timezone: str) -> Iterator[Day]:
        """The days from `first` on, before any is left out and before jitter. A day may have no firings."""
        raise NotImplementedError

    def check(self, now: Instant, timezone: str) -> None:
        if self.except_holidays:
            self.except_holidays.days()
        if self.first(now, timezone) is None:
            bounds = (
                f" {word} {at.isoformat()}" for word, at in (("from", self.starts_at), ("until", self.ends_at)) if at
            )
            raise Refused(f"The schedule{''.join(bounds)} has no future occurrence; change its dates.")
        if self.jitter_seconds:
            plain = self.model_copy(update={"jitter_seconds": None})
            gaps = [
                (b - a) / 1000 for a, b in pairwise(islice(plain.upcoming(plain.first(now, timezone), timezone), 100))
            ]
            if gaps and min(gaps) <= self.jitter_seconds:
                raise Refused(
                    f"A jitter of {span_text(self.jitter_seconds)} could reorder runs that are {span_text(min(gaps))} "
                    "apart; use less than that."
                )

    def first(self, now: Instant, timezone: str) -> Instant | None:
        after = max(now, to_instant(self.starts_at) - 1) if self.starts_at else now
        return next((instant for day in self._firings_after(after, timezone) for instant in day), None)

    def following(self, due: Instant, timezone: str) -> Instant | None:
        return self.first(due, timezone)

    def latest(self, due: Instant, now: Instant, timezone: str) -> Occurrence:
        found = Occurrence(due, missed=-1)
        for day in self._firings_after(due - 1, timezone):
            passed = [instant for instant in day if instant <= now]
            if passed:
                found = Occurrence(passed[-1], found.missed + len(passed), None, day[passed[-1]])
            if len(passed) < len(day):
                break
        # New zone rules can leave a stored `due` off the schedule; it still counts as one occurrence.
        return found._replace(missed=max(found.missed, 0), following=self.following(found.due, timezone))

    def upcoming(self, due: Instant | None, timezone: str) -> Iterator[Instant]:
        return islice(super().upcoming(due, timezone), self.count)

    def end(self) -> Instant:
        return min(to_instant(self.ends_at), LAST_INSTANT) if self.ends_at else LAST_INSTANT

    def _firings_after(self, after: Instant, timezone: str) -> Iterator[dict[Instant, int]]:
        """A day at a time, so that counting years of them stays quick."""
        if after >= (end := self.end()):
            return
        last, jitter = to_datetime(end, timezone).date() + _OVERHANG, (self.jitter_seconds or 0) * 1000
        holidays = self.except_holidays.days() if self.except_holidays else ()
        for day, firings in self.nominal_days(to_datetime(after, timezone).date() - _OVERHANG, timezone):
            if day > last:
                return
            if not firings or max(firings) + jitter <= after or day in (self.except_dates or ()) or day in holidays:
                continue
            if jitter:
                draw = Random(f"{self.jitter_seed} {day}")
                firings = {instant + 1000 * draw.randint(0, jitter // 1000): 0 for instant in sorted(firings)}
            if later := {instant: firings[instant] for instant in sorted(firings) if after < instant <= end}:
                after = max(later)
                yield later
