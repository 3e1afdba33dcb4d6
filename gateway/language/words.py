"""A sentence as words that remember where they stand, so that a question can offer it rewritten."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from gateway.domain.errors import Unclear

HAN = "\u3400-\u9fff"
# One character for one, so that positions stay true. The Chinese comma is kept: it is never a decimal mark.
_PLAIN = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if code != 0xFF0C}
    | dict(zip("’‘`–—−‑º˚\u200b\ufeff", "'''----°°  ", strict=True))
)
_LETTERS = rf"[^\W\d_{HAN}]+"
_NAME_WORD = re.compile(rf"[0-9]+(?:[.:/][0-9]+)*|[{HAN}]|{_LETTERS}(?:'{_LETTERS})?")
_QUOTED = r""""[^"]+"|“[^“”]+”|「[^「」]+」|«[^«»]+»|(?<![a-zA-Z0-9])'[^']+'(?![a-zA-Z0-9])"""
_WORD = re.compile(rf"(?P<quoted>{_QUOTED})|{_NAME_WORD.pattern}|\S")
QUOTES = ('""', "“”", "「」", "«»")


class Word(NamedTuple):
    text: str  # in lower case
    start: int
    end: int
    quoted: bool


class Place(NamedTuple):
    """A stretch of a sentence."""

    sentence: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.sentence[self.start : self.end]

    def through(self, last: "Place") -> "Place":
        return Place(self.sentence, min(self.start, last.start), max(self.end, last.end))

    def replaced(self, text: str) -> str:
        return self.sentence[: self.start] + text + self.sentence[self.end :]


class Ambiguous(Unclear):
    """A question with a few possible answers. `choices` maps each label to the whole sentence, rewritten."""

    def __init__(self, question: str, choices: Mapping[str, str]) -> None:
        super().__init__(question)
        self.choices = dict(choices)


def plain(text: str) -> str:
    return text if text.isascii() else text.translate(_PLAIN)


def split_words(text: str) -> list[Word]:
    return [Word(m[0].casefold(), m.start(), m.end(), m.lastgroup == "quoted") for m in _WORD.finditer(plain(text))]


def name_words(name: str) -> tuple[str, ...]:
    """A name without its case and punctuation, so that `hall_lamp` and "Hall lamp" are alike."""
    return tuple(_NAME_WORD.findall(plain(name).casefold()))


def whole_words(text: str) -> tuple[str, ...]:
    """As `name_words`, with each run of Chinese characters kept whole, so that 客厅 is not half of 餐厅."""
    return tuple(re.findall(rf"[{HAN}]+|{_NAME_WORD.pattern}", plain(text).casefold()))


def inner_words(text: str) -> set[str]:
    """The Chinese words that a name may hold, since no spaces mark them. 十一楼 does not hold 一楼."""
    runs = () if text.isascii() else re.findall(rf"(?<!十)(?=([{HAN}]{{2,5}}))", text)
    return {run[:length] for run in runs for length in range(2, len(run) + 1)}


def in_quotes(text: str) -> str:
    opening, closing = next((pair for pair in map(tuple, QUOTES) if not set(pair) & set(text)), ("“", "”"))
    return opening + text + closing
