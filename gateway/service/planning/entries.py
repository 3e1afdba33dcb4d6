"""The agenda's entries as callers see them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, Literal

from typing_extensions import TypedDict

from gateway.domain import ids, values
from gateway.domain.checks import targets
from gateway.domain.errors import Refused
from gateway.domain.plan import Adjust, Invoke, Plan, Remind, Set, Step, load_plan
from gateway.domain.programmes import programme_of
from gateway.domain.runs import Run
from gateway.domain.tasks import Task
from gateway.domain.time import Instant, iso
from gateway.domain.units import unit_of
from gateway.language.readback import describe_plan
from gateway.service.fields import Timestamp
from gateway.service.parts import Parts
from gateway.service.planning.effects import Effect, effects, steps_at
from gateway.sessions.job import Job, decode

MAX_LISTED = 100

Kind = Literal["run", "skip", "follow_up", "retry", "resume"]
KIND_LABELS = {"skip": "Skipped: ", "retry": "Retry: ", "resume": "Resumes: "}


class PlannedWrite(TypedDict):
    device: str
    property: str
    role: str | None
    value: Any  # the device's own; null for a relative write or a toggle
    unit: str | None
    by: float | None  # the size of a relative write
    for_seconds: int | None  # how long a temporary change lasts
    conditional: bool  # whether it happens depends on readings at the time


class PlannedCommand(TypedDict):
    device: str
    command: str
    parameters: dict[str, Any]
    conditional: bool


class _Content(TypedDict):
    summary: str
    devices: list[str]
    device_count: int
    writes: list[PlannedWrite]
    commands: list[PlannedCommand]
    truncated: bool  # only the first hundred devices are listed; ask for one device to see its part


class EntryView(_Content):
    at: Timestamp
    kind: Kind
    task_id: str
    task_name: str
    timezone: str
    run_id: str | None  # of a follow-up or a retry


class Entries:
    """For one page. With `only`, an entry tells of those devices, and is None if it does not concern them."""

    def __init__(self, parts: Parts, only: Collection[str] | None) -> None:
        self._devices = parts.world.devices
        self._only = only
        self._jobs: dict[int, Job] = {}
        self._contents: dict[tuple[int, int], _Content | None] = {}

    def of_occurrence(self, task: Task, at: Instant) -> EntryView | None:
        content = self._planned(task, at)
        if content and at == task.skip_at:
            return _entry(task, at, "skip", {**content, "writes": [], "commands": []})
        return content and _entry(task, at, "run", content)

    def of_resume(self, task: Task, at: Instant) -> EntryView | None:
        job = self._job(task)
        if programme_of(job.plan) and (content := self._planned(task, at)):
            return _entry(task, at, "resume", content)
        return _entry(task, at, "resume", self._content(task.summary, self._narrowed(job.scope.capabilities), ()))

    def of_run(self, task: Task, run: Run) -> EntryView | None:
        if run.is_follow_up:
            steps: tuple[Step, ...] = tuple(
                Set.model_construct(devices=(action["device"],), property=action["property"], value=action["value"])
                for action in run.actions
                if action["outcome"] is None and (self._only is None or action["device"] in self._only)
            )
            touched = list(targets(steps, ()))
            summary = f"End the temporary change: {task.summary}"
            content = self._content(summary, touched, effects(steps[: 4 * MAX_LISTED])) if touched else None
        else:
            plan = load_plan(run.plan or task.plan)
            content = self._of_steps(self._job(task), steps_at(plan, run.ranked_at or run.due_at, task.timezone))
        return content and _entry(task, run.due_at, "follow_up" if run.is_follow_up else "retry", content, run)

    def _job(self, task: Task) -> Job:
        if task.id not in self._jobs:
            self._jobs[task.id] = decode(task)
        return self._jobs[task.id]

    def _planned(self, task: Task, at: Instant) -> _Content | None:
        job = self._job(task)
        steps = steps_at(job.plan, at, task.timezone)
        # The job keeps its steps alive, so their identity tells a programme's slots apart.
        if (key := (task.id, id(steps))) not in self._contents:
            self._contents[key] = self._of_steps(job, steps)
        return self._contents[key]

    def _narrowed(self, devices: Iterable[str]) -> list[str]:
        return [device for device in devices if self._only is None or device in self._only]

    def _of_steps(self, job: Job, steps: tuple[Step, ...]) -> _Content | None:
        scope = list(job.scope.capabilities)
        touched = self._narrowed(targets(steps, scope) or scope)
        if not steps or (self._only is not None and not touched):
            return None
        summary = job.task.summary
        if programme_of(job.plan):
            summary = describe_plan(
                Plan(steps=steps), {key: self._devices[key] for key in scope if key in self._devices}
            )
        return self._content(summary, touched, effects(steps, conditional=bool(getattr(job.schedule, "until", None))))

    def _content(self, summary: str, touched: list[str], planned: Iterable[Effect]) -> _Content:
        listed = touched[:MAX_LISTED]
        content: _Content = {
            "summary": summary,
            "devices": listed,
            "device_count": len(touched),
            "writes": [],
            "commands": [],
            "truncated": len(touched) > MAX_LISTED,
        }
        for effect in planned:
            for device in filter(effect.reaches, listed):
                # What a device can no longer do will not be sent.
                with suppress(Refused, KeyError):
                    self._add(content, effect, device)
        return content

    def _add(self, content: _Content, effect: Effect, device: str) -> None:
        step, capabilities = effect.step, self._devices[device].capabilities
        if isinstance(step, Invoke | Remind):
            command, parameters = (
                (step.command, step.parameters) if isinstance(step, Invoke) else ("notify", {"text": step.text})
            )
            content["commands"].append(
                {"device": device, "command": command, "parameters": {**parameters}, "conditional": effect.conditional}
            )
            return
        if isinstance(step, Set):
            prop, value = values.resolve_write(capabilities, step.property, step.value, step.unit)
        else:
            prop, value = values.find_property(capabilities, step.property, writable=True), None
        content["writes"].append(
            {
                "device": device,
                "property": prop.name,
                "role": prop.role,
                "value": value,
                "unit": unit_of(prop),
                "by": values.adjustment(prop, step.by, step.unit) if isinstance(step, Adjust) else None,
                "for_seconds": effect.for_seconds,
                "conditional": effect.conditional,
            }
        )


def _entry(task: Task, at: Instant, kind: Kind, content: _Content, run: Run | None = None) -> EntryView:
    return {
        "at": iso(at, task.timezone),
        "kind": kind,
        "task_id": ids.task_id(task.id),
        "task_name": task.name,
        "timezone": task.timezone,
        "run_id": ids.run_id(run.id) if run else None,
        **content,
    }
