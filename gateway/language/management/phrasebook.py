"""The data files beside this one, as patterns. A language is one file."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from gateway.language.words import plain

_PART = re.compile(r"\{\w+\}|[a-z0-9]+|\S")
_MARKS = {"(": "(?:", ")": ")", "[": "(?:", "]": ")?", "|": "|"}
# A slot neither begins nor ends with a space, and the short ones bound how long a failing match can take.
_SLOTS = {
    "{text}": r"(?P<text>\S(?:.*?\S)??)",
    "{task}": r"(?P<task>\S(?:.{0,200}?\S)??)",
    "{device}": r"(?P<device>\S(?:.{0,200}?\S)??)",
    "{id}": r"(?P<task>timer-[0-9]{1,18})(?![0-9])",
    "{number}": r"(?P<number>[0-9]{1,18})",
}
_CLOSING = " \t\r\n.!?。,，;"


def _expression(template: str, lists: Mapping[str, str]) -> str:
    while "<" in template:
        template = re.sub(r"<(\w+)>", lambda found: f"({lists[found[1]]})", template)
    pieces = []
    for part in _PART.findall(template):
        if part in _MARKS:
            pieces.append(_MARKS[part])
        elif part.isascii() and part.isalnum():
            pieces.append(rf"\s*+(?<![a-z]){part}(?![a-z])")
        else:
            pieces.append(r"\s*+" + (_SLOTS.get(part) or re.escape(part)))
    return "".join(pieces)


class Phrasebook:
    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = data
        self.letters: str = data["letters"]
        self._patterns: dict[str, re.Pattern[str]] = {}

    def _pattern(self, template: str, ending: str = "") -> re.Pattern[str]:
        if (key := template + ending) not in self._patterns:
            self._patterns[key] = re.compile(f"(?:{_expression(template, self._data['lists'])}){ending}", re.I | re.S)
        return self._patterns[key]

    def _slots(self, template: str, text: str) -> dict[str, str] | None:
        if found := self._pattern(template).fullmatch(plain(text)):
            # Taken from the text as it was typed, which has the same length.
            return {name: text[slice(*found.span(name))] for name, value in found.groupdict().items() if value}
        return None

    def templates(self, section: str) -> list[str]:
        found = self._data[section]
        return [found] if isinstance(found, str) else list(found)

    def fits(self, section: str, text: str) -> Iterator[tuple[int, dict[str, str]]]:
        """The position and the slots of each template in a section that fits the whole text."""
        for position, template in enumerate(self.templates(section)):
            if (slots := self._slots(template, text)) is not None:
                yield position, slots

    def requests(self, text: str) -> Iterator[tuple[str, dict[str, str]]]:
        for verb, templates in self._data["requests"].items():
            yield from ((verb, slots) for template in templates if (slots := self._slots(template, text)) is not None)

    def split(self, text: str) -> list[str]:
        return [part.strip() for part in self._pattern("|".join(self.templates("and"))).split(text) if part.strip()]

    def trimmed(self, text: str) -> str:
        """Without courtesies and closing punctuation."""
        text = text.strip(_CLOSING)
        for template in self.templates("before"):
            if found := self._pattern(template).match(plain(text)):
                text = text[found.end() :].strip() or text
        for template in self.templates("after") * 2:
            if found := self._pattern(template, "$").search(plain(text), max(0, len(text) - 80)):
                text = text[: found.start()].strip(_CLOSING) or text
        return text.rstrip("！？")


@cache
def phrasebooks() -> list[Phrasebook]:
    found = sorted((file for file in files(__package__).iterdir() if file.name.endswith(".yaml")), key=str)
    return [Phrasebook(yaml.safe_load(file.read_text(encoding="utf-8"))) for file in found]


def says(section: str, text: str) -> bool:
    """Whether the text is, in any language, one of this section's phrases."""
    return any(True for book in phrasebooks() for _ in book.fits(section, book.trimmed(text)))


def spelled(section: str, **slots: str) -> list[str]:
    books = [book for book in phrasebooks() if re.search(book.letters, "".join(slots.values()))]
    return [template.format(**slots) for book in books for template in book.templates(section)]
