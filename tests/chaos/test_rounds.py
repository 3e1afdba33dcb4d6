"""The harness itself, as `python -m chaos` runs it."""

import subprocess
import sys
from pathlib import Path

import pytest

from chaos.checks import INVARIANTS
from chaos.faults import OTHERS
from tests.support.mosquitto import program

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="the harness uses prlimit, which only Linux has"),
    pytest.mark.timeout(330),
]


def chaos(*arguments):
    """Each line of the report, by its name."""
    program("mosquitto")
    command = [sys.executable, "-m", "chaos", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = [line.strip().split("  ", 1) for line in done.stdout.splitlines()]
    return {name.replace(" ", "_"): value.replace(",", "") for value, name in rows}


def test_a_short_round_of_every_fault_breaks_no_invariant():
    report = chaos("short", "--seed", "1")
    assert {report[check.__name__] for check in INVARIANTS} == {"holds"}
    assert {fault.__name__ for fault in OTHERS} | {"kill_in_recovery", "creations_refused"} <= report.keys()
    assert int(report["kills"]) >= 4
    assert int(report["commands_received"]) >= 800


def test_a_burst_of_ten_thousand_loses_nothing_on_default_mosquitto_with_either_protocol():
    report = chaos("burst")
    assert report["nothing_is_lost"] == "holds"
    assert report["commands_received"] == report["actions_confirmed"] == "20000"
