"""Carries out a plan with no model: reads, decides, and queues the actions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from gateway.domain.checks import judged, uses
from gateway.domain.conditions import Verdict, decide
from gateway.domain.errors import Refused
from gateway.domain.occurrences import Recurring
from gateway.domain.plan import (
    Adjust,
    AskAgent,
    Compare,
    Devices,
    If,
    Not,
    Notify,
    Plan,
    Programme,
    Read,
    Remind,
    SaveResult,
    Set,
    Step,
    TakeBackup,
    Temporarily,
    Toggle,
    comparisons,
    walk,
)
from gateway.domain.programmes import steps_in_force
from gateway.domain.runs import SCHEDULED, Trigger
from gateway.domain.time import span_text
from gateway.domain.triggers import OnDevice
from gateway.domain.values import value_text
from gateway.sessions.gate import Gate
from gateway.sessions.job import devices_of_run, is_check
from gateway.sessions.session import Session
from gateway.sessions.tools import ActionStep, Tools, cause_of

_JUST_NOW_SECONDS = 120


def _among(named: Devices, devices: Collection[str]) -> Collection[str]:
    return devices if named is None else [device for device in named if device in devices]


class PlanRunner:
    __slots__ = ("_devices", "_gate", "_goes_on", "_plan", "_session", "_spoken", "_tools")

    def __init__(self, session: Session) -> None:
        self._session = session
        self._tools = Tools(session)
        self._spoken: tuple[Step, ...] = ()
        job, run = session.job, session.run
        self._devices = devices_of_run(job, run) if run.cause else job.scope.capabilities
        self._plan = job.plan
        self._goes_on = True
        if run.cause and "file" in run.cause:
            session.note(f"The file {run.cause['file']} was {run.cause['change']}.")
        if isinstance(job.schedule, Recurring) and job.schedule.until and run.trigger in (*SCHEDULED, Trigger.RETRY):
            self._plan = Plan(steps=(If(condition=Not(condition=job.schedule.until), then=job.plan.steps),))
            self._goes_on = False  # until some device shows otherwise
        agent = session.world.agents.get(session.job.task.agent)
        guarded = session.job.policies.managed or (agent and agent.needs_approval)
        self._gate = Gate(session) if guarded and not session.world.pretend else None

    def start(self) -> None:
        """Devices whose readings are fresh go ahead at once; each of the others is polled and follows alone."""
        session, scope = self._session, self._devices
        stale = self._refreshable() if session.world.hub.registry.pollable else None
        if not stale:
            self._run(scope)
            return
        branches = [step for step in walk(self._plan.steps) if isinstance(step, If)]
        shared = any(test.device in stale for step in branches for test in comparisons(step.condition))
        session.polling = len(stale)
        if not shared and (fresh := {device: None for device in scope if device not in stale}):
            self._run(fresh)
        for device_id, names in stale.items():
            session.world.refresh(session.world.devices[device_id], names, partial(self._refreshed, device_id, shared))

    def _refreshable(self) -> dict[str, set[str]]:
        session, stale = self._session, defaultdict(set)
        restored = [
            one for s in walk(self._plan.steps) if isinstance(s, Temporarily) and not s.afterwards for one in s.steps
        ]
        for use, devices in uses(self._plan, list(self._devices)):
            if not (isinstance(use, Compare | Read | Adjust | Toggle) or (isinstance(use, Set) and use in restored)):
                continue
            for device_id in devices:
                # A refusal is recorded when the step runs.
                with suppress(Refused):
                    device, prop = (
                        self._tools.tested(device_id, use)[:2]
                        if isinstance(use, Compare)
                        else self._tools.readable(device_id, use.property)
                    )
                    if session.world.can_refresh(device, prop.name):
                        stale[device_id].add(prop.name)
        return stale

    def _refreshed(self, device_id: str, shared: bool) -> None:
        session = self._session
        if session.over:
            return
        session.polling -= 1
        if not (shared and session.polling):
            self._run(self._devices if shared else _among((device_id,), self._devices))

    def _run(self, devices: Collection[str]) -> None:
        session = self._session
        # Held open, so that a step that settles at once does not end the run before the next is queued.
        session.working += 1
        self._steps(self._plan.steps, devices, checking=is_check(session.job))
        if not (self._goes_on or session.polling):
            session.notes = ("The task's end condition holds, so it is complete.",)
            session.ends_task = True
        session.working -= 1
        session.finish_if_done(session.world.clock.now())

    def _steps(self, steps: Sequence[Step], devices: Collection[str], *, checking: bool) -> None:
        for step in steps:
            if isinstance(step, Remind) and not (
                self._session.job.scope.capabilities if step.devices is None else step.devices
            ):
                self._say(step, f"Reminder: {step.text}")
            elif isinstance(step, ActionStep):
                repeating = checking and self._session.run.trigger in SCHEDULED
                for device in _among(step.devices, devices):
                    self._act(device, step, repeating)
            elif isinstance(step, If):
                self._branch(step, devices)
            elif isinstance(step, Read):
                for device in _among(step.devices, devices):
                    self._read(device, step)
            elif isinstance(step, Temporarily):
                self._temporarily(step, devices)
            elif isinstance(step, Notify):
                self._say(step, step.text)
            elif isinstance(step, AskAgent):
                self._ask(step)
            elif isinstance(step, Programme):
                session = self._session
                settings = steps_in_force(step, session.rank[0], session.job.task.timezone, session.run.missed)
                self._steps(settings, devices, checking=False)
            elif step not in self._spoken:
                self._spoken += (step,)
                self._write_file(step)

    def _write_file(self, step: SaveResult | TakeBackup) -> None:
        session = self._session
        if session.world.pretend:
            session.note(f"A run would write {step.path}.")
        else:
            session.spawn(session.world.file_writer(session, step))

    def _act(self, device: str, step: ActionStep, repeating: bool) -> None:
        tools = self._tools
        try:
            session = self._session
            if ((repeating and session.job.policies.hold) or session.run.trigger == Trigger.RETRY) and tools.is_held(
                device, step
            ):
                return
            if not (
                self._gate and self._gate.holds(device, step, partial(tools.act, device, step, repeating=repeating))
            ):
                tools.act(device, step, repeating=repeating)
        except Refused as problem:
            tools.refuse(device, step, problem)

    def _ask(self, step: AskAgent) -> None:
        """Once, however many devices lead to it."""
        session = self._session
        if step in self._spoken:
            return
        self._spoken += (step,)
        if session.world.pretend:
            session.note("The model decides afresh in each run, so its commands cannot be shown here.")
        else:
            self._gate = self._gate or Gate(session)
            session.spawn(session.world.model_runner.run(session, self._gate, step.prompt))

    def _say(self, step: Remind | Notify, text: str) -> None:
        """Once, however many devices lead to it."""
        if step not in self._spoken:
            self._spoken += (step,)
            text = f"{subject}: {text}" if (subject := self._subject()) else text
            self._session.note(text)
            self._session.transcribe(
                "step.message", text=text, channel=step.channel if isinstance(step, Notify) else None
            )

    def _subject(self) -> str | None:
        """The file, or the one of several devices, that set the run off. A fixed text cannot name it."""
        job, cause = self._session.job, self._session.run.cause or {}
        if isinstance(job.schedule, OnDevice) and len(job.schedule.watched(job.scope.capabilities)) > 1:
            device = self._session.world.devices.get(cause.get("device", ""))
            return device.name if device else None
        return cause.get("file")

    def _read(self, device_id: str, step: Read) -> None:
        session = self._session
        try:
            device, prop = self._tools.readable(device_id, step.property)
            value, age = session.world.reading(device, prop.name)
        except Refused as problem:
            session.note(f"{device_id}: {problem}")
            if all(isinstance(other, Read | SaveResult) for other in session.job.plan.steps):
                session.fail(cause_of(problem), f"{device_id}: {problem}")
            return
        ago = f" ({span_text(age)} ago)" if age > _JUST_NOW_SECONDS else ""
        session.note(f"{device.name}: {prop.name} is {value_text(prop, value)}{ago}")
        session.transcribe("step.read", device_id=device_id, property=prop.name, value=value, age_seconds=round(age))

    def _temporarily(self, step: Temporarily, devices: Collection[str]) -> None:
        for inner in step.steps:
            for device in _among(inner.devices, devices):
                afterwards = [later for later in step.afterwards if _among(later.devices, (device,))]
                ending = iter(afterwards) if step.afterwards else None
                go = partial(self._tools.act_for_a_while, device, inner, step.seconds, ending)
                try:
                    if not self._gate or not self._gate.holds(device, inner, go, afterwards):
                        go()
                except Refused as problem:
                    self._tools.refuse(device, inner, problem)

    def _branch(self, step: If, devices: Collection[str]) -> None:
        session = self._session
        shared: dict[Compare, Verdict] = {}
        verdicts: dict[bool, dict[str, None]] = {True: {}, False: {}}
        scope = session.job.scope.capabilities
        for device in devices if len(scope) == 1 else _among(tuple(judged(step, list(scope))), devices):
            verdict = decide(step.condition, partial(self._test, device, shared))
            self._goes_on |= verdict is not False
            if isinstance(verdict, Refused):
                self._fail_branches(step, device, verdict)
            else:
                verdicts[verdict][device] = None
        if verdicts[False] and not step.otherwise:
            count = len(verdicts[False])
            session.note(
                "The condition was not met" + ("." if count == len(scope) == 1 else f" for {count:,} device(s).")
            )
        for verdict, branch in ((True, step.then), (False, step.otherwise)):
            if verdicts[verdict]:
                self._steps(branch, verdicts[verdict], checking=isinstance(session.job.schedule, Recurring))

    def _fail_branches(self, step: If, device: str, problem: Refused) -> None:
        dependent = [
            inner
            for inner in walk(step.then + step.otherwise)
            if isinstance(inner, ActionStep) and _among(inner.devices, (device,))
        ]
        for inner in dependent:
            self._tools.refuse(device, inner, problem)
        if not dependent:
            self._session.fail(cause_of(problem), f"{device}: {problem}")

    def _test(self, device: str, shared: dict[Compare, Verdict], test: Compare) -> Verdict:
        if test.device is None:
            return self._compare(test, device)
        if test not in shared:
            verdict = self._compare(test, test.device)
            shared[test] = type(verdict)(f"on {test.device}, {verdict}") if isinstance(verdict, Refused) else verdict
        return shared[test]

    def _compare(self, test: Compare, device_id: str) -> Verdict:
        try:
            device, prop, judge = self._tools.tested(device_id, test)
            value, age = self._session.world.reading(device, prop.name)
            if test.average_over_seconds:
                value = self._session.world.average(device, prop.name, test.average_over_seconds)
            holds = bool(judge(value))
        except Refused as problem:
            return problem
        self._session.transcribe(
            "step.condition", device_id=device_id, property=prop.name, value=value, age_seconds=round(age), holds=holds
        )
        return holds
