"""Finding and managing tasks. Each change reads, decides and writes in one transaction."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import structlog
from sqlalchemy import Connection

from gateway.devices.device import Device
from gateway.domain import ids
from gateway.domain import tasks as rules
from gateway.domain.errors import Conflict, NotFound, NotUnderstood, Refused, Unclear, listed, quoted
from gateway.domain.plan import dump_plan, load_plan
from gateway.domain.programmes import programme_of
from gateway.domain.runs import Run, RunStatus, Trigger
from gateway.domain.schedule import Once, Schedule, load_schedule
from gateway.domain.scope import load_scope
from gateway.domain.tasks import FINISHED, Changes, Task, TaskStatus, load_policies
from gateway.domain.time import Instant
from gateway.language.readback import describe_plan
from gateway.service import completion, drafting
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.creation import TaskListener
from gateway.service.fields import Page, page_of
from gateway.service.parts import Parts
from gateway.service.task_requests import NewTask, TaskChange, TaskQuery, stored_policies
from gateway.service.task_views import Activity, TaskView, task_view, with_activity
from gateway.sessions.job import sound_job
from gateway.store import ledger, runs, task_log, tasks

MAX_ACTIVE_RUNS_PER_TASK = 100

_VIEWS = {"active": (TaskStatus.SCHEDULED, TaskStatus.PAUSED), "completed": FINISHED, "all": None}

log = structlog.get_logger()

# Given the task and its unfinished runs, gives the changes or raises.
Decision = Callable[[Connection, Task, Sequence[Run]], Changes]


class Tasks:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents
        self._database = parts.database
        self.listeners: list[TaskListener] = []  # of changed tasks, and of deleted ones as they last were

    def tell(self, changed: Sequence[Task]) -> None:
        for listener in self.listeners:
            listener(changed)

    async def get(self, caller: Caller, task_id: str) -> TaskView:
        number = ids.task_number(task_id)
        (found,) = await self._database.read(lambda conn: with_activity(conn, [tasks.get(conn, number, caller.agent)]))
        return task_view(*found)

    async def list(self, caller: Caller, query: TaskQuery) -> Page[TaskView]:
        (after,) = query.position() or (0,)
        device = query.device and self._device_id(caller, query.device)
        statuses: Sequence[str] | None = _VIEWS[query.view]
        if query.status:
            statuses = [query.status] if statuses is None or query.status in statuses else []

        def read(connection: Connection) -> Sequence[tuple[Task, Activity]]:
            filters: dict[str, Any] = {"statuses": statuses, "agent": caller.agent, "device": device, "words": query.q}
            return with_activity(connection, tasks.page(connection, after=after, limit=query.limit + 1, **filters))

        return page_of(await self._database.read(read), query.limit, lambda row: row[0].id, lambda row: task_view(*row))

    def _device_id(self, caller: Caller, name: str) -> str:
        try:
            return self._agents.directory(caller.agent).find(name).id
        except NotFound as problem:
            # The id of a device that has been removed still finds its tasks.
            if ":" in name:
                return name
            raise Refused(str(problem)) from None

    async def pause(self, caller: Caller, task_id: str, until: Instant | None = None) -> TaskView:
        """This takes the place of any earlier pause, and takes the task out of a holiday."""
        return await self.change(
            caller, task_id, "paused", lambda _c, task, _a: rules.pause(task, until), dropping=True
        )

    async def skip_next(self, caller: Caller, task_id: str) -> TaskView:
        def decide(_connection: Connection, task: Task, _active: Sequence[Run]) -> Changes:
            rules.require_open(task, "skipped")
            if task.next_run_at is None:
                why = "is paused; resume it first" if task.status == TaskStatus.PAUSED else "has none; pause it instead"
                raise Conflict(f"The next run of {task_id} cannot be skipped, since the task {why}.")
            return {} if task.skip_at == task.next_run_at else {"skip_at": task.next_run_at}

        return await self.change(caller, task_id, "skip_asked", decide)

    async def unskip(self, caller: Caller, task_id: str) -> TaskView:
        def decide(_connection: Connection, task: Task, _active: Sequence[Run]) -> Changes:
            rules.require_open(task, "changed")
            if task.skip_at is None or task.skip_at <= (task.last_due_at or 0):
                raise Conflict(
                    f"No run of {task_id} is waiting to be skipped; to make up for one that was, run it now."
                )
            return {"skip_at": None}

        return await self.change(caller, task_id, "skip_undone", decide)

    async def cancel(self, caller: Caller, task_id: str) -> TaskView:
        return await self.change(caller, task_id, "cancelled", lambda _c, task, _a: rules.cancel(task), dropping=True)

    async def resume(self, caller: Caller, task_id: str) -> TaskView:
        def decide(_connection: Connection, task: Task, _active: Sequence[Run]) -> Changes:
            sound_job(task)
            return rules.resume(task, self._parts.clock.now())

        return await self.change(caller, task_id, "resumed", decide)

    async def change(
        self, caller: Caller, task_id: str, event: str, decide: Decision, *, dropping: bool = False
    ) -> TaskView:
        number, now = ids.task_number(task_id), self._parts.clock.now()

        def write(connection: Connection) -> tuple[Task, Activity, Changes, Sequence[Run]]:
            task, active = tasks.get(connection, number, caller.agent), runs.active_of(connection, number)
            changes = decide(connection, task, active)
            closed = ledger.drop_queued(connection, number, now, event, f"the task was {event}") if dropping else []
            if changes or closed:
                tasks.change(connection, task, changes)
                line = {"at": now, "level": "info", "event": f"task.{event}", "task_id": ids.task_id(number)}
                task_log.append(connection, number, line | {"changed": sorted(changes)})
            return *with_activity(connection, [tasks.get(connection, number)])[0], changes, closed

        task, activity, changes, closed = await self._database.write(write)
        if changes or closed:
            self._parts.scheduler.withdraw(number, [run.id for run in closed])
            self._parts.scheduler.recorder.tell([(RunStatus.QUEUED, run) for run in closed])
            log.info(f"task.{event}", at=now, task_id=ids.task_id(number), changed=sorted(changes))
            self.tell([task])
        return task_view(task, activity)

    async def edit(self, caller: Caller, task_id: str, request: TaskChange) -> TaskView:
        seen = await self._database.read(tasks.get, ids.task_number(task_id), caller.agent)
        rules.require_open(seen, "changed")
        sound_job(seen)
        now, directory = self._parts.clock.now(), self._agents.directory(None)
        schedule, zone = request.schedule, request.timezone
        devices = {key: device for key in load_scope(seen.scope).capabilities if (device := directory.get(key))}
        given = request.given_policies()
        if request.when:
            when = drafting.timing(
                request.when, now, zone or seen.timezone, self._agents.directory(caller.agent), devices.values()
            )
            given = drafting.merged_policies(given, when.policies)
            if when.local_time:
                raise Refused(drafting.ONE_ZONE)
            schedule, zone = when.schedule, when.timezone or zone
        wording: Changes = {}
        stated = None
        if request.instruction or request.given_plan():
            wording, stated = self._reworded(seen, request, devices)
        plan, given = load_plan(wording.get("plan", seen.plan)), drafting.merged_policies(given, stated)
        drafting.require_permitted(caller, plan)
        if wording and programme_of(plan) and schedule is None:
            kept = load_schedule(seen.schedule)
            schedule = (
                kept
                if programme_of(load_plan(seen.plan))
                else completion.completed(None, plan, self._parts.settings, now)
            )
        if schedule:
            schedule = completion.completed(schedule, plan, self._parts.settings, now)
            drafting.require_watchable(schedule, devices, load_scope(seen.scope))
        if wording or request.model is not None:
            drafting.require_model(plan, request.model, self._agents.directory(seen.agent))
        # Worked out here, since devices must not be read from the database thread.
        safe = drafting.with_safe_lateness({}, plan, devices) if wording or given else {}
        words = drafting.device_words(devices)

        def decide(connection: Connection, task: Task, active: Sequence[Run]) -> Changes:
            rules.require_open(task, "changed")
            changes = dict(wording)
            if request.name or (wording and task.name == drafting.default_name(task.instruction)):
                changes["name"] = request.name or drafting.default_name(wording["instruction"])
            policies = dict(load_policies(task.policies)) | given
            changes["policies"] = stored_policies(policies | safe if policies["max_late_seconds"] is None else policies)
            changes = {name: value for name, value in changes.items() if getattr(task, name) != value}
            if schedule or zone not in (None, task.timezone):
                changes |= _rescheduled(task, active, schedule, zone or task.timezone, now)
            tasks.index_words(connection, task._replace(**changes), words)
            return changes

        return await self.change(caller, task_id, "changed", decide)

    def _reworded(
        self, task: Task, change: TaskChange, devices: dict[str, Device]
    ) -> tuple[Changes, Mapping[str, Any] | None]:
        scope, way_out = load_scope(task.scope), "to retarget, cancel the task and create a new one"
        directory = self._agents.directory(task.agent)
        if gone := [key for key in scope.capabilities if directory.get(key) is None]:
            raise Conflict(f"The task can no longer use {listed(gone)}; {way_out}.")
        request = NewTask.model_construct(
            instruction=change.instruction, ask=change.ask, plan=change.plan, devices=tuple(devices)
        )
        try:
            meaning = drafting.interpret(request, directory, self._parts.clock.now(), task.timezone)
        except NotUnderstood as problem:
            raise drafting.with_way_out(problem, directory) from None
        if meaning.plan is None or (meaning.schedule and not programme_of(meaning.plan)):
            raise Unclear(
                f"{quoted(change.instruction)} has timing in it; "
                "change the schedule separately, and say only what to do."
            )
        if outside := meaning.devices.keys() - devices.keys():
            raise Refused(f"{listed(sorted(outside))} is outside the task's scope, which never grows; {way_out}.")
        drafting.require_within(meaning.plan, devices, scope, way_out)
        drafting.require_audience(meaning.plan, devices, task.conversation_id, directory)
        return {
            "instruction": meaning.instruction,
            "plan": dump_plan(meaning.plan),
            "summary": describe_plan(meaning.plan, devices),
        }, meaning.policies

    async def run_now(self, caller: Caller, task_id: str) -> tuple[Run, Task]:
        number, now = ids.task_number(task_id), self._parts.clock.now()

        def write(connection: Connection) -> tuple[Run, Task]:
            task = tasks.get(connection, number, caller.agent)
            rules.require_open(task, "run")
            if caller.task and task.status == TaskStatus.PAUSED:
                raise Conflict(f"Task {task_id} is paused, so its own token cannot run it; resume it first.")
            sound_job(task)
            if len(runs.active_of(connection, number)) >= MAX_ACTIVE_RUNS_PER_TASK:
                raise Conflict(
                    f"Task {task_id} already has {MAX_ACTIVE_RUNS_PER_TASK} unfinished runs; wait for those."
                )
            run = Run(0, number, RunStatus.QUEUED, Trigger.MANUAL, now, task.instruction, plan=task.plan)
            return ledger.add(connection, [run])[0], task

        run, task = await self._database.write(write)
        self._parts.scheduler.run_queued(run, task)
        return run, task

    async def delete(self, caller: Caller, task_id: str, *, drop_follow_ups: bool = False) -> None:
        """Its history and logs go with it."""
        number = ids.task_number(task_id)

        def write(connection: Connection) -> tuple[Task, Sequence[Run]]:
            task, active = tasks.get(connection, number, caller.agent), runs.active_of(connection, number)
            if not drop_follow_ups and any(run.trigger == Trigger.FOLLOW_UP for run in active):
                raise Conflict(
                    f"Task {task_id} has yet to undo a temporary change, and deleting it would leave that in force. "
                    "Cancel it and wait, or delete it with drop_follow_ups."
                )
            if any(run.status == RunStatus.RUNNING for run in active):
                raise Conflict(
                    f"Task {task_id} has a run under way; cancel the task, and delete it when the run has ended."
                )
            tasks.remove(connection, task)
            return task, active

        task, gone = await self._database.write(write)
        self._parts.scheduler.withdraw(number, [run.id for run in gone])
        log.info("task.deleted", task_id=ids.task_id(number))
        self.tell([task])


def _rescheduled(task: Task, active: Sequence[Run], schedule: Schedule | None, zone: str, now: Instant) -> Changes:
    if under_way := [run for run in active if run.trigger != Trigger.FOLLOW_UP]:
        raise Conflict(
            f"The schedule and zone of {ids.task_id(task.id)} cannot change while {ids.run_id(under_way[0].id)} "
            "is under way; try again when it has ended."
        )
    kept = load_schedule(task.schedule)
    if schedule is None and isinstance(kept, Once):
        return {"timezone": zone}
    changes = rules.arm(schedule or kept, zone, now, paused=task.status == TaskStatus.PAUSED)
    return changes if schedule else changes | {"runs_left": task.runs_left}
