"""Everything that commands print. Any value is shown as inert text: no terminal escapes and no Rich markup.

    say("Created ", styled(task["id"], "bold"))          # one line, never broken; `note`, `warn`, `error` go to stderr
    table(["ID", "Name"], rows, wrap=["Name"])           # only the columns in `wrap` give way on a narrow terminal
    fields([("Next run", moment(task["next_run_at"]))])  # labels and values; a value of None leaves its row out
    print_json(document)                                 # for --json
    confirm("Delete it?", yes)                           # stops the command unless agreed to, or --yes was given

A cell or part is any value, or a `Text` made by `styled`, `status` or `moment`.
"""

import json
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from shutil import get_terminal_size

import typer
from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from gateway.cli.layout import lay_out
from gateway.domain.errors import Refused
from gateway.domain.time import span_text

# Control characters, line separators, marks that reorder text, and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_COLOURS = {
    "green": ("scheduled", "succeeded", "confirmed", "acknowledged", "unchanged", "online", "connected"),
    "cyan": ("running", "queued", "sent"),
    "yellow": ("paused", "skipped", "unanswered", "unknown", "warning"),
    "red": ("failed", "rejected", "not_sent", "offline", "error"),
    "dim": ("completed", "cancelled", "superseded"),
}
_STYLES = {word: colour for colour, words in _COLOURS.items() for word in words}

_NARROW = 100
_UNLIMITED = 100_000


def console(*, stderr: bool = False) -> Console:
    terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=None if terminal else _UNLIMITED)


def inert(value: object) -> str:
    """One line in which nothing steers the terminal."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def styled(value: object, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text("" if value is None else inert(value), style)


def joined(*parts: object, separator: str = "") -> Text:
    return Text(separator).join(styled(part) for part in parts if part is not None)


def stacked(*parts: object) -> Text:
    """The lines of one cell. In a pipe they stay on one."""
    return joined(*parts, separator="\n" if sys.stdout.isatty() else " · ")


def labelled(label: str, values: Iterable[object]) -> list[tuple[str, object]]:
    """Rows for `fields` that share one label."""
    return [("" if index else label, value) for index, value in enumerate(values)]


def value_text(value: object, *, quote: bool = False) -> str:
    """A device's value as people write it. With `quote`, text that has spaces is set off."""
    if isinstance(value, str) and not (quote and " " in value):
        return value
    return f"{value:.10g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def status(word: str) -> Text:
    return styled(word, _STYLES.get(word, ""))


def relative(timestamp: str) -> str:
    seconds = (datetime.fromisoformat(timestamp) - datetime.now(UTC)).total_seconds()
    if abs(seconds) < 1:
        return "now"
    return f"in {span_text(round(seconds))}" if seconds > 0 else f"{span_text(round(-seconds))} ago"


def clock_time(timestamp: str, *, seconds: bool = False) -> str:
    """As the gateway wrote it, which is in the task's zone. Today's date and this year go without saying."""
    at = datetime.fromisoformat(timestamp)
    today = datetime.now(at.tzinfo)
    day = "" if at.date() == today.date() else f"{at:%a} {at.day} {at:%b} "
    year = "" if at.year == today.year else f"{at.year} "
    clock = f"{at:%H:%M:%S}" if seconds or (at.second and not day) else f"{at:%H:%M}"
    # A time that this terminal's own clock would not show says where it is.
    offset = "" if at.utcoffset() == at.astimezone().utcoffset() else f" {at.tzname()}".replace(":00", "")
    return f"{day}{year}{clock}{offset}"


def narrow() -> bool:
    return sys.stdout.isatty() and get_terminal_size().columns < _NARROW


def moment_cell(timestamp: str | None) -> Text | None:
    """A `moment` that takes two lines where a table has little room."""
    if timestamp and narrow():
        return stacked(clock_time(timestamp), styled(relative(timestamp), "dim"))
    return moment(timestamp)


def moment(timestamp: str | None) -> Text | None:
    """Such as "Mon 4 Jan 09:00 (in 4 min)"."""
    return joined(clock_time(timestamp), styled(f" ({relative(timestamp)})", "dim")) if timestamp else None


def say(*parts: object) -> None:
    console().print(joined(*parts), soft_wrap=True)


def note(*parts: object) -> None:
    console(stderr=True).print(joined(*parts))


def warn(text: object) -> None:
    note(styled("Warning: ", "yellow"), text)


def error(text: object) -> None:
    note(styled("Error: ", "bold red"), text)


def print_json(document: object, *, indent: int | None = 2) -> None:
    text = json.dumps(document, indent=indent, ensure_ascii=(sys.stdout.encoding or "").lower() != "utf-8")
    print(_ACTIVE.sub(lambda found: found[0] if found[0] == "\n" else f"\\u{ord(found[0]):04x}", text), flush=True)


def print_one_or_all(documents: Sequence[object]) -> None:
    print_json(documents[0] if len(documents) == 1 else {"items": documents})


def done(verb: str, subject: str, as_json: bool) -> None:
    """For a change that leaves nothing to show."""
    print_json({verb.lower(): [subject]}) if as_json else say(f"{verb} ", styled(subject, "bold"), ".")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _print_grid(rows: Sequence[Sequence[Text]], flexible: Collection[int], indent: int = 0) -> None:
    if not sys.stdout.isatty():
        # A pipe gets whole rows, so that grep finds them.
        print("\n".join(line.plain for line in lay_out(rows, (), 0, indent)), flush=True)
        return
    target = console()
    lines = lay_out(rows, flexible, target.width, indent, target)
    target.print(Segments(segment for line in lines for segment in line.render(target, "\n")), crop=False)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, wrap: Collection[str] = ()) -> None:
    grid = [[styled(name, "bold") for name in columns], *([styled(cell) for cell in row] for row in rows)]
    _print_grid(grid, [index for index, name in enumerate(columns) if name in wrap])


def fields(rows: Iterable[tuple[str, object]]) -> None:
    if grid := [(styled(label, "dim"), styled(value)) for label, value in rows if value is not None]:
        _print_grid(grid, [1], indent=2)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise Refused(f"{question} There is no terminal to ask on; add --yes to go ahead.")
    if not typer.confirm(inert(question), err=True):
        note("Nothing was changed.")
        raise typer.Exit(1)
