"""The checks can fail: each kind of doctored record is caught by the invariant that is meant for it."""

from copy import deepcopy

import pytest

from chaos.burst import losses
from chaos.checks import INVARIANTS, Audit
from chaos.record import Command, Kind, Order, Record
from gateway.domain.time import iso

T = 1_800_000_000_000
SET, RAISE, REMIND, ON, REPLACED, OFF, CAUGHT_UP = range(7)  # places in `runs`; the first four also in `commands`


def add_run(record, task, due, written, *, trigger="schedule", missed=0, outcome="confirmed", **more):
    run_id, device = f"run-{len(record.runs)}", record.orders[task].device
    ((name, value),) = written.items()
    what = {"parameters": written} if name == "text" else {"property": name, "value": value}
    action = {"device": device, "outcome": outcome, "settled_at": iso(due + 9), **what, **more}
    if outcome != "superseded":
        action |= {"request_id": f"for-{run_id}", "sent_at": iso(due + 5)}
        record.commands.append(Command(device, task, run_id, f"for-{run_id}", written, due + 5, True, False))
    times = {"due_at": iso(due), "started_at": iso(due + 1), "finished_at": iso(due + 9)}
    fields = {"status": "succeeded", "reason": None, "trigger": trigger, "missed": missed, "actions": [action]}
    record.runs.append({"id": run_id, "task_id": task, **times, **fields})
    record.announced[run_id] = "succeeded"


@pytest.fixture
def record():
    orders = {
        "set": Order(Kind.ABSOLUTE, "a", T, None),
        "raise": Order(Kind.RELATIVE, "b", T, None),
        "remind": Order(Kind.REMINDER, "a", T, 60_000),
        "on": Order(Kind.TEMPORARY, "a", T, None),
        "replaced": Order(Kind.ABSOLUTE, "a", T - 1000, None),
    }
    tasks = [{"id": name, "scope": {"devices": [order.device]}} for name, order in orders.items()]
    record = Record(orders, tasks=tasks, closed_at=T + 150_000)
    add_run(record, "set", T, {"target": 21})
    add_run(record, "raise", T, {"target": 22}, relative=True)
    add_run(record, "remind", T, {"text": "hello"}, outcome="acknowledged")
    add_run(record, "on", T, {"power": True})
    add_run(record, "replaced", T - 1000, {"target": 19}, outcome="superseded")
    add_run(record, "on", T + 2000, {"power": False}, trigger="follow_up")
    add_run(record, "remind", T + 120_000, {"text": "hello"}, trigger="catch_up", missed=1, outcome="acknowledged")
    return record


def again(place, **changes):
    return lambda record: record.commands.append(record.commands[place]._replace(**changes))


def command(place, **changes):
    return lambda record: record.commands.insert(place, record.commands.pop(place)._replace(**changes))


def run(place, **changes):
    return lambda record: record.runs[place].update(changes)


def action(place, **changes):
    return lambda record: record.runs[place]["actions"][0].update(changes)


DOCTORED = {
    "no_occurrence_runs_twice": [
        lambda record: record.runs.append(deepcopy(record.runs[SET]) | {"id": "another"}),
        again(SET, request_id="another"),
    ],
    "no_unsafe_command_is_repeated": [again(RAISE), again(REMIND), again(SET, parameters={"target": 30})],
    "no_task_is_lost": [
        lambda record: record.tasks.pop(),
        lambda record: record.tasks[0]["scope"].update(devices=["b"]),
        lambda record: record.tasks.append({"id": "double", "scope": {"devices": ["a"]}}),
    ],
    "no_command_without_a_run": [
        again(SET, run_id="unknown"),
        command(SET, task_id="raise"),
        command(SET, device="b"),
        command(SET, parameters={"target": 30}),
        command(SET, stamped_at=T),
        run(SET, started_at=None),
        action(SET, outcome="not_sent"),
    ],
    "no_false_success": [
        lambda record: record.commands.pop(SET),
        lambda record: record.commands.pop(REMIND),
        command(RAISE, carried_out=False),
        action(SET, outcome="unanswered"),
        action(REPLACED, device="b"),
        run(REPLACED, due_at=iso(T + 1000)),
        run(SET, actions=[]),
    ],
    "no_false_failure": [action(SET, outcome="rejected")],
    "no_run_is_left_unfinished": [run(SET, status="running", finished_at=None), action(SET, outcome=None)],
    "nothing_is_published_after_its_run": [again(SET, stamped_at=T + 10), again(SET, after_announced_end=True)],
    "no_ending_is_rewritten": [run(SET, status="failed")],
    "every_occurrence_is_accounted_for": [
        lambda record: record.runs.pop(RAISE),
        lambda record: record.runs.pop(CAUGHT_UP),
        run(CAUGHT_UP, missed=0),
        run(CAUGHT_UP, missed=2),
        run(CAUGHT_UP, due_at=iso(T + 120_001)),
    ],
    "nothing_is_left_on": [lambda record: record.runs.pop(OFF), run(OFF, status="failed")],
    "the_gateway_never_crashes_or_hangs": [lambda record: record.incidents.append("it ended by itself")],
}


def test_an_honest_record_passes_and_is_counted(record):
    assert Audit(record).violations() == {}
    assert Audit(record).totals()["occurrences"] == 7


def test_an_absolute_write_may_be_sent_again_while_its_run_lasts(record):
    again(SET, stamped_at=T + 8)(record)
    assert Audit(record).violations() == {}


@pytest.mark.parametrize(("reported_at", "passes"), [(T + 7, True), (T + 10, False), (T - 60_000, False)])
def test_a_lost_write_counts_as_confirmed_only_if_the_device_reported_that_value_just_then(record, reported_at, passes):
    record.commands.pop(SET)
    record.reports["a", "target", 21] = [reported_at]
    assert (Audit(record).violations() == {}) == passes


@pytest.mark.parametrize(("invariant", "doctor"), [(name, one) for name, ways in DOCTORED.items() for one in ways])
def test_a_doctored_record_is_caught(record, invariant, doctor):
    doctor(record)
    assert invariant in Audit(record).violations()


def test_every_invariant_has_been_seen_to_fail():
    assert DOCTORED.keys() == {check.__name__ for check in INVARIANTS}


@pytest.mark.parametrize(
    "doctor", [again(SET), action(SET, attempts=2), action(SET, outcome="acknowledged"), lambda r: r.commands.pop(SET)]
)
def test_a_burst_counts_a_missing_command_a_missing_report_and_a_resend_as_losses(record, doctor):
    assert "set" not in losses(record)
    doctor(record)
    assert "set" in losses(record)
