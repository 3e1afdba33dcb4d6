"""The benchmark's verification can fail."""

import pytest

from bench.checks import Arrival, Expected, Failed, all_succeeded, exactly_once

ECO = {"mode": "eco"}
EXPECTED = {"a": Expected(100, ECO), "b": Expected(100, ECO)}
A, B = Arrival(100.5, "a", ECO), Arrival(101, "b", ECO)


@pytest.mark.parametrize(
    ("arrivals", "complaint"),
    [
        ([A], "1 missing"),
        ([A, A], "1 missing .first b., 1 repeated .first a."),
        ([A, B, B], "1 repeated"),
        ([A, B, B._replace(device="c")], "1 unexpected"),
        ([A, B._replace(parameters={"mode": "off"})], "1 wrong"),
        ([A, B._replace(at=99.9)], "1 early"),
    ],
)
def test_anything_but_each_command_once_fails(arrivals, complaint):
    exactly_once([B, A], EXPECTED)
    with pytest.raises(Failed, match=complaint):
        exactly_once(arrivals, EXPECTED)


def run(task, status="succeeded"):
    return {"task_id": task, "status": status, "error": None}


@pytest.mark.parametrize("runs", [[run("a")], [run("a"), run("a")], [run("a"), run("b", "failed")]])
def test_anything_but_one_succeeded_run_for_each_task_fails(runs):
    all_succeeded([run("b"), run("a")], ["a", "b"])
    with pytest.raises(Failed):
        all_succeeded(runs, ["a", "b"])
