"""Runs a task again for the actions that failed last time, where that can do no harm.

The retry is the task's own plan, cut down. So conditions are judged afresh, and temporary changes still end.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pydantic import Field
from sqlalchemy import Connection

from device_adapters.capabilities import Capabilities
from gateway.domain import ids, values
from gateway.domain.checks import capability_used
from gateway.domain.errors import Conflict, Refused, listed
from gateway.domain.plan import Adjust, DeviceStep, Invoke, Plan, Read, Remind, Set, Toggle, asks_agent, dump_plan
from gateway.domain.runs import GOOD, PROVED, ActionRecord, Outcome, Run, RunStatus, Trigger
from gateway.domain.tasks import Task, TaskStatus, require_open
from gateway.service.access import Caller
from gateway.service.fields import Request
from gateway.service.fleet.plans import sound_job
from gateway.service.history import RunView
from gateway.service.narrowing import narrowed
from gateway.service.parts import Parts
from gateway.sessions.job import Job
from gateway.store import ledger, lineage, runs, tables, tasks

_DID_NOT_HAPPEN = (Outcome.NOT_SENT, Outcome.REJECTED)


class RunNowQuery(Request):
    only_failed: bool = Field(False, description="Only what failed in the latest run, and is safe to send again.")


class StartedRunView(RunView):
    left_out: list[str]  # with `only_failed`: the failures that are not retried, and why


class Retry(NamedTuple):
    run: Run
    task: Task
    left_out: list[str]  # failures that are not retried, each with the reason


def _latest(connection: Connection, number: int, agent: str | None) -> tuple[Task, Run]:
    task, name = tasks.get(connection, number, agent), ids.task_id(number)
    # A completed one-shot may still be finished off; a cancelled task is not wanted any more.
    if task.status == TaskStatus.CANCELLED:
        require_open(task, "run")
    if active := [run for run in runs.active_of(connection, number) if run.trigger != Trigger.FOLLOW_UP]:
        raise Conflict(f"{ids.run_id(active[0].id)} of {name} is under way; retry what failed when it has ended.")
    column = tables.runs.c
    ran = (column.task_id == number, column.trigger != Trigger.FOLLOW_UP, column.status != RunStatus.SKIPPED)
    if not (found := runs.where(connection, *ran, limit=1)):
        raise Conflict(f"Task {name} has not run yet, so nothing has failed; run it whole.")
    if found[0].instruction != task.instruction:
        raise Conflict(f"The instruction of {name} has changed since {ids.run_id(found[0].id)}; run it whole.")
    return task, found[0]


def _subject(action: ActionRecord) -> str:
    return action.get("property") or action.get("command", "")


def _made_by(step: DeviceStep, action: ActionRecord, capabilities: Capabilities) -> bool:
    """Given that both concern the same property or command."""
    if isinstance(step, Set):
        value = values.resolve_write(capabilities, step.property, step.value, step.unit)[1]
        return not action.get("relative") and action.get("value") == value
    if isinstance(step, Invoke):
        return action.get("parameters") == values.resolve_call(capabilities, step.command, step.parameters)
    if isinstance(step, Remind):
        return action.get("parameters") == {"text": step.text}
    return isinstance(step, Adjust | Toggle) and action.get("relative", False)


def _objection(
    own: Sequence[ActionRecord], related: Sequence[ActionRecord], later_task: int | None, enough: frozenset[Outcome]
) -> str | None:
    """`own` are one step's actions on a device, and `related` all of the run's on that property or command."""
    absolute = "property" in own[0] and not own[0].get("relative")
    if not absolute and any(action["outcome"] not in _DID_NOT_HAPPEN for action in own):
        return "it may have happened, and is not safe to repeat"
    later = related[related.index(own[-1]) + 1 :] if "property" in own[0] else ()
    if any(a["outcome"] in enough or (a.get("relative") and a["outcome"] not in _DID_NOT_HAPPEN) for a in later):
        return "a later step of the run has changed it since"
    return None if later_task is None else f"a later run of {ids.task_id(later_task)} has set it since"


class Retries:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def run_failed(self, caller: Caller, task_id: str) -> Retry:
        number, database = ids.task_number(task_id), self._parts.database
        seen, last = await database.read(_latest, number, caller.agent)
        troubled = {action["device"] for action in last.actions if action["outcome"] not in PROVED}
        plan, left_out = self._plan(sound_job(seen), last, await database.read(lineage.later_writes, last, troubled))
        now = self._parts.clock.now()

        def write(connection: Connection) -> Retry:
            task, latest = _latest(connection, number, caller.agent)
            if latest != last:
                raise Conflict(f"The history of {task_id} changed just now; look at it, and try again.")
            run = Run(0, number, RunStatus.QUEUED, Trigger.MANUAL, now, task.instruction, plan=dump_plan(plan))
            return Retry(ledger.add(connection, [run])[0], task, left_out)

        retry = await database.write(write)
        self._parts.scheduler.run_queued(retry.run, retry.task)
        return retry

    def _plan(self, job: Job, last: Run, later_writes: Mapping[tuple[str, str], int]) -> tuple[Plan, list[str]]:
        if asks_agent(job.plan):
            raise Conflict("A model decides this task's actions afresh in each run, so none is repeated; run it whole.")
        enough = PROVED if job.policies.require_confirmed else GOOD
        history: dict[tuple[str, str], list[ActionRecord]] = defaultdict(list)
        for action in last.actions:
            history[action["device"], _subject(action)].append(action)
        failed = {key: some for key, some in history.items() if any(a["outcome"] not in enough for a in some)}
        if not failed:
            raise Conflict(f"No action failed in {ids.run_id(last.id)}, so there is nothing to retry.")
        reasons: dict[tuple[str, str], str] = {}
        retried: set[tuple[str, str]] = set()

        def keep(step: DeviceStep, device_id: str) -> bool:
            if isinstance(step, Read) or (device := self._parts.hub.registry.get(device_id)) is None:
                return False
            try:
                key = (device_id, capability_used(step, device.capabilities))
            except Refused:
                return False
            own = [action for action in failed.get(key, ()) if _made_by(step, action, device.capabilities)]
            if all(action["outcome"] in enough for action in own):
                return False
            if reason := _objection(own, failed[key], later_writes.get(key), enough):
                reasons[key] = reason
                return False
            retried.add(key)
            return True

        steps = narrowed(job.plan.steps, list(job.scope.capabilities), keep, deviceless=False)
        reasons = {
            key: "the device is gone, or can no longer do this" for key in failed if key not in retried
        } | reasons
        left_out = [f"{device}, {subject}: {why}" for (device, subject), why in reasons.items()]
        if not steps:
            raise Conflict(f"Nothing in {ids.run_id(last.id)} is safe to retry ({listed(left_out, 3)}).")
        return Plan(steps=steps), left_out
