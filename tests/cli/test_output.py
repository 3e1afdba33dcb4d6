import json

from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from gateway.cli import output
from gateway.cli.layout import lay_out

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\r\nforged\u202e\u2028\udc80 [link=x]:smile:[/link]"


def test_text_from_outside_stays_text(capsys):
    output.say(HOSTILE)
    output.table([HOSTILE], [[HOSTILE]])
    output.fields([(HOSTILE, HOSTILE)])
    output.error(HOSTILE)
    lines = "".join(capsys.readouterr()).split("\n")[:-1]
    assert len(lines) == 5
    assert all(line.isprintable() and "[link=x]:smile:[/link]" in line for line in lines)


def test_json_is_inert_and_loses_nothing(capsys):
    output.print_json({"name": HOSTILE + "°"}, indent=None)
    printed = capsys.readouterr().out
    assert printed[:-1].isprintable() and json.loads(printed) == {"name": HOSTILE + "°"}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.text("ab 温度", max_size=90), st.text("xy ", max_size=90)), min_size=1, max_size=3))
def test_a_table_fits_the_terminal_and_cuts_nothing_off(cells):
    rows = [[output.styled(cell) for cell in ("ID", *pair)] for pair in cells]
    lines = [line.plain for line in lay_out(rows, [1, 2], 50, 2, Console())]
    assert all(cell_len(line) <= 50 for line in lines)
    for column, letters in enumerate(("ab温度", "xy")):
        wanted = "".join(pair[column] for pair in cells).replace(" ", "")
        assert "".join(letter for letter in "".join(lines) if letter in letters) == wanted


def test_help_finds_the_commands_and_a_typo_gets_a_suggestion(invoke):
    listed = invoke("--help").out
    assert all(f" {name} " in listed for name in ("add", "devices", "restore"))
    assert "Did you mean 'list'" in invoke("lst", code=2).err
