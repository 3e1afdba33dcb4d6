"""A phrase's parse tree, and the parts that many phrases share."""

import re
from typing import Any

from lark import Token, Tree

from gateway.language.when import MONTHS, SECONDS, Clock, Span
from gateway.language.words import Place, plain


class Node:
    """A parse tree, searched by name so that word order does not matter."""

    def __init__(self, tree: Tree[Token], sentence: str) -> None:
        self._sentence = sentence
        self._subtrees: list[Tree[Token]] = list(tree.iter_subtrees_topdown())  # type: ignore[no-untyped-call]
        self.name = str(tree.data)
        self._tokens: list[Token] = list(tree.scan_values(lambda _: True))

    def values(self, *kinds: str) -> list[Any]:
        return [token.value for token in self._tokens if token.type in kinds]

    def value(self, *kinds: str) -> Any:
        return next(iter(self.values(*kinds)), None)

    def nodes(self, *names: str) -> list["Node"]:
        return [Node(tree, self._sentence) for tree in self._subtrees if tree.data in names]

    def has(self, name: str) -> bool:
        return any(tree.data == name for tree in self._subtrees)

    def place(self, *kinds: str) -> Place:
        tokens = [token for token in self._tokens if not kinds or token.type in kinds]
        return Place(self._sentence, tokens[0].start_pos or 0, tokens[-1].end_pos or 0)


def span_in(node: Node) -> Span | None:
    seconds = months = 0.0
    units = []
    for piece in node.nodes("piece"):
        times, _, unit = piece.value("PERIOD").rpartition(" ")
        count = piece.value("NUMBER", "FRACTION", "ORDINAL")
        count = (1 if count is None else float(count)) + 0.5 * bool(piece.values("AND_HALF"))
        count *= int(times or 1) * (2 if node.has("other") else 1)
        seconds, months = seconds + count * SECONDS.get(unit, 0), months + count * MONTHS.get(unit, 0)
        units.append([*SECONDS, *MONTHS].index(unit))
    if months % 1 or seconds < 0 or units != sorted(set(units), reverse=True):
        return None
    return Span(round(seconds), int(months), [*SECONDS, *MONTHS][units[-1]])


def clock_in(node: Node) -> Clock:
    part = node.value("NOON", "PART", "THIS_PART")
    if digits := node.value("CLOCK", "DIGITS"):
        pieces = re.split(r"[:.hH]", digits) if not digits.isdigit() else [digits[:-2], digits[-2:]]
        hour, minute, second = (*map(int, pieces), 0)[:3]
        hour, written = hour if max(minute, second) < 60 else 99, True
    else:
        hour = node.value("HOUR") if node.values("HOUR") else 12
        minute, second = int(node.value("MINUTE", "SIXTY", "MINUTES") or 0), 0
        minute *= -1 if node.has("before") else 1
        leading_zero = bool(node.values("HOUR")) and plain(node.place("HOUR").text).startswith("0")
        written = leading_zero or node.has("written")
    face = node.nodes("face")[0].place()
    return Clock(hour, minute * 60 + second, node.value("MERIDIEM"), part, written, face)


def weekdays_in(node: Node) -> tuple[int, ...]:
    days = {int(day) for group in node.values("WEEKDAY", "WEEKDAYS", "WEEKEND", "WEEKENDS") for day in group}
    for run in node.nodes("weekday_range"):
        first, last = map(int, run.values("WEEKDAY", "WEEKDAYS"))
        days |= {(first - 1 + step) % 7 + 1 for step in range((last - first) % 7 + 1)}
    return tuple(sorted(days))


def count_in(node: Node) -> int | None:
    count = float(node.value("NUMBER", "REPEATS"))
    return int(count) if count % 1 == 0 and count > 0 else None
