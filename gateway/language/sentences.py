"""A sentence becomes a schedule and a plan, or a question. Nothing is dropped and nothing is guessed."""

from functools import lru_cache
from threading import Lock

from gateway.domain.errors import NotUnderstood, Refused, Unclear
from gateway.domain.occurrences import Recurring
from gateway.domain.programmes import cron_lines, programme_of
from gateway.domain.schedule import Calendar, Schedule
from gateway.domain.time import Instant
from gateway.language.binding import Bound, bind, tags_named
from gateway.language.frames import Week
from gateway.language.names import NameIndex, own_words
from gateway.language.parsing import Parsed, parse, words_of
from gateway.language.phrases import Mention
from gateway.language.skimming import timing_only
from gateway.language.timing import programme_schedule, schedule_for
from gateway.language.understanding import Context, Understanding

_INDEX = NameIndex()
_INDEX_IN_USE = Lock()

Mentions = tuple[Mention, ...]


def understand(text: str, context: Context) -> Understanding:
    """Raises NotUnderstood outside the grammar, Unclear (or Ambiguous, with choices) for a question, or Refused."""
    with _INDEX_IN_USE:
        _INDEX.follow(context.directory)
        names, own = _mentions(text, _INDEX.version)
        if own and context.selected:
            models = {device.capabilities for device in context.selected}
            own = tuple(m for m in own if any((m.sense, m.key) in own_words(model) for model in models))
        if not own:
            return _understand(text, names, context)
        # A device's own words come first ("fan mode"), but must not hide the plain meaning ("eco mode").
        try:
            return _understand(text, names + own, context)
        except Refused as first:
            try:
                return _understand(text, names, context)
            except NotUnderstood:
                raise first from None


def understand_timing(text: str, now: Instant, timezone: str) -> tuple[Schedule | None, str | None]:
    """The schedule and named zone alone. The action need not be understood, unless its words look like timing."""
    return schedule_for(timing_only(text), now, timezone)


@lru_cache(maxsize=256)
def _mentions(text: str, _version: int) -> tuple[Mentions, Mentions]:
    found = list(_INDEX.mentions(words_of(text)))
    return tuple(m for m in found if m.sense == "name"), tuple(m for m in found if m.sense != "name")


def _understand(text: str, mentions: Mentions, context: Context) -> Understanding:
    parsed = parse(text, mentions)
    if parsed.frames and isinstance(parsed.frames[0], Week):
        return _programme(parsed, context)
    schedule, timezone = schedule_for(parsed.timing, context.now, context.timezone)
    bound = bind(parsed, context.selected, _INDEX) if parsed.frames or parsed.watch else Bound(None, context.selected)
    if bound.until:
        if not isinstance(schedule, Recurring):
            raise Unclear("How often should it run until then? Add 'every …', or say 'when …' to act at that moment.")
        schedule = schedule.model_copy(update={"until": bound.until})
    return _understanding(parsed, bound, bound.trigger or schedule, timezone, context)


def _programme(parsed: Parsed, context: Context) -> Understanding:
    """Its slots say when it runs, so there is a schedule only to carry dates and days off."""
    bound = bind(parsed, context.selected, _INDEX)
    programme = programme_of(bound.plan) if bound.plan else None
    assert programme
    lines = cron_lines(programme.slots)
    schedule, timezone = programme_schedule(parsed.timing, lines, context.now, context.timezone)
    return _understanding(
        parsed, bound, None if schedule == Calendar(expressions=lines) else schedule, timezone, context
    )


def _understanding(
    parsed: Parsed, bound: Bound, schedule: Schedule | None, timezone: str | None, context: Context
) -> Understanding:
    local = any(when.local for when in parsed.timing)
    tags = () if context.selected else tags_named(parsed, bound.scope)
    return Understanding(schedule, timezone, parsed.instruction, bound.plan, bound.scope, local, tags, parsed.policies)
