"""Reading a message as the answer to a question."""

import re
from collections.abc import Sequence
from itertools import count

from gateway.language.management.phrasebook import phrasebooks, says, spelled
from gateway.language.management.requests import spellings
from gateway.language.words import name_words

_CLOCK = re.compile(r"([0-9]{1,2}):[0-9]{2}")


def is_yes(text: str) -> bool:
    return says("yes", text)


def is_no(text: str) -> bool:
    return says("no", text)


def _ends_in(label: str, word: str) -> bool:
    return not label.startswith("timer-") and name_words(label)[-1:] == (word,)


def chosen(text: str, labels: Sequence[str]) -> str | None:
    """The one label that the text picks: by its words, its position, or the half of the day."""
    words = name_words(spellings(text.strip(" .!。"))[-1])
    if same := [label for label in labels if name_words(label) == words]:
        return same[0]
    hours = {label: int(found[1]) for label in labels if (found := _CLOCK.fullmatch(label))}
    # Beside times, and beside names that end in that number, a number is not a position.
    if (
        len(words) == 1
        and words[0].isdecimal()
        and not hours
        and not any(_ends_in(label, words[0]) for label in labels)
    ):
        return dict(zip(map(str, count(1)), labels, strict=False)).get(words[0])
    for book in phrasebooks():
        for position, _ in book.fits("ordinals", book.trimmed(text)):
            return labels[position] if position < len(labels) else None
    if hours and (says("am", text) or says("pm", text)):
        fitting = [label for label, hour in hours.items() if (12 <= hour < 24) == says("pm", text)]
    else:
        wanted = {"all"} if says("all", text) else set(words)
        fitting = [label for label in labels if wanted and wanted <= set(name_words(label))]
    return fitting[0] if len(fitting) == 1 else None


def completions(sentence: str, answer: str) -> list[str]:
    """The sentence with the answer worked in, in the ways that are worth trying."""
    sentence, answer = sentence.rstrip(" .!?。"), answer.rstrip(" .!?。")
    # "Make it warmer", answered with "2 degrees warmer".
    answer = answer.removesuffix(" " + sentence.rpartition(" ")[2])
    return spelled("completions", text=sentence, answer=answer)


def as_daily(text: str) -> list[str]:
    """Sentences that are a daily schedule only if the text is just a time of day."""
    return spelled("daily", text=text)
