"""A sentence as a row of phrases: at each position, the longest stretch that the grammar or the vocabulary knows."""

from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from lark import Token, UnexpectedToken
from lark.parsers.lalr_parser_state import ParserState

from gateway.domain.errors import NotUnderstood
from gateway.language.lattice import Lattice
from gateway.language.lexicon import Edge, Language
from gateway.language.meanings import meanings
from gateway.language.words import Place

_MAX_STEPS = 3000  # a long real sentence takes a few hundred
_END = Token("$END", "")
_NUMBERS = {"HOUR", "DAY", "YEAR", "MINUTE", "SIXTY", "NUMBER", "DIGITS"}
_AFTER_NUMBERS = {"UNIT", "SCALE", "PERIOD", "MERIDIEM", "OCLOCK", "TIMES", "ORDINAL_SUFFIX"}
_NAMING = {"noun", "nouns", "room", "qualifier", "neutral"}
# Kinds that count only in their own place, and leave a word unknown anywhere else.
_WEAK = (
    "event",
    "elsewhere",
    "alarm_verb",
    "event_word",
    "channel_word",
    "notifies",
    "HOLIDAY_AREA",
    "FILE_CHANGE",
    "GLOB",
)

Path = tuple[tuple[int, Edge], ...]


class Mention(NamedTuple):
    """Words that spell a device's name or tag, or one of its own properties or commands."""

    start: int
    end: int
    sense: str  # name, own or command
    key: tuple[str, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Phrase:
    start: int
    end: int
    place: Place
    senses: dict[str, Any]  # "heat" is a verb, a noun and a mode; its neighbours decide

    def __contains__(self, sense: str) -> bool:
        return sense in self.senses

    def any_of(self, *senses: str) -> bool:
        return not self.senses.keys().isdisjoint(senses)


@cache
def _openers(language: Language) -> dict[str, list[tuple[str, ParserState[Any]]]]:
    """For each terminal, the start rules that can begin with it, each with a parser that builds no tree."""
    found: dict[str, list[tuple[str, ParserState[Any]]]] = {}
    for start in language.starts:
        parser = language.parser.parse_interactive(start=start)
        state = parser.parser_state
        state.parse_conf = copy(state.parse_conf)
        state.parse_conf.callbacks = {}
        for terminal in language.terminals & state.parse_conf.states[state.position].keys():
            found.setdefault(terminal, []).append((start, state))
    return found


def _fed(state: ParserState[Any], token: Token) -> ParserState[Any] | None:
    if token.type not in state.parse_conf.states[state.position]:
        return None
    state = ParserState(state.parse_conf, state.lexer, state.state_stack[:], state.value_stack[:])
    try:
        state.feed_token(token, is_end=token is _END)
    except UnexpectedToken:
        return None
    return state


@cache
def _token(terminal: str) -> Token:
    return Token(terminal, "")


class Phraser:
    def __init__(self, lattice: Lattice, mentions: Collection[Mention]) -> None:
        self._time_lists = True
        self._lattice, self._mentions = lattice, mentions
        self._inside_names = {at for m in mentions if m.sense == "name" for at in range(m.start + 1, m.end)}
        self._found: dict[tuple[int, bool], Phrase] = {}
        self._steps = 0

    def phrases(self, not_timing: int = -1) -> list[Phrase]:
        """`not_timing` is a position to read in some other way, such as the "on" of "turn it on every day"."""
        found: list[Phrase] = []
        position = 0
        while position < len(self._lattice.words):
            # After "is", "between 18 and 20" is a range of values and not of hours.
            compared = bool(found) and found[-1].any_of("is", "not") and "range" in self.at(position, timing=False)
            phrase = self.at(position, timing=position != not_timing and not compared)
            found.append(self._first_word(phrase, found[-1]) or phrase if found else phrase)
            position = found[-1].end
        return found

    def without_time_lists(self) -> "Phraser":
        """One for which the 17 in "21 at 6:30, 17 at 9" is not a second time."""
        other = type(self)(self._lattice, self._mentions)
        other._time_lists = False
        other._found = {
            at: p for at, p in self._found.items() if "timing" not in p or len(p.senses["timing"].times) < 2
        }
        return other

    def _first_word(self, phrase: Phrase, previous: Phrase) -> Phrase | None:
        """A phrase's first word, where that stands alone: "make the light blue", "below 5 or above 30"."""
        if "color" in phrase and previous.any_of("the", "room", "qualifier", "neutral", "unknown", "verb"):
            wanted = "noun"
        elif "comparator" in phrase and "NUMBER" in self._lattice.kinds(phrase.end):
            wanted = "or"
        else:
            return None
        start = phrase.start
        edge = next((e for e in self._lattice.at(start) if e.kind == wanted and e.end < phrase.end), None)
        return edge and Phrase(start, edge.end, self._lattice.place(start, edge.end), {edge.kind: edge.value})

    def at(self, position: int, *, timing: bool) -> Phrase:
        if (position, timing) not in self._found:
            self._found[position, timing] = self._longest(position, timing)
        return self._found[position, timing]

    def _longest(self, position: int, timing: bool) -> Phrase:
        lattice = self._lattice
        readings = [edge for edge in lattice.at(position) if edge.kind not in lattice.language.terminals]
        readings += [Edge(m.sense, m.key, m.end) for m in self._mentions if m.start == position]
        named = any(edge.kind == "name" for edge in readings)
        readings = [edge for edge in readings if edge.end not in self._inside_names] or readings
        longest = max((edge.end for edge in readings), default=position + 1)
        for start, path in sorted(self._parses(position), key=lambda parse: -parse[1][-1][1].end):
            end = path[-1][1].end
            if end < longest or (end == longest and named) or end in self._inside_names or self._cuts_short(path):
                continue
            for sense, value in self._meanings(start, path):
                if sense != "timing" or (timing and (self._time_lists or len(value.times) < 2)):
                    beside = {edge.kind: edge.value for edge in readings if edge.end == end and sense != "timing"}
                    return Phrase(position, end, lattice.place(position, end), beside | {sense: value})
        senses = {edge.kind: edge.value for edge in reversed(readings) if edge.end == longest}
        if "part" in senses:
            senses = {"own": senses["part"]}
        if not senses.keys() - {"own", "command", *_WEAK}:
            senses[self._leftover(position)] = lattice.words[position].text
        return Phrase(position, longest, lattice.place(position, longest), senses)

    def _leftover(self, position: int) -> str:
        """An unknown word may be part of a name; a stray one belongs to a number or a time, and may not."""
        language, word = self._lattice.language, self._lattice.words[position].text
        if (self._lattice.kinds(position) & language.declared) - {"CITY", "REGION", "PURPOSE", *_WEAK} or word[
            0
        ].isdigit():
            return "stray"
        known = self._lattice.kinds(position) - {"CITY", "REGION", *_WEAK}
        return "hazard" if known or not word[0].isalpha() or language.never_a_name.search(word) else "unknown"

    def _cuts_short(self, path: Path) -> bool:
        """Whether the last number belongs to what follows: "at 9am, 22 degrees", "on the 2nd floor"."""
        last = path[-1][1]
        following = self._lattice.kinds(last.end)
        if any(edge.kind in _NAMING and edge.end > last.end for edge in self._lattice.at(path[-1][0])):
            return True  # "the sun room"
        if last.kind in ("ORDINAL", "LAST"):
            return bool(following & _NAMING) or (not following and last.end < len(self._lattice.words))
        if last.kind == "HOUR" and len(path) > 2 and "MONTH" in following:
            return True
        return last.kind in _NUMBERS and bool(following & _AFTER_NUMBERS)

    def _parses(self, position: int) -> Iterator[tuple[str, Path]]:
        """Every complete phrase from here. Words have several readings, so the parser forks at each."""
        lattice, openers = self._lattice, _openers(self._lattice.language)
        opening = dict(opener for edge in lattice.at(position) for opener in openers.get(edge.kind, ()))
        for start in filter(opening.__contains__, lattice.language.starts):
            pending: list[tuple[ParserState[Any], int, Path]] = [(opening[start], position, ())]
            while pending:
                state, at, path = pending.pop()
                self._steps += 1
                if self._steps > _MAX_STEPS:
                    raise NotUnderstood("The sentence is too involved; split it up, and put any long text in quotes.")
                if path and _fed(state, _END):
                    yield start, path
                for edge in (*lattice.at(at), *lattice.loose(at, state.parse_conf.states[state.position])):
                    if following := _fed(state, _token(edge.kind)):
                        pending.append((following, edge.end, (*path, (at, edge))))

    def _meanings(self, start: str, path: Path) -> Iterator[tuple[str, Any]]:
        parser = self._lattice.language.parser.parse_interactive(start=start)
        for at, edge in path:
            place = self._lattice.place(at, edge.end)
            parser.feed_token(Token(edge.kind, edge.value, start_pos=place.start, end_pos=place.end))
        return meanings(parser.feed_token(_END), self._lattice.text)
