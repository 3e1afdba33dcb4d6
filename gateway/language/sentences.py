"""A sentence becomes a schedule and a plan, or a question. Nothing is dropped and nothing is guessed."""

from functools import lru_cache
from threading import Lock

from gateway.domain.errors import NotUnderstood, Refused, Unclear
from gateway.domain.occurrences import Recurring
from gateway.domain.programmes import cron_lines, programme_of
from gateway.domain.schedule import Calendar, Schedule
from gateway.domain.time import Instant
from gateway.language.binding import Bound, bind, tags_named
from gateway.language.frames import Key, Week
from gateway.language.names import NameIndex, own_words
from gateway.language.parsing import Parsed, parse, words_of
from gateway.language.phrases import Mention
from gateway.language.skimming import timing_only
from gateway.language.slots import Incomplete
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
        models = {device.capabilities for device in context.selected} if own else set()

        def known(sense: str, key: Key) -> bool:
            return any((sense, key) in own_words(model) for model in models) if models else _INDEX.knows(sense, key)

        own = tuple(m for m in own if known(m.sense, m.key) and (m.sense != "part" or len(context.selected) == 1))
        # What can be a write is one, even if it spells the name or description of the command that carries it.
        plain = tuple(m for m in own if m.sense != "command" or not known("setter", m.key))
        try:
            return _own_words_first(text, names, plain, context)
        except Refused as problem:
            unread = isinstance(problem, NotUnderstood | Incomplete)
            if plain == own or not (unread or (len(context.selected) == 1 and not isinstance(problem, Unclear))):
                raise
            try:
                return _understand(text, names + own, context)
            except Refused as other:
                raise other if unread and not isinstance(other, NotUnderstood) else problem from None


def _own_words_first(text: str, names: Mentions, own: Mentions, context: Context) -> Understanding:
    """A device's own words come first ("fan mode"), but must not hide the plain meaning ("eco mode")."""
    try:
        return _understand(text, names + own, context)
    except Refused as first:
        if not own:
            raise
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
