"""The timing of a sentence whose other words need not be understood, unless they may bear on it."""

import itertools
from collections.abc import Sequence

from gateway.domain.errors import NotUnderstood, quoted
from gateway.language.frames import Action, Week
from gateway.language.lexicon import Language
from gateway.language.messages import with_messages
from gateway.language.parsing import parse, phrasers
from gateway.language.phrases import Phrase, Phraser
from gateway.language.placing import timing_in, with_lasting
from gateway.language.slots import SEPARATORS, near_miss, not_understood
from gateway.language.timing import Timing

_TIME_WORDS = {"WEEKDAY", "WEEKDAYS", "WEEKEND", "WEEKENDS", "DAYS_AHEAD", "FREQUENCY", "PART", "THIS_PART", "EVERY"}


def timing_only(text: str) -> Timing:
    try:
        parsed = parse(text, ())
    except NotUnderstood:
        return _skimmed(*next(phrasers(text, ())))
    if parsed.watch or any(isinstance(frame, Week) for frame in parsed.frames):
        raise NotUnderstood("When this runs depends on its devices; select or name them.")
    for frame in parsed.frames:
        if isinstance(frame, Action) and _is_bare_value(frame):
            raise NotUnderstood(f"Is {quoted(frame.place.text)} a value, or part of the timing? Add a unit if a value.")
    return parsed.timing


def _is_bare_value(action: Action) -> bool:
    amount = action.values.get("amount")
    bare = "level" in action.values or (amount is not None and not amount.unit)
    return bare and not (action.verb or action.targets or action.property)


def _skimmed(phraser: Phraser, tongue: Language) -> Timing:
    phrases = with_lasting(with_messages(phraser.phrases(), tongue))
    if not any("timing" in phrase for phrase in phrases) and not any(map(_looks_timely, phrases)):
        return ()
    if left := [phrase for phrase in phrases if _looks_timely(phrase)]:
        raise not_understood(left, tongue)
    if doubtful := _doubtful(phrases):
        raise not_understood(doubtful, tongue)
    for phrase, following in itertools.pairwise(phrases):
        # Words that lean on a timing phrase may change it: "not on Mondays", "the third of the month".
        if "timing" in following and phrase.any_of("not", "except", "hazard", "all", "or", "unless", "comparator"):
            raise not_understood([phrase], tongue)
        if "timing" in phrase and following.any_of("or", "except", "not"):
            raise not_understood([following], tongue)
    for phrase in phrases:
        if "unknown" in phrase and tongue.vocabulary.opens(near_miss(phrase.senses["unknown"], tongue), _TIME_WORDS):
            raise not_understood([phrase], tongue)
    return timing_in(phrases)


def _doubtful(phrases: Sequence[Phrase]) -> Sequence[Phrase]:
    """Words that may be timing in disguise ("at 9am on Mars"), or that make the sentence no request ("don't …")."""
    rest = [phrase for phrase in phrases if not phrase.any_of("timing", "courtesy", *SEPARATORS)]
    if rest and (rest[0].any_of("not", "is") or rest[0].senses.get("hazard") == ""):  # a listed hazard
        return rest[:1]
    unknown = [phrase for phrase in rest if not phrase.any_of("link", "the")]
    return rest if len(unknown) == 1 and "unknown" in unknown[0] else ()


def _looks_timely(phrase: Phrase) -> bool:
    amount = phrase.senses.get("amount")
    return phrase.any_of("stray", "untimely", "length", "when", "until") or bool(
        amount and not amount.unit and amount.lead not in ("to", "by")
    )
