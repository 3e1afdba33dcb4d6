"""Every reading of the words at each position: vocabulary, numbers, and written shapes such as dates."""

import re
from collections.abc import Container, Iterator

from gateway.domain.time import zone_names
from gateway.language.lexicon import Edge, Language
from gateway.language.words import Place, Word, plain
from gateway.language.zones import cities

_CRON_VALUE = (
    r"(?:[0-9]+[lw]?|[*?]|l[0-9]?|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|sun|mon|tue|wed|thu|fri|sat)"
)
_CRON_FIELD = rf"{_CRON_VALUE}(?:[-,/#]{_CRON_VALUE}){{0,60}}(?![\w°%℃℉/*]|[.:][0-9])"
_SHAPES = {
    kind: re.compile(pattern, re.IGNORECASE | re.ASCII)
    for kind, pattern in {
        "CRON": rf"@[a-z]+|(?=[0-9*]\S*\s+[0-9*]){_CRON_FIELD}(?:\s+{_CRON_FIELD}){{2,6}}",
        "DATE": r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}|\d\d?/\d\d?(?:/\d\d)?",
        "CLOCK": r"\d\d?(?::\d\d){1,2}|\d\d?h\d\d",
        "DIGITS": r"\d\d?\.\d\d|\d{3,4}",
        "OFFSET": r"(?:(?:utc|gmt) ?[-+] ?\d\d?(?::?\d\d)?|\+\d\d:?\d\d|(?<=:\d\d:\d\d)-\d\d:\d\d)",
        "ZONE": r"[a-z]{2,}(?:/[a-z][a-z0-9_+-]+){1,2}",
        "color": r"#[0-9a-f]{6}|#[0-9a-f]{3}",
    }.items()
}
_NUMBER = re.compile(r"(?P<grouped>[1-9]\d?\d?(?:,\d{3})+)(?![\d.:])|\d{0,12}\.\d{1,9}|\d{1,12}(?:,\d\d?(?![\d.:]))?")
_UNSPACED = re.compile(r"[^\s,;，。]*[^\s,;，。.:!]")
_AREA_CODE = re.compile(r"[A-Z]{2}-[A-Z]{2,3}")  # ISO 3166-2
_IN_AREAS = {"CITY", "REGION", "HOLIDAY_AREA", "qualifier"}
_WHOLE_RANGES = {"HOUR": (0, 24), "DAY": (1, 31), "YEAR": (1900, 2999)}


class Lattice:
    def __init__(self, text: str, words: list[Word], language: Language) -> None:
        self.text, self.words, self.language = text, words, language
        self._plain = plain(text)
        self._texts = [language.spelling(word.text) for word in words]
        self._ending_at = {word.end: index + 1 for index, word in enumerate(words)}
        self._listed = [language.vocabulary.at(self._texts, index) for index in range(len(words))] + [[]]
        self._edges: dict[int, list[Edge]] = {len(words): []}

    def place(self, start: int, end: int) -> Place:
        return Place(self.text, self.words[start].start, self.words[end - 1].end)

    def at(self, position: int) -> list[Edge]:
        if position not in self._edges:
            if self.words[position].quoted:
                self._edges[position] = [Edge("quote", self.place(position, position + 1).text[1:-1], position + 1)]
            else:
                self._edges[position] = [*self._listed[position], *self._shapes(position), *self._numbers(position)]
        return self._edges[position]

    def loose(self, position: int, wanted: Container[str]) -> Iterator[Edge]:
        """Readings that almost any word has, so they are offered only where a phrase asks for them."""
        if position == len(self.words):
            return
        word = self.words[position]
        if "PATH" in wanted or "GLOB" in wanted:
            match = _UNSPACED.match(self.text, word.start)
            text = self.at(position)[0].value if word.quoted else match[0] if match else ""
            end = position + 1 if word.quoted else self._ending_at.get(word.start + len(text), 0)
            if text and end:
                yield Edge("PATH", text, end)
                yield from [Edge("GLOB", text, end)] * (word.quoted or not {"*", "?", "."}.isdisjoint(text))
        code = _AREA_CODE.match(self._plain, word.start) if "AREA" in wanted else None
        if code and code.end() in self._ending_at:
            yield Edge("AREA", code[0], self._ending_at[code.end()])
        elif "AREA" in wanted and (end := self._area_end(position)) > position:
            listed = self._word(position, "HOLIDAY_AREA")
            first = listed.value if listed and listed.end == end else self.place(position, end).text
            yield Edge("AREA", first, end)
            if self._texts[end : end + 1] in ([","], ["/"]) and (last := self._area_end(end + 1)) > end + 1:
                yield Edge("AREAS", (first, self.place(end + 1, last).text), last)

    def _area_end(self, position: int) -> int:
        """Where a run of words that mean nothing else ends: "New South Wales", "Baden-Württemberg"."""
        end = position
        for at in range(position, min(position + 5, len(self.words))):
            if self._texts[at].isalpha() and self.kinds(at) <= _IN_AREAS:
                end = at + 1
            elif self._texts[at] != "-":
                break
        return end

    def kinds(self, position: int) -> set[str]:
        return {edge.kind for edge in self.at(position)}

    def _word(self, position: int, kind: str) -> Edge | None:
        return next((edge for edge in self._listed[position] if edge.kind == kind), None)

    def _shapes(self, position: int) -> Iterator[Edge]:
        for kind, shape in _SHAPES.items():
            if (match := shape.match(self._plain, self.words[position].start)) and match.end() in self._ending_at:
                if kind == "ZONE" and self._listed[position] and "/" not in self._zone_area(position):
                    continue  # mon/wed, on/off
                if kind == "CRON" and not re.search(r"[*@]", match[0]) and len(match[0].split()) < 5:
                    continue
                yield Edge(kind, match[0], self._ending_at[match.end()])
        yield from cities().at(self._texts, position)

    def _zone_area(self, position: int) -> str:
        area = self._texts[position] + "/"
        return next((name for name in zone_names() if name.startswith(area)), "")

    def _numbers(self, position: int) -> Iterator[Edge]:
        word = self.words[position]
        found: list[tuple[float, int]] = []
        if (match := _NUMBER.match(self._plain, word.start)) and match.end() in self._ending_at:
            if word.text == "." and position and self.words[position - 1].end == word.start:
                return
            number = float(match[0].replace(",", "" if match["grouped"] else "."))
            found.append((number, self._ending_at[match.end()]))
            if "," in match[0]:  # also a list, as in "days 1,15"
                yield from self._wholes(int(word.text), position + 1, two_digits=False)
            elif word.text.isdigit():
                yield from self._wholes(int(word.text), position + 1, two_digits=len(word.text) == 2)
        elif spelled := self._spelled(position):
            whole, end = spelled
            found.append(spelled)
            yield from self._wholes(whole, end, two_digits=whole > 9 or end > position + 1)
            last = self._word(end + (self._texts[end : end + 1] == ["-"]), "ORDINAL")
            if last and whole in (20, 30) and 0 < int(last.value) < 10:
                yield Edge("ORDINAL", whole + int(last.value), last.end)
        for number, end in found:
            yield Edge("NUMBER", number, end)
            if half := self._word(end, "AND_HALF"):
                yield Edge("NUMBER", number + 0.5, half.end)
            if (point := self._word(end, "POINT")) and (digit := self._word(point.end, "NUMERAL")):
                yield from [Edge("NUMBER", number + int(digit.value) / 10, digit.end)] * (int(digit.value) < 10)

    def _wholes(self, number: int, end: int, *, two_digits: bool) -> Iterator[Edge]:
        yield from (Edge(kind, number, end) for kind, (low, high) in _WHOLE_RANGES.items() if low <= number <= high)
        if number < 60:
            yield Edge("SIXTY", number, end)
            yield from [Edge("MINUTE", number, end)] * two_digits
        if suffix := self._word(end, "ORDINAL_SUFFIX"):
            yield Edge("ORDINAL", number, suffix.end)

    def _spelled(self, position: int) -> tuple[int, int] | None:
        """A whole number in words and where it ends: "twenty-two", "oh five", 二十二."""
        total, pending, room, end = 0, 0, 10_000, position  # `room` bounds what may still be added
        scale = room
        while True:
            hyphen = end > position and self._texts[end : end + 1] == ["-"]
            joiner = self._word(end, "and") if total and not pending else None  # "a hundred and five"
            hyphen |= bool(joiner and joiner.end == end + 1)
            numeral, multiplier = (self._word(end + hyphen, kind) for kind in ("NUMERAL", "MULTIPLIER"))
            if multiplier and int(multiplier.value) < scale:
                scale = room = int(multiplier.value)
                total, pending, end = total + (pending or 1) * scale, 0, multiplier.end
            elif numeral and (value := int(numeral.value)) < room:
                pending, end = pending + value, numeral.end
                room = 10 if value == 0 or value >= 20 else 0
            else:
                return (total + pending, end) if end > position else None
