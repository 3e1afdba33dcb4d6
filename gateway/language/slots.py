"""What actions and conditions share: choosing each phrase's sense, and gathering the words that point at a device."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

from gateway.domain.errors import NotUnderstood, Unclear, listed, quoted
from gateway.language.frames import Reference
from gateway.language.lexicon import Language
from gateway.language.phrases import Phrase
from gateway.language.words import Place, name_words, whole_words

SEPARATORS = ("and", "comma", "stop", "then")
NAMING = ("name", "noun", "nouns", "room", "qualifier", "neutral", "unknown")
HEADS = ("name", "noun", "nouns")
_MAX_UNKNOWN = 3


class Incomplete(Unclear):
    """A clause lacks its value, which a timing phrase beside it may have taken."""


def place_of(phrases: Sequence[Phrase]) -> Place:
    return phrases[0].place.through(phrases[-1].place)


def trimmed(phrases: Sequence[Phrase]) -> Sequence[Phrase]:
    kept = [index for index, phrase in enumerate(phrases) if not phrase.any_of(*SEPARATORS)]
    return phrases[kept[0] : kept[-1] + 1] if kept else []


def closest(word: str, known: Iterable[str]) -> str:
    """The known word that this one may be a slip for, or "". Few are compared, so that a refusal stays quick."""
    alike = islice((other for other in known if other[0] == word[0] and abs(len(other) - len(word)) < 3), 200)
    return next(iter(get_close_matches(word, alike, n=1, cutoff=0.74)), "") if 2 < len(word) < 30 else ""


def near_miss(word: str, language: Language) -> str:
    return closest(word, (known for known in language.vocabulary if known != word))


def not_understood(phrases: Sequence[Phrase], language: Language) -> NotUnderstood:
    stretches: list[Place] = []
    for before, phrase in zip([None, *phrases], phrases, strict=False):
        if before and before.end == phrase.start:
            stretches[-1] = stretches[-1].through(phrase.place)
        else:
            stretches.append(phrase.place)
    hint = " Say it another way, or put a name or a text in quotes."
    if any("untimely" in phrase for phrase in phrases):
        hint = " Give the timing as 'at 7:30', 'in 10 minutes' or 'every day at 9 pm', and a condition with 'if'."
    unknown = [phrase.senses["unknown"] for phrase in phrases if "unknown" in phrase]
    if close := next(filter(None, (near_miss(word, language) for word in unknown[:2])), None):
        hint = f" Did you mean {quoted(close)}?"
    return NotUnderstood(f"I did not understand {listed((quoted(place.text) for place in stretches), 4)}.{hint}")


def names_something(phrases: Sequence[Phrase], index: int) -> bool:
    """Whether the words from here run on to a noun, a room or a property, as "wemo" does in "wemo plug"."""
    for phrase in phrases[index : index + _MAX_UNKNOWN + 1]:
        if phrase.any_of(*HEADS, "room", "neutral", "property", "own"):
            return True
        if not phrase.any_of("unknown", "qualifier", "of"):
            return False
    return False


class ReferenceReader:
    """Takes the naming phrases of one clause, wherever they stand in it."""

    def __init__(self) -> None:
        self.reference = Reference()
        self._last: Phrase | None = None
        self._linked = False  # past an "in" or "of", so that a further noun is no longer the head
        self._new_run = False

    def link(self) -> None:
        self._linked = True

    def take(self, phrase: Phrase, sense: str) -> bool:
        """False where the phrase would make a second device out of one reference."""
        reference, value = self.reference, phrase.senses[sense]
        adjacent = self._last is not None and self._last.end == phrase.start
        if sense in ("noun", "nouns"):
            if reference.nouns and not adjacent and not self._linked:
                return False
            behind = (self._linked and not adjacent) or (self._new_run and adjacent)
            self._new_run = bool(behind and reference.nouns)
            reference.nouns = (value, *reference.nouns) if self._new_run else (*reference.nouns, value)
            reference.plural |= sense == "nouns"
        elif sense in ("name", "quote"):
            if reference.name or reference.exact:
                reference.words += reference.name
            reference.name = value if sense == "name" else name_words(value)
            reference.exact = value if sense == "quote" else None
        elif sense in ("all", "any"):
            reference.quantifier = sense
        elif sense == "neutral":
            reference.neutral += name_words(phrase.place.text)
        elif sense not in ("the", "pronoun", "of"):
            reference.words += whole_words(phrase.place.text)
            self._new_run = self._linked and bool(reference.nouns)
        if sense not in ("pronoun", "of") and (sense != "the" or not reference.place):
            # Only the first unbroken stretch, which is what a choice of device replaces.
            if not reference.place or (reference.vague and sense == "the"):
                reference.place = phrase.place
            elif adjacent or (self._linked and self._last and phrase.start - self._last.end <= 1):
                reference.place = reference.place.through(phrase.place)
        if sense == "the" and self._linked and reference.nouns:
            self._new_run = True
            if reference.place and self._last and phrase.start - self._last.end == 1:
                reference.place = reference.place.through(phrase.place)
        self._last = phrase
        return True


def naming_sense(phrase: Phrase) -> str | None:
    """A plain word keeps its sense even if some device is called just that; binding looks at names again."""
    order = ("noun", "nouns", "room", "all", "any", "pronoun", "the", "name", "qualifier", "neutral", "of")
    return next((sense for sense in order if sense in phrase), None)
