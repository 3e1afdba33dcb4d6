"""Columns of text. Rich's table takes longer to draw a hundred rows than the rest of a command takes to run."""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

_GAP = 2
_NARROWEST = 12


def _width(cell: Text) -> int:
    return max(map(cell_len, cell.plain.split("\n")))


def _fitted(natural: Sequence[int], flexible: Collection[int], room: int) -> list[int]:
    """Flexible columns share what the others leave; one that needs less than its share passes the rest on."""
    widths = list(natural)
    room -= sum(width for index, width in enumerate(natural) if index not in flexible)
    for done, index in enumerate(sorted(flexible, key=lambda index: natural[index])):
        widths[index] = min(natural[index], max(_NARROWEST, room // (len(flexible) - done)))
        room -= widths[index]
    return widths


def _lines(cell: Text, width: int, console: Console | None) -> Sequence[Text]:
    if console and _width(cell) > width:
        lines = list(cell.wrap(console, width, overflow="fold"))
        for line in lines:
            line.rstrip()
        return lines
    return list(cell.split("\n")) if "\n" in cell.plain else [cell]


def lay_out(
    rows: Sequence[Sequence[Text]], flexible: Collection[int], room: int, indent: int, console: Console | None = None
) -> Iterator[Text]:
    """Only flexible columns are wrapped, and no text is ever cut off."""
    natural = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    widths = _fitted(natural, flexible, room - indent - _GAP * (len(natural) - 1))
    for row in rows:
        for pieces in zip_longest(*(_lines(cell, width, console) for cell, width in zip(row, widths, strict=True))):
            line, padding = Text(), indent
            for piece, width in zip(pieces, widths, strict=True):
                if piece:
                    line.append(" " * padding).append_text(piece)
                    padding = -piece.cell_len
                padding += width + _GAP
            yield line
