"""CSV as people and spreadsheets save and open it. Rows are numbered as a spreadsheet shows them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from gateway.domain.errors import Refused, listed, quoted

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 30
_SHOWN_PROBLEMS = 10
_NO_VALUE = frozenset(("", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "#n/a", "null"))
_INVISIBLE = {0xFEFF: None, 0x200B: None, 0x200E: None, 0x200F: None, 0xA0: " ", 0x202F: " "}
# The two ways in which spreadsheets keep text from being read as a number or a formula.
_PROTECTED = re.compile(r'="(.*)"|\'([-=+@\d].*)', re.DOTALL)
# Also after a semicolon or a line break, where a spreadsheet set to another delimiter starts a cell.
_FORMULA = re.compile(r'(?:^|[;\n])(?=[ "]*[-=+@\uff0b\uff0d\uff1d\uff20])')
_NUMBER_OR_DATE = re.compile(r"\d[-\d .,:/%eE+]*")
_MAX_CELL = 32_767  # Excel spills the rest into the next row

Columns = Mapping[str, Sequence[str]]  # each column, with the other headings that it goes by


class Row(NamedTuple):
    number: int
    cells: dict[str, str]  # by column; an empty cell is left out


class Sheet(NamedTuple):
    rows: list[Row]
    columns: list[str]
    ignored: list[str]  # headings that fit no column


class RowProblems(list[str]):
    """Gathered, so that one attempt shows them all."""

    def add(self, number: int, problem: object) -> None:
        text = str(problem)
        self.append(f"Row {number}: {text}{'' if text.endswith(('.', '?')) else '.'}")

    def refuse_if_any(self) -> None:
        if self:
            raise refusal(self)


def refusal(problems: Sequence[str]) -> Refused:
    more = f" And {len(problems) - _SHOWN_PROBLEMS:,} more." if len(problems) > _SHOWN_PROBLEMS else ""
    return Refused(f"{' '.join(problems[:_SHOWN_PROBLEMS])}{more} Nothing was changed.")


def as_text(text: str) -> str:
    """A cell that no spreadsheet takes for a formula, a number or a date."""
    text = text if text.isprintable() else "".join(map(_spelled_out, text))
    text = f"'{text}" if _NUMBER_OR_DATE.fullmatch(text) else _FORMULA.sub(r"\g<0>'", text)
    return text if len(text) <= _MAX_CELL else text[: _MAX_CELL - 1] + "…"


def read_sheet(data: bytes, columns: Columns, max_rows: int) -> Sheet:
    """The first of `columns` must be in the header, which is how the header and the delimiter are found."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as problem:
        line = data.count(b"\n", 0, problem.start) + 1
        raise Refused(f"The file is not UTF-8 text (line {line}); save it as 'CSV UTF-8'.") from None
    known = {_heading(name): column for column, others in columns.items() for name in (column, *others)}
    delimiter, first, header = _find_header(text, known, next(iter(columns)))
    names = [known.get(_heading(cell)) for cell in header]
    for name in columns:
        if len(twice := [quoted(cell) for cell, found in zip(header, names, strict=True) if found == name]) > 1:
            raise Refused(f"Row {first}: the headings {listed(twice)} all mean {name}; keep one of those columns.")
    rows: list[Row] = []
    problems = RowProblems()
    for number, cells in islice(_records(text, delimiter), first, None):
        if not any(cells) or cells == header or (cells[0].startswith(("#", "```")) and not any(cells[1:])):
            continue
        if len(rows) >= max_rows:
            raise Refused(f"The file has more than {max_rows:,} rows, which is the limit; send it in parts.")
        # Beyond the last heading; an unnamed column before that is a row number or a note.
        if extra := [cell for cell in cells[max(i for i, cell in enumerate(header, 1) if cell) :] if cell]:
            problems.add(
                number, f"{quoted(extra[0])} is under no heading; put a cell that holds {delimiter!r} in quotes"
            )
        values = {
            name: cell for name, cell in zip(names, cells, strict=False) if name and cell.lower() not in _NO_VALUE
        }
        rows.append(Row(number, values))
    problems.refuse_if_any()
    ignored = [cell for cell, name in zip(header, names, strict=True) if cell and not name]
    return Sheet(rows, [name for name in names if name], ignored)


def _find_header(text: str, known: Mapping[str, str], required: str) -> tuple[str, int, list[str]]:
    best, most = None, 0
    for delimiter in _DELIMITERS:
        # A wrong delimiter soon runs into a misplaced quote.
        with suppress(Refused):
            for number, cells in islice(_records(text, delimiter), _TITLE_ROWS):
                found = {known[heading] for heading in map(_heading, cells) if heading in known}
                if required in found and len(found) > most:
                    best, most = (delimiter, number, cells), len(found)
    if best is None:
        raise Refused(
            f"No header with the column {quoted(required)} is in the first {_TITLE_ROWS} rows; "
            f"begin the file with a row such as {','.join(dict.fromkeys(known.values()))}."
        )
    return best


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    # Strict, or one unclosed quote would silently swallow the rows after it; but padding may follow a quote.
    padded = re.compile(rf'(?<=[^"{delimiter}\r\n])" +(?=[{delimiter}\r\n]|$)')
    lines = (padded.sub('"', line) for line in io.StringIO(text, newline=""))
    try:
        for number, cells in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1):
            yield number, list(map(_cleaned, cells))
    except csv.Error as problem:
        raise Refused(f"Row {number + 1}: this is not valid CSV ({problem}); check its quotation marks.") from None


def _cleaned(cell: str) -> str:
    cell = (cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(_INVISIBLE))).strip()
    return (found[1] or found[2] or "") if (found := _PROTECTED.fullmatch(cell)) else cell


def _heading(text: str) -> str:
    """Without case, punctuation or a remark in brackets."""
    return re.sub(r"\(.*\)|[\W_]", "", text[:100].casefold())


def _spelled_out(character: str) -> str:
    is_control = character != "\n" and unicodedata.category(character) == "Cc"
    return repr(character)[1:-1] if is_control else character
