"""What a task would do, with nothing stored and nothing sent."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import orjson
from typing_extensions import TypedDict

from device_adapters.contract import Write
from gateway.devices.device import Device
from gateway.domain.errors import NotUnderstood, Refused, Unclear, listed, quoted, suggestion
from gateway.domain.occurrences import LAST_INSTANT
from gateway.domain.schedule import Manual, dump_schedule
from gateway.domain.tasks import load_policies
from gateway.domain.time import Instant, iso, to_instant
from gateway.language.readback import describe_schedule
from gateway.language.sentences import understand_timing
from gateway.service import completion, drafting
from gateway.service.access import Caller, TokenKind
from gateway.service.agents import AgentDirectory, Agents
from gateway.service.compiling import Compiling
from gateway.service.creation import Adviser
from gateway.service.drafting import Meaning
from gateway.service.fields import Timestamp
from gateway.service.parts import Parts
from gateway.service.task_requests import NewTask, PreviewRequest
from gateway.service.task_views import PlanJson, ScheduleJson
from gateway.sessions.job import decode
from gateway.sessions.rehearsal import rehearse


class WriteView(TypedDict):
    device: str
    property: str
    value: Any


class CallView(TypedDict):
    device: str
    command: str
    parameters: dict[str, Any]


class LaterWriteView(WriteView):
    after_seconds: int


class PreviewView(TypedDict):
    schedule: ScheduleJson | None
    schedule_summary: str | None
    timezone: str
    next: list[Timestamp]
    instruction: str | None
    summary: str
    plan: PlanJson | None
    policies: dict[str, Any] | None  # as the task would have them
    devices: list[str]
    writes: list[WriteView]
    commands: list[CallView]
    follow_ups: list[LaterWriteView]
    notes: list[str]  # what the run would report
    warnings: list[str]
    question: str | None  # set when only the timing was understood, so that creating the task would be refused
    compiled_by: str | None  # the model that made the plan, when the grammar could not
    confirm: dict[str, Any] | None  # with `compiled_by`: the body for POST /tasks that saves exactly this


def _require_known(state: Iterable[str], devices: Iterable[Device]) -> None:
    """A misspelt name would be passed over, and the preview would seem to have used it."""
    properties = [prop for model in {device.capabilities for device in devices} for prop in model.properties.values()]
    known = sorted({str(name) for prop in properties for name in (prop.name, prop.role) if name})
    for name in (name for name in state if name not in known):
        choices = f"choose from {listed(known, 20)}" if known else "select a device first"
        raise Refused(f"`state` has {quoted(name)}, which no selected device has; {choices}.{suggestion(name, known)}")


class Previews:
    def __init__(self, parts: Parts, agents: Agents, compiling: Compiling) -> None:
        self._parts = parts
        self._agents = agents
        self._compiling = compiling
        self.advisers: list[Adviser] = []

    async def preview(self, caller: Caller, request: PreviewRequest) -> PreviewView:
        now = to_instant(request.now) if request.now else self._parts.clock.now()
        if not 0 <= now <= LAST_INSTANT:
            raise Refused(f"`now` is {request.now}; give a time between the years 1970 and 2200.")
        agent = self._agents.acting_for(caller, request.agent)
        directory = self._agents.directory(agent)
        # A model costs money, which a read-only token may not spend.
        may_compile = request.use_model and directory.agent.model is not None and caller.kind is not TokenKind.READ_ONLY
        try:
            meaning, question = self._meaning(request, directory, now, may_compile)
        except NotUnderstood:
            if not may_compile or not (request.text or request.instruction) or request.plan:
                raise
            if request.when:
                drafting.timing(request.when, now, self._parts.timezone, directory)  # in case that is at fault
            return await self._compiling.propose(
                request, agent, directory, now, partial(self._to_confirm, request, agent, now)
            )
        view = self._view(request, meaning, question, agent, now)
        if meaning.plan and meaning.schedule:
            draft = drafting.draft(request, meaning, agent, directory, now, None)
            for adviser in self.advisers:
                view["warnings"] += [note for _, note in await adviser([draft])]
        return view

    def _to_confirm(self, request: PreviewRequest, agent: str, now: Instant, proposed: NewTask) -> PreviewView:
        directory = self._agents.directory(agent)
        meaning = drafting.interpret(proposed, directory, now, self._parts.timezone)
        view = self._view(request, meaning, None, agent, now)
        confirm = proposed.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude={"when"})
        confirm |= {"plan": view["plan"], "timezone": meaning.timezone}
        if meaning.schedule:
            confirm["schedule"] = view["schedule"]
        if meaning.local_zone:
            confirm["local_zone"] = meaning.local_zone
        return {**view, "compiled_by": directory.model(request.model), "confirm": confirm}

    def _view(
        self, request: PreviewRequest, meaning: Meaning, question: str | None, agent: str, now: Instant
    ) -> PreviewView:
        schedule, zone = meaning.schedule, meaning.timezone
        if schedule is None and meaning.plan is None:
            raise Unclear("There is nothing to preview; give `text`, an `instruction` or a `schedule`.")
        if schedule:
            schedule.check(now, zone)
        upcoming = islice(schedule.upcoming(schedule.first(now, zone), zone), request.count) if schedule else ()
        schedule_summary = describe_schedule(schedule, zone, meaning.devices) if schedule else None
        view: PreviewView = {
            "schedule": orjson.loads(dump_schedule(schedule)) if schedule else None,
            "schedule_summary": schedule_summary,
            "timezone": zone,
            "next": [iso(instant, zone) for instant in upcoming],
            "instruction": meaning.instruction or None,
            "summary": schedule_summary or "",
            "plan": None,
            "policies": None,
            "devices": list(meaning.devices),
            "writes": [],
            "commands": [],
            "follow_ups": [],
            "notes": [],
            "warnings": list(drafting.warnings(meaning)),
            "question": question,
            "compiled_by": None,
            "confirm": None,
        }
        if meaning.plan:
            due = schedule.first(now, zone) if schedule else None
            self._rehearse(view, request, meaning, agent, due or now)
        return view

    def _meaning(
        self, request: PreviewRequest, directory: AgentDirectory, now: Instant, may_compile: bool
    ) -> tuple[Meaning, str | None]:
        """With no device chosen yet, the timing of a sentence is still worth showing."""
        zone = request.timezone or self._parts.timezone
        try:
            return drafting.interpret(request, directory, now, zone), None
        except drafting.DoesNotFit:
            raise
        except Refused as problem:
            if may_compile and isinstance(problem, NotUnderstood):
                raise
            if request.devices or request.tags or request.schedule or request.when or not request.text:
                raise
            schedule, named_zone = understand_timing(request.text, now, zone)
            if schedule is None:
                raise
            schedule = completion.completed(schedule, None, self._parts.settings, now)
            return Meaning(schedule, named_zone or zone, True, "", None, {}), str(problem)

    def _rehearse(self, view: PreviewView, request: PreviewRequest, meaning: Meaning, agent: str, due: Instant) -> None:
        now, directory = self._parts.clock.now(), self._agents.directory(agent)
        task = drafting.draft(request, replace(meaning, schedule=Manual()), agent, directory, now, None).task
        view["summary"], view["plan"] = task.summary, orjson.loads(task.plan)
        view["policies"] = load_policies(task.policies).model_dump()
        _require_known(request.state, meaning.devices.values())
        session = rehearse(decode(task), self._parts.world, request.state, due)
        for action in session.actions:
            call = action.request
            if action.outcome:
                view["warnings"].append(f"{action.device}: a run now would fail, since {action.detail}.")
            elif isinstance(call, Write):
                view["writes"].append({"device": action.device, "property": call.property, "value": call.value})
            else:
                view["commands"].append(
                    {"device": action.device, "command": call.command, "parameters": call.parameters}
                )
        view["follow_ups"] = [
            {
                "device": write["device"],
                "property": write["property"],
                "value": write["value"],
                "after_seconds": seconds,
            }
            for _, seconds, write in session.endings
        ]
        view["notes"] = list(session.notes)
        del view["warnings"][20:]
