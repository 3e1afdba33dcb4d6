"""The invariants. Each compares the gateway's history with what was ordered or with what the devices saw."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from chaos.record import Command, Kind, Record, instant

T = TypeVar("T")
Json = dict[str, Any]

_REPORT_DELAY_MS = 20_000  # how long a frozen gateway or a silent link can hold up a report
_UNSENT = ("not_sent", "superseded", "unchanged")


def _grouped(items: Iterable[T], key: Callable[[T], str]) -> defaultdict[str, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


class Audit:
    def __init__(self, record: Record) -> None:
        self.record = record
        self._runs = {run["id"]: run for run in record.runs}
        self._received = _grouped(record.commands, lambda command: command.run_id)
        in_order = sorted(record.runs, key=lambda run: instant(run["due_at"]))
        self._scheduled = _grouped((r for r in in_order if r["trigger"] != "follow_up"), lambda run: run["task_id"])
        self._follow_ups = _grouped((r for r in in_order if r["trigger"] == "follow_up"), lambda run: run["task_id"])

    def violations(self) -> dict[str, list[str]]:
        """By invariant, for those that do not hold."""
        found = {check.__name__: list(check(self)) for check in INVARIANTS}
        return {name: cases for name, cases in found.items() if cases}

    def no_occurrence_runs_twice(self) -> Iterator[str]:
        for task, runs in self._scheduled.items():
            for due, count in Counter(instant(run["due_at"]) for run in runs).items():
                if count > 1:
                    yield f"{task} has {count} runs for {due}"
        # Each task here has one action, so a second request id is a second execution.
        for run_id, commands in self._received.items():
            if len({command.request_id for command in commands}) > 1:
                yield f"{run_id} sent different requests: {commands}"

    def no_unsafe_command_is_repeated(self) -> Iterator[str]:
        for run_id, commands in self._received.items():
            order = self.record.orders.get(commands[0].task_id)
            unsafe = order is not None and order.kind in (Kind.RELATIVE, Kind.REMINDER)
            if len(commands) > 1 and (unsafe or any(c.parameters != commands[0].parameters for c in commands)):
                yield f"{run_id} reached its device {len(commands)} times: {commands}"

    def no_task_is_lost(self) -> Iterator[str]:
        stored = {task["id"]: task for task in self.record.tasks}
        for task_id, order in self.record.orders.items():
            if task_id not in stored or stored[task_id]["scope"]["devices"] != [order.device]:
                yield f"{task_id} was confirmed as {order} and is now {stored.get(task_id)}"
        for task_id in stored.keys() - self.record.orders.keys():
            yield f"{task_id} is stored though it was never confirmed, so a repeated request made a second task"

    def no_command_without_a_run(self) -> Iterator[str]:
        for command in self.record.commands:
            run = self._runs.get(command.run_id)
            if not (run and run["task_id"] == command.task_id and run["started_at"] and _covers(run, command)):
                yield f"{command} has the run {run}"

    def no_false_success(self) -> Iterator[str]:
        writers = defaultdict(list)
        for runs in self._scheduled.values():
            for run in runs:
                for action in run["actions"]:
                    if not action.get("relative"):
                        writers[action["device"], action.get("property")].append(run)
        for run in self.record.runs:
            if run["status"] == "succeeded" and not (
                run["actions"] and all(self._took_effect(run, action, writers) for action in run["actions"])
            ):
                yield f"{run} succeeded, and the device has {self._received.get(run['id'])}"

    def _took_effect(self, run: Json, action: Json, writers: dict[tuple[str, str], list[Json]]) -> bool:
        if action["outcome"] == "superseded":
            # A follow-up stands in line where the run that it finishes stood.
            rank = self._scheduled[run["task_id"]][0] if run["trigger"] == "follow_up" else run
            return any(
                other is not rank and instant(other["due_at"]) >= instant(rank["due_at"])
                for other in writers[action["device"], action["property"]]
            )
        if action["outcome"] in ("acknowledged", "confirmed") and self._carried_out(run):
            return True
        return action["outcome"] == "confirmed" and self._already_held(action)

    def _already_held(self, action: Json) -> bool:
        """The device did report the value, for another reason than this command; `confirmed` promises no more."""
        times = self.record.reports.get((action["device"], action.get("property", ""), action.get("value")), ())
        return any(instant(action["sent_at"]) - _REPORT_DELAY_MS <= at <= instant(action["settled_at"]) for at in times)

    def _carried_out(self, run: Json) -> bool:
        return any(command.carried_out for command in self._received.get(run["id"], ()))

    def no_false_failure(self) -> Iterator[str]:
        for run in self.record.runs:
            if any(action["outcome"] == "rejected" for action in run["actions"]) and self._carried_out(run):
                yield f"{run} is on record as rejected, but its device carried it out"

    def no_run_is_left_unfinished(self) -> Iterator[str]:
        for run in self.record.runs:
            if run["finished_at"] is None and instant(run["due_at"]) <= self.record.closed_at:
                yield f"{run} never ended"
            elif run["finished_at"] and not all(action["outcome"] for action in run["actions"]):
                yield f"{run} ended with an action that has no outcome"

    def nothing_is_published_after_its_run(self) -> Iterator[str]:
        for command in self.record.commands:
            ended = self._runs.get(command.run_id, {}).get("finished_at")
            if command.after_announced_end or (ended and command.stamped_at > instant(ended)):
                yield f"{command} came after the end of {self._runs.get(command.run_id)}"

    def no_ending_is_rewritten(self) -> Iterator[str]:
        for run_id, status in self.record.announced.items():
            if self._runs.get(run_id, {}).get("status") != status:
                yield f"{run_id} was announced as {status} and is now {self._runs.get(run_id)}"

    def every_occurrence_is_accounted_for(self) -> Iterator[str]:
        for task_id, order in self.record.orders.items():
            runs = self._scheduled.get(task_id, [])
            covered = [
                instant(run["due_at"]) - back * (order.period or 0)
                for run in runs
                for back in range(run["missed"], -1, -1)
            ]
            until = max([self.record.closed_at, *covered])
            due = list(range(order.first_due, until + 1, order.period)) if order.period else [order.first_due]
            if covered != due:
                yield f"{task_id} was due at {due}, and its runs cover {covered}"

    def nothing_is_left_on(self) -> Iterator[str]:
        """What was switched on for a while has a later follow-up that succeeded, or that still waits for its time."""
        for task_id, order in self.record.orders.items():
            for run in self._scheduled.get(task_id, ()) if order.kind is Kind.TEMPORARY else ():
                if run["id"] in self._received and not any(
                    later["status"] in ("succeeded", "queued", "running")
                    and instant(later["due_at"]) > instant(run["due_at"])
                    for later in self._follow_ups.get(task_id, ())
                ):
                    yield f"{run} has only the follow-ups {self._follow_ups.get(task_id)}"

    def the_gateway_never_crashes_or_hangs(self) -> Iterator[str]:
        yield from self.record.incidents

    def totals(self) -> Counter[str]:
        runs = self.record.runs
        totals = Counter(tasks=len(self.record.orders), commands_received=len(self.record.commands))
        totals["commands_resent"] = len(self.record.commands) - len(self._received)
        totals["occurrences"] = sum(1 + run["missed"] for group in self._scheduled.values() for run in group)
        totals["occurrences_missed"] = sum(run["missed"] for run in runs)
        totals["follow_ups"] = sum(map(len, self._follow_ups.values()))
        totals.update(f"tasks_{order.kind}" for order in self.record.orders.values())
        totals.update("_".join(filter(None, ("runs", run["status"], run["reason"]))) for run in runs)
        totals.update(f"actions_{action['outcome'] or 'waiting'}" for run in runs for action in run["actions"])
        totals["confirmed_by_state_already_held"] = sum(
            action["outcome"] == "confirmed" and not self._carried_out(run) for run in runs for action in run["actions"]
        )
        return totals


def _covers(run: Json, command: Command) -> bool:
    """Whether the run owns up to this command. A relative write that was cut off has no value on record."""
    for action in run["actions"]:
        written = action.get("parameters") or {action["property"]: action["value"]}
        # An ending that left without proof can still give way to a later write, and its record shows that it left.
        overtaken = run["trigger"] == "follow_up" and action["outcome"] == "superseded" and "request_id" in action
        if (
            action["device"] == command.device
            and (action["outcome"] not in _UNSENT or overtaken)
            and action.get("request_id", command.request_id) == command.request_id
            and (written == command.parameters or (action.get("relative") and action["value"] is None))
        ):
            return instant(run["started_at"]) <= command.stamped_at
    return False


INVARIANTS = (
    Audit.no_occurrence_runs_twice,
    Audit.no_unsafe_command_is_repeated,
    Audit.no_task_is_lost,
    Audit.no_command_without_a_run,
    Audit.no_false_success,
    Audit.no_false_failure,
    Audit.no_run_is_left_unfinished,
    Audit.nothing_is_published_after_its_run,
    Audit.no_ending_is_rewritten,
    Audit.every_occurrence_is_accounted_for,
    Audit.nothing_is_left_on,
    Audit.the_gateway_never_crashes_or_hangs,
)
