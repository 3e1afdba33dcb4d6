"""A task's scope never grows, so other devices mean a new task: previewed, atomic, and linked to the old one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any

import structlog
from pydantic import Field
from sqlalchemy import Connection
from typing_extensions import TypedDict

from gateway.devices.device import NO_LABEL, Device, Label
from gateway.domain import ids
from gateway.domain.checks import uses
from gateway.domain.errors import Conflict, NotFound, NotUnderstood, Refused, Unclear, listed, quoted
from gateway.domain.plan import asks_agent, named_devices
from gateway.domain.runs import RunStatus
from gateway.domain.schedule import Manual, dump_schedule, load_schedule
from gateway.domain.scope import dump_scope, load_scope
from gateway.domain.tasks import Task, require_open
from gateway.domain.triggers import OnDevice
from gateway.language.readback import describe_schedule
from gateway.service import drafting
from gateway.service.access import Caller
from gateway.service.completion import schedule_devices
from gateway.service.core import Core
from gateway.service.devices import DeviceChange
from gateway.service.drafting import Meaning
from gateway.service.fields import DeviceName, Name, Request, Sentence
from gateway.service.fleet.coverage import matching
from gateway.service.fleet.plans import for_whole_scope, same_but_for_devices, same_part, swapped
from gateway.service.fleet.succession import Handover, Succession, hand_over
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.service.task_requests import MAX_DEVICES_PER_TASK, NewTask
from gateway.sessions.job import Job, decode, sound_job
from gateway.store import lineage, tasks

log = structlog.get_logger()


class _Previewed(Request):
    dry_run: bool = Field(False, description="Show what would happen, and change nothing.")
    expect: Name | None = Field(None, description="The `digest` of a dry run; 409 if the result would now differ.")


class RecreateRequest(_Previewed):
    """With neither `devices` nor `tags`: the task's own devices, and those that its tags match now."""

    devices: tuple[DeviceName, ...] = Field((), max_length=MAX_DEVICES_PER_TASK)
    tags: tuple[Name, ...] = Field((), max_length=100)
    instruction: Sentence | None = None


class ReplaceRequest(_Previewed):
    successor: DeviceName


class RecreatedView(TypedDict):
    replaces: str
    id: str | None  # null in a dry run
    name: str
    summary: str
    schedule_summary: str
    added: list[str]
    removed: list[str]
    warnings: list[str]


class RecreationView(TypedDict):
    dry_run: bool
    digest: str
    tasks: list[RecreatedView]
    summary: str | None  # what becomes of the devices' labels
    warnings: list[str]


def _job(task: Task) -> Job:
    require_open(task, "recreated")
    return sound_job(task)


def _watching(job: Job, chosen: Sequence[str]) -> Job:
    """A trigger or end condition that named the task's only device moves with the task."""
    named, scope = set(schedule_devices(job.schedule)), job.scope.capabilities
    if len(scope) == 1 and named and named.isdisjoint(chosen):
        return job._replace(schedule=for_whole_scope(job.schedule))
    return job


class Recreation:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._parts = parts
        self._core = core
        self._registry = parts.hub.registry

    async def recreate(self, caller: Caller, task_id: str, request: RecreateRequest) -> RecreationView:
        job = _job(await self._parts.database.read(tasks.get, ids.task_number(task_id), caller.agent))
        task, scope, directory = job.task, job.scope, self._core.agents.directory(job.task.agent)
        if request.devices or request.tags:
            chosen = list(drafting.select(directory, request.devices, request.tags))
            job = job._replace(scope=scope._replace(tags=request.tags, zone=None))
        else:
            kept = [device for device in scope.capabilities if device in directory]
            chosen = kept + sorted(matching(directory, scope.tags, scope.zone).difference(kept))
            if scope.capabilities and not chosen:
                raise Conflict(f"None of the devices of {task_id} is left; give `devices` or `tags`.")
        meaning = self._meaning(job, request.instruction, chosen)
        drafting.require_permitted(caller, meaning.plan or job.plan)
        succession = self._succession(_watching(job, chosen), meaning)
        if all(getattr(succession.draft.task, part) == getattr(task, part) for part in ("plan", "scope")):
            raise Conflict(f"Task {task_id} would stay as it is: it already covers every matching device.")
        return await self._carry_out([succession], request, {}, None)

    def _meaning(self, job: Job, instruction: str | None, chosen: Sequence[str]) -> Meaning:
        """The sentence is understood afresh, since "all lights" must not reach a heater that was given the tag."""
        task, directory = job.task, self._core.agents.directory(job.task.agent)

        def interpret(**fields: Any) -> Meaning:
            fields = {"instruction": instruction or task.instruction, "devices": (*chosen,), **fields}
            asked = NewTask.model_construct(**fields)
            return drafting.interpret(asked, directory, self._parts.clock.now(), task.timezone)

        if instruction:
            if (meaning := interpret()).schedule:
                raise Unclear(f"{quoted(instruction)} has timing in it; the schedule stays, so say only what to do.")
            return meaning
        if task.instruction == task.summary:
            # A plan that came with no words is labelled by its own description, which names the old devices.
            return interpret(plan=job.plan, instruction=None)
        if not asks_agent(job.plan):
            with suppress(NotUnderstood):
                meaning = interpret()
                if meaning.plan and same_but_for_devices(meaning.plan, job.plan):
                    return meaning
        # The plan was given or compiled, and the instruction is only its label.
        return interpret(plan=job.plan)

    async def replace_device(self, name: str, request: ReplaceRequest) -> RecreationView:
        """The old device may be gone already, as after removal from its bridge."""
        old, new = self._old_id(name), self._registry.find(request.successor)
        if old == new.id:
            raise Refused(f"{quoted(name)} and {quoted(request.successor)} are one device; name its successor.")
        affected = await self._parts.database.read(lineage.open_tasks_of, [old])
        present, label = self._registry.get(old), self._registry.labels.get(old, NO_LABEL)
        if not (affected or present or old in self._registry.labels):
            self._registry.find(name)
        old_name = present.name if present else label.name
        inherited = Label(
            name=old_name or new.label.name,
            tags=tuple(dict.fromkeys(label.tags + new.tags)),
            timezone=label.timezone or new.label.timezone,
            stale_after_seconds=label.stale_after_seconds or new.label.stale_after_seconds,
        )
        heir = Device(new.adapter, new.description, inherited)
        heir.online, heir.state = new.online, new.state
        successions, problems = [], []
        async for task in in_slices(affected):
            try:
                successions.append(self._moved(_job(task), old, heir))
            except (Refused, Conflict) as problem:
                problems.append(f"{ids.task_id(task.id)}: {problem}")
        if problems:
            raise Refused(
                f"{len(problems):,} task(s) cannot move to {new.id}, so nothing was changed; "
                f"edit or cancel those first. {' '.join(problems[:5])}"
            )
        retired = f"{old_name} (replaced)" if old_name else None
        labels = {
            old: DeviceChange.model_construct(name=retired, tags=[]),
            new.id: DeviceChange.model_construct(**inherited.model_dump(mode="json")),
        }
        note = f"{new.id} takes the name {quoted(heir.name)}" + (
            f" and the tags {listed(heir.tags)}." if heir.tags else "."
        )
        view = await self._carry_out(successions, request, labels, note)
        if new.label.name not in (None, heir.name):
            view["warnings"].append(f"{new.id} loses its present name, {quoted(new.name)}.")
        return view

    def _old_id(self, name: str) -> str:
        try:
            return self._registry.find(name).id
        except NotFound:
            gone = [
                key for key, label in self._registry.labels.items() if (label.name or "").casefold() == name.casefold()
            ]
            return gone[0] if len(gone) == 1 else name

    def _moved(self, job: Job, old: str, heir: Device) -> Succession:
        task, directory = job.task, self._core.agents.directory(job.task.agent)
        if not directory.agent.may_use(heir):
            raise Refused(f"Its agent {quoted(task.agent)} may not use {heir.id}; allow that first.")
        if heir.id in named_devices(job.plan) and not same_part(job.plan, old, heir.id):
            raise Refused(f"It already gives {heir.id} a part of its own.")
        keys = [heir.id if key == old else key for key in job.scope.capabilities]
        devices = {key: device for key in keys if (device := heir if key == heir.id else directory.get(key))}
        plan = drafting.fit(swapped(job.plan, old, heir.id), devices)
        instruction = task.instruction.replace(old, heir.id) if old in task.instruction.split() else task.instruction
        job = job._replace(schedule=swapped(job.schedule, old, heir.id))
        return self._succession(job, Meaning(None, task.timezone, True, instruction, plan, devices))

    def _succession(self, job: Job, meaning: Meaning) -> Succession:
        task, directory = job.task, self._core.agents.directory(job.task.agent)
        name = None if task.name == drafting.default_name(task.instruction) else task.name
        asked = NewTask.model_construct(name=name, **job.policies.model_dump(exclude_defaults=True))
        meaning = replace(meaning, schedule=Manual(), timezone=task.timezone)
        draft = drafting.draft(asked, meaning, task.agent, directory, self._parts.clock.now(), task.conversation_id)
        assert meaning.plan is not None
        drafting.require_audience(meaning.plan, meaning.devices, task.conversation_id, directory)
        scope = load_scope(draft.task.scope)._replace(tags=job.scope.tags, zone=job.scope.zone)
        drafting.require_watchable(job.schedule, meaning.devices, scope)
        warnings = list(drafting.warnings(meaning))
        added = [device for key, device in meaning.devices.items() if key not in job.scope.capabilities]
        used = {key for _, touched in uses(meaning.plan, list(meaning.devices)) for key in touched}
        used.update(job.schedule.watched(meaning.devices) if isinstance(job.schedule, OnDevice) else ())
        used.update(schedule_devices(job.schedule))
        if not asks_agent(meaning.plan) and (idle := [d.name for d in meaning.devices.values() if d.id not in used]):
            warnings.append(f"The instruction does nothing on {listed(idle)}.")
        if guarded := [device.name for device in added if device.capabilities.guarded]:
            warnings.append(f"This adds a lock, door or gate: {listed(guarded)}.")
        if elsewhere := [device.name for device in added if device.label.timezone not in (None, task.timezone)]:
            warnings.append(f"The task keeps its zone, {task.timezone}, which is not that of {listed(elsewhere)}.")
        draft = draft._replace(task=draft.task._replace(scope=dump_scope(scope)))
        return Succession(task, draft, warnings, dump_schedule(job.schedule))

    async def _carry_out(
        self,
        successions: Sequence[Succession],
        request: _Previewed,
        labels: Mapping[str, DeviceChange],
        note: str | None,
    ) -> RecreationView:
        outline = [(old.id, old.version, draft.task.plan, draft.task.scope) for old, draft, *_ in successions]
        digest = sha256(repr((outline, note)).encode()).hexdigest()[:32]
        if request.expect not in (None, digest):
            raise Conflict("Tasks or devices have changed since the preview, so nothing was done; preview it again.")
        views = [_view(succession) async for succession in in_slices(successions)]
        if not request.dry_run:
            done: list[Handover] = []
            now = self._parts.clock.now()

            def write(connection: Connection) -> None:
                done[:] = hand_over(connection, successions, now)

            await self._core.devices.relabel(labels, write)
            self._announce(done)
            for view, handover in zip(views, done, strict=True):
                view["id"] = ids.task_id(handover.new.id)
        return {"dry_run": request.dry_run, "digest": digest, "tasks": views, "summary": note, "warnings": []}

    def _announce(self, done: Sequence[Handover]) -> None:
        scheduler = self._parts.scheduler
        for old, new, dropped in done:
            scheduler.withdraw(old.id, [run.id for run in dropped])
            scheduler.recorder.tell([(RunStatus.QUEUED, run) for run in dropped])
            log.info("task.recreated", task_id=ids.task_id(new.id), replaces=ids.task_id(old.id))
        scheduler.created([handover.new for handover in done])
        self._core.tasks.tell([task for old, new, _ in done for task in (old, new)])


def _view(succession: Succession) -> RecreatedView:
    old, new = decode(succession.old), succession.draft
    kept = set(new.devices)
    return {
        "replaces": ids.task_id(old.task.id),
        "id": None,
        "name": new.task.name,
        "summary": new.task.summary,
        "schedule_summary": describe_schedule(load_schedule(succession.schedule), old.task.timezone),
        "added": [device for device in new.devices if device not in old.scope.capabilities],
        "removed": [device for device in old.scope.capabilities if device not in kept],
        "warnings": succession.warnings,
    }
