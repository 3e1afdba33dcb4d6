"""The "when …" that triggers a task and the "until …" that ends one, taken out of their sentence."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from gateway.domain.errors import NotUnderstood, Unclear, quoted
from gateway.domain.triggers import OnFolder
from gateway.language.conditions import read_condition
from gateway.language.frames import Message, Watch
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.readback import describe_schedule
from gateway.language.slots import SEPARATORS, place_of, trimmed
from gateway.language.words import in_quotes

_HAPPENINGS = ("change", "presence", "reports", "stays")
_HEADINGS = {
    "raise": ">=",
    "brighten": ">=",
    "heat": ">=",
    "+": ">=",
    "lower": "<=",
    "dim": "<=",
    "cool": "<=",
    "-": "<=",
}


def with_watch(phrases: list[Phrase], language: Language) -> tuple[list[Phrase], Watch | None]:
    """The phrases, with those of the watch marked `watch`."""
    phrases = _with_once(phrases)
    timed = [phrase for phrase in phrases if "timing" in phrase]
    words = [phrase for phrase in phrases if not phrase.any_of("timing", "policy", "cooldown", "courtesy")]
    happens = any(phrase.any_of(*_HAPPENINGS) for phrase in words)
    cues = [phrase for phrase in words if phrase.any_of("when", "until")]
    if not cues and happens and not timed:
        cues = [phrase for phrase in words if "if" in phrase][:1]  # "if the window opens"
    cooldowns = [phrase for phrase in phrases if "cooldown" in phrase]
    if len(cues) > 1 or len(cooldowns) > 1:
        raise Unclear(
            f"{quoted((cues[1:] or cooldowns[1:])[0].place.text)} is a second trigger or end; a task has one."
        )
    ends = bool(cues) and "until" in cues[0]
    if cooldowns and (not cues or ends or timed):
        raise Unclear(f"{quoted(cooldowns[0].place.text)} limits a trigger; say 'when …', or leave it out.")
    if not cues:
        folders = [when.untimed for p in timed if isinstance((when := p.senses["timing"]).untimed, OnFolder)]
        told = describe_schedule(folders[0], "UTC").partition(" ")[2] if folders else ""
        return [_worded(phrase, told, "", language) for phrase in phrases] if told else phrases, None
    if timed and not ends:
        return _as_condition(phrases, cues[0], language, happens=happens), None
    at = words.index(cues[0])
    before, after = trimmed(words[:at]), words[at + 1 :]
    if after[1:] and "is" in after[0] and after[1].any_of("pronoun", "the"):
        raise NotUnderstood(f"I cannot tell {quoted(place_of(words[at:]).text)}; for a trigger, say 'when it is …'.")
    tests, rest = read_condition(after, language, heading=_heading(before) if ends else None)
    watch = Watch(tests, ends, cooldown=cooldowns[0].senses["cooldown"].roughly if cooldowns else None)
    if rest and rest[0].any_of("duration", "held", "length"):
        watch.seconds, rest = _held_for(rest[0], before, after, ends=ends), rest[1:]
    taken = after[: len(after) - len(rest)]
    if (before and trimmed(rest)) or any("stop" in phrase for phrase in (*before, *trimmed(rest))):
        raise Unclear(
            f"Is {quoted(place_of([cues[0], *taken]).text)} for all of it? Put it first, and use one sentence."
        )
    marked = [replace(p, senses={"watch": ""}) if p is cues[0] or p in taken or p in cooldowns else p for p in phrases]
    predicate = place_of(taken[1:]).text if "pronoun" in taken[0] and taken[1:] else ""
    return (marked if ends else [_worded(p, place_of(taken).text, predicate, language) for p in marked]), watch


def _with_once(phrases: list[Phrase]) -> list[Phrase]:
    """In "once it is above 25", the first word counts nothing."""
    for index, phrase in enumerate(phrases[:-2]):
        clause = list(takewhile(lambda p: not p.any_of(*SEPARATORS), phrases[index + 1 :]))
        leads = phrase.place.text.casefold() == "once" and clause and clause[0].any_of("pronoun", "the", "is")
        if leads and any(p.any_of("is", "comparator", *_HAPPENINGS) for p in clause):
            return [replace(p, senses={"when": ""}) if p is phrase else p for p in phrases]
    return phrases


def _as_condition(phrases: list[Phrase], cue: Phrase, language: Language, *, happens: bool) -> list[Phrase]:
    """Beside a schedule, "when it is above 30" is checked at each run."""
    whens = [phrase.senses["timing"] for phrase in phrases if "timing" in phrase]
    if happens or "if" not in language.says or any(when.delay or when.untimed for when in whens):
        raise NotUnderstood(
            f"A task has either a timing or a trigger such as {quoted(cue.place.text + ' …')}, not both. Leave one "
            "out, or say 'if …' for a check at each run; for a change that ends by itself, say 'for 10 minutes'."
        )
    return [replace(p, senses={"if": "", "wording": language.says["if"]}) if p is cue else p for p in phrases]


def _heading(action: Sequence[Phrase]) -> str | None:
    """Which way the action drives a reading, if it is plain."""
    said = [phrase.senses.get(sense, "") for phrase in action for sense in ("verb", "direction", "mode")]
    headings = {_HEADINGS.get(meaning.partition(" ")[0]) for meaning in said} - {None}
    return headings.pop() if len(headings) == 1 and not any(p.senses.get("state") == "off" for p in action) else None


def _held_for(span: Phrase, before: Sequence[Phrase], condition: Sequence[Phrase], *, ends: bool) -> int:
    if ends:
        raise NotUnderstood(f"An end is judged at the moment of a run, not {quoted(span.place.text)}.")
    acts = any(not phrase.any_of("message", *SEPARATORS) for phrase in before)
    if acts and "held" not in span and not any("stays" in phrase for phrase in condition):
        raise Unclear(f"Is {quoted(span.place.text)} about the trigger or the action? Put 'when …' first.")
    seconds: int = next(span.senses[sense] for sense in ("duration", "held", "length") if sense in span).roughly
    return seconds


def _worded(phrase: Phrase, whole: str, predicate: str, language: Language) -> Phrase:
    """A bare "notify me" tells what happened. `predicate` is that without its "it", for the device's name to lead."""
    if "message" not in phrase or not (message := Message(*phrase.senses["message"])).unworded:
        return phrase
    lead = f"{phrase.senses['wording']}: " if message.channel else language.says["notify"]
    said = ("notify", predicate or whole[:1].upper() + whole[1:], message.channel, False, bool(predicate))
    return replace(phrase, senses={"message": said, "wording": lead + in_quotes(whole)})
