"""A text becomes timing and frames. Nothing here depends on the time or on a device, so results are kept by text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from gateway.domain.errors import NotUnderstood, Refused, Unclear, quoted
from gateway.language.chinese import ChinesePhraser
from gateway.language.frames import Action, Frame, Watch
from gateway.language.instructions import InstructionReader, subjects_of
from gateway.language.lattice import Lattice
from gateway.language.lexicon import Language, codes_for, language
from gateway.language.messages import NO_ADDRESSES, with_messages
from gateway.language.phrases import Mention, Phrase, Phraser
from gateway.language.placing import (
    check_bare_numbers,
    check_hour_or_degrees,
    check_placing,
    duration_first,
    timing_in,
    with_colons,
    with_lasting,
    with_reversal,
)
from gateway.language.programme import is_limit, read_week
from gateway.language.provisos import joined_policies
from gateway.language.slots import SEPARATORS, Incomplete, place_of
from gateway.language.timing import Timing
from gateway.language.watching import with_watch
from gateway.language.wording import APART, instruction_in
from gateway.language.words import Word, split_words

MAX_CHARACTERS = 2000
MAX_WORDS = 200
_PHRASERS: dict[str, type[Phraser]] = {"zh": ChinesePhraser}
_SILENT = ("courtesy", "now")
_EMAIL = re.compile(r"\w@[\w-]+\.[a-zA-Z]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True, slots=True, eq=False)
class Parsed:
    timing: Timing
    frames: tuple[Frame, ...]
    instruction: str
    language: Language
    watch: Watch | None = None
    policies: Mapping[str, Any] | None = None


@lru_cache(maxsize=256)
def words_of(text: str) -> list[Word]:
    if len(text) > MAX_CHARACTERS:
        raise Refused(f"The text has {len(text):,} characters; use {MAX_CHARACTERS:,} or fewer.")
    if control := _CONTROL.search(text):
        raise Refused(f"The text holds the control character {quoted(control[0])}; take it out.")
    words = split_words(text)
    if not words:
        raise Refused("The text is empty; say what to do and when, such as 'In 10 minutes, turn off the lamp'.")
    if len(words) > MAX_WORDS:
        raise NotUnderstood(f"The sentence has over {MAX_WORDS} words; shorten it, or put a long text in quotes.")
    return words


def phrasers(text: str, mentions: tuple[Mention, ...]) -> Iterator[tuple[Phraser, Language]]:
    words = words_of(text)
    for code in codes_for(words):
        yield _PHRASERS.get(code, Phraser)(Lattice(text, words, language(code)), mentions), language(code)


@lru_cache(maxsize=256)
def parse(text: str, mentions: tuple[Mention, ...]) -> Parsed:
    problems = []
    for phraser, tongue in phrasers(text, mentions):
        try:
            return _programme(phraser, tongue) or _parse_in(phraser, tongue, mentions)
        except NotUnderstood as problem:
            problems.append(problem)
    if _EMAIL.search(text):
        raise Refused(NO_ADDRESSES)
    # The language that knew the most words has the least to complain of.
    raise min(problems, key=lambda problem: len(str(problem).encode()))


def _programme(phraser: Phraser, tongue: Language) -> Parsed | None:
    if sum("timing" in phrase and bool(phrase.senses["timing"].times) for phrase in phraser.phrases()) < 2:
        return None
    phrases = phraser.without_time_lists().phrases()
    if not (week := read_week(phrases, tongue)):
        return None
    # The slots' days and times are the instruction itself, so only what is said of the whole is timing.
    phrases = [p if is_limit(p) or "timing" not in p else replace(p, senses={"slot": ""}) for p in phrases]
    return Parsed(timing_in(phrases), (week,), instruction_in(phrases, tongue), tongue, policies=_policies(phrases))


def _policies(phrases: Sequence[Phrase]) -> dict[str, Any] | None:
    for policy, after in pairwise(phrases):
        paced = "timing" in after and after.senses["timing"].said <= {"every", "delay"}
        if "policy" in policy and (paced or "duration" in after):  # "retry for 10 minutes"
            raise Unclear(f"Is {quoted(after.place.text)} about {quoted(policy.place.text)}? If not, put it first.")
    return joined_policies([phrase.senses["policy"] for phrase in phrases if "policy" in phrase])


def _parse_in(phraser: Phraser, tongue: Language, mentions: Sequence[Mention]) -> Parsed:
    phrases = phraser.phrases()
    try:
        parsed = _sentence(phrases, tongue, mentions)
    except Incomplete:
        # Timing may have taken the "on" of "turn it on every day", or the whole of "set the heat at 22".
        for phrase in [phrase for phrase in phrases if "timing" in phrase][:4]:
            other = phraser.at(phrase.start, timing=False)
            if other.any_of("state", "source") or ("amount" in other and other.end == phrase.end):
                try:
                    return _sentence(phraser.phrases(not_timing=phrase.start), tongue, mentions)
                except Unclear:
                    continue
        if any("wish" in phrase for phrase in phrases) and not any("timing" in phrase for phrase in phrases):
            with suppress(Unclear):  # "I need the fan"
                wanting = [replace(p, senses={"wanting": ""}) if "wish" in p else p for p in phrases]
                return _sentence(wanting, tongue, mentions)
        raise
    if any(isinstance(frame, Action) for frame in parsed.frames):
        check_hour_or_degrees(phrases, phraser)
    return parsed


def _sentence(phrases: Sequence[Phrase], tongue: Language, mentions: Sequence[Mention]) -> Parsed:
    phrases, watch = with_watch(with_reversal(with_lasting(with_colons(with_messages(phrases, tongue)))), tongue)
    timed = [phrase for phrase in phrases if "timing" in phrase]
    content = [
        phrase for phrase in phrases if not phrase.any_of(*APART) and (not phrase.any_of(*_SILENT) or "name" in phrase)
    ]
    if any("duration" in phrase for phrase in content):
        content = [phrase for phrase in content if "temporarily" not in phrase]
    meaningful = [phrase for phrase in content if not phrase.any_of(*SEPARATORS)]
    if timed and all(phrase.senses.get("verb") == "run" or "pronoun" in phrase for phrase in meaningful):
        content = meaningful = []
    frames = InstructionReader(tongue).read(duration_first(content), subjects_of(watch.alternatives) if watch else ())
    if not frames and (meaningful or not (timed or watch)):
        raise NotUnderstood(f"What should happen? {quoted(place_of(phrases).text)} asks for nothing; add an action.")
    check_bare_numbers(phrases)
    check_placing([phrase for phrase in phrases if not phrase.any_of("policy", "watch")], frames, mentions)
    instruction = instruction_in(phrases, tongue) if frames else ""
    return Parsed(timing_in(phrases), tuple(frames), instruction, tongue, watch, _policies(phrases))
