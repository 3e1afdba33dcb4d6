"""A sentence without its timing, which can be understood again alone."""

import re
from collections.abc import Sequence

from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.slots import SEPARATORS

APART = ("timing", "watch", "policy")  # what a task keeps beside its instruction
_DANGLING = re.compile(r"^[\s,，、;；:：.。]+|[\s,，、;；:：]+(?=[.。!！?？]*$)")


def instruction_in(phrases: Sequence[Phrase], tongue: Language) -> str:
    """The sentence without its timing, tidied."""
    dropped = [
        phrase.any_of(*APART) or (phrase.any_of("and", "comma") and _beside_timing(phrases, index))
        for index, phrase in enumerate(phrases)
    ]
    text, end = "", 0
    for phrase, drop in zip(phrases, dropped, strict=True):
        if not drop and (text or not phrase.any_of(*SEPARATORS)):
            said = phrase.senses.get("wording", phrase.place.text)
            spaced = phrase.place.start > end and " " in phrase.place.sentence[end : phrase.place.start]
            text += " " * (spaced and not phrase.any_of("comma", "stop")) + said
            end = phrase.place.end
    text = _DANGLING.sub("", text)
    ends = text[-1:] in tuple(".。!！?？")
    return text[:1].upper() + text[1:] + tongue.says["stop"] * (not ends)


def _beside_timing(phrases: Sequence[Phrase], index: int) -> bool:
    """Whether a comma or "and" is there only for timing: it has timing or nothing on both sides, or brackets it."""
    before = [p for p in phrases[:index] if not p.any_of(*SEPARATORS, "courtesy")]
    after = [p for p in phrases[index + 1 :] if not p.any_of(*SEPARATORS, "courtesy")]
    edge = all(p.any_of(*APART) for p in before) or all(p.any_of(*APART) for p in after)
    return (edge and any(p.any_of(*APART) for p in before[-1:] + after[:1])) or (
        before[-1].any_of(*APART) and after[0].any_of(*APART) if before and after else False
    )
