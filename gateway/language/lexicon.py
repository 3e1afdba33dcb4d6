"""A language: its vocabulary and its phrase grammar, read from `data/<code>/` on first use."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import yaml

from gateway.language.parser_cache import parser_for
from gateway.language.words import Word, split_words

_DATA = files("gateway.language") / "data"
_RULE = re.compile(r"^([a-z]\w*)_phrase:", re.MULTILINE)
_DECLARED = re.compile(r"^%declare (.*)", re.MULTILINE)

_LITERAL = re.compile(r'"([^"\n]+)"')
_LITERALS = r'"[^"\n]+"(?:\s*\|\s*"[^"\n]+")+'
_CHOICE = re.compile(rf"\({_LITERALS}\)|(?<=\w: ){_LITERALS}(?=\n(?!\s*\|))")


class Edge(NamedTuple):
    """One reading of the words from some position up to `end`."""

    kind: str
    value: Any
    end: int


def load_data(name: str) -> Any:
    # The base loader keeps `on`, `no` and `12:30` as the words that they are.
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    return yaml.load((_DATA / name).read_text(encoding="utf-8"), loader)


class Vocabulary:
    """Phrases by their first word. A kind is a list of phrases, or a map from meanings to such lists."""

    def __init__(self, kinds: dict[str, Any]) -> None:
        self._entries: dict[str, list[tuple[list[str], str, str]]] = {}
        self.words: set[str] = set()
        self._first_words: dict[tuple[str, str], set[str]] = defaultdict(set)
        for kind, meanings in kinds.items():
            for meaning, phrases in meanings.items() if isinstance(meanings, dict) else [("", meanings)]:
                for phrase in phrases:
                    self.add(phrase, kind, meaning)

    def add(self, phrase: str, kind: str, meaning: str = "") -> None:
        first, *rest = (word.text for word in split_words(phrase))
        self.words.update(rest, [first])
        self._entries.setdefault(first, []).append((rest, kind, meaning))
        if kind in ("noun", "nouns"):
            self._first_words[kind, meaning].add(first)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def opens(self, word: str, kinds: set[str]) -> bool:
        return any(kind in kinds and not rest for rest, kind, _ in self._entries.get(word, ()))

    def first_words(self, kind: str, meaning: str) -> set[str]:
        """The words that begin a phrase with this meaning, in this kind or its plural."""
        return self._first_words[kind, meaning] | self._first_words[kind + "s", meaning]

    def at(self, words: Sequence[str], position: int) -> list[Edge]:
        after = position + 1
        return [
            Edge(kind, meaning, after + len(rest))
            for rest, kind, meaning in self._entries.get(words[position], ())
            if not rest or list(words[after : after + len(rest)]) == rest
        ]


def _with_word_classes(grammar: str) -> tuple[str, dict[tuple[str, ...], str]]:
    """Makes one terminal of each choice between literals. Lark would multiply them out, and load twice as slowly."""
    classes: dict[tuple[str, ...], str] = {}

    def terminal(choice: re.Match[str]) -> str:
        return classes.setdefault(tuple(sorted(_LITERAL.findall(choice[0]))), f"WORDS_{len(classes)}")

    condensed = _CHOICE.sub(terminal, grammar)
    return f"{condensed}\n%declare {' '.join(classes.values())}\n" if classes else grammar, classes


def _slips(word: str) -> Iterator[str]:
    """The longer a word, the more can go wrong in it before it may be another."""
    for at in range(1, len(word)):
        head, letter, tail = word[:at], word[at], word[at + 1 :]
        yield head + letter * 2 + tail
        yield head + tail[:1] + letter + tail[1:]
        if len(word) > 5 and tail:
            yield head + tail
        if len(word) > 8 and letter in "aeiou":
            yield from (head + vowel + tail for vowel in "aeiou")


class Language:
    def __init__(self, code: str) -> None:
        data = load_data(f"{code}/words.yaml")
        grammar = (_DATA / code / "phrases.lark").read_text(encoding="utf-8")
        self.says: dict[str, str] = data.pop("says")
        self.open_means_on = data.pop("open_means_on", "") == "true"
        mended = data.pop("mended", ())
        self.never_a_name = re.compile(data.pop("never_a_name"))
        self.starts = [f"{name}_phrase" for name in _RULE.findall(grammar)]
        condensed, classes = _with_word_classes(grammar)
        self.parser = parser_for(code, condensed, self.starts)
        # The grammar's terminals are in upper case; any other kind of word is a phrase by itself.
        declared = " ".join(_DECLARED.findall(grammar)).split()
        self.vocabulary = Vocabulary({kind.upper() if kind.upper() in declared else kind: data[kind] for kind in data})
        for literal in self.parser.terminals:
            self.vocabulary.add(literal.pattern.value, literal.name)
        for phrases, name in classes.items():
            for phrase in phrases:
                self.vocabulary.add(phrase, name)
        self.terminals = frozenset([*declared, *classes.values()]) | {literal.name for literal in self.parser.terminals}
        self.declared = frozenset(declared)
        self._slips: dict[str, str] = {slip: word for word in mended for slip in _slips(word)}

    def spelling(self, word: str) -> str:
        """The listed word behind a slip of the keyboard or a possessive."""
        if word in self.vocabulary.words:
            return word
        owner = word.removesuffix("'s")
        if owner != word and self.vocabulary.opens(owner, {"noun", "PERIOD"}):
            return owner
        return self._slips.get(word, word)


@cache
def language(code: str) -> Language:
    return Language(code)


@cache
def _scripts() -> dict[str, re.Pattern[str]]:
    return {code: re.compile(letters) for code, letters in load_data("languages.yaml").items()}


def codes_for(words: Sequence[Word]) -> list[str]:
    """The languages whose letters occur outside quotes, the likeliest first."""
    text = " ".join(word.text for word in words if not word.quoted)
    return [code for code, letters in _scripts().items() if letters.search(text)] or [*_scripts()][-1:]
