"""Carries out a plan with no model: reads, decides, and queues the actions."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from gateway.domain.checks import judged, uses
from gateway.domain.errors import Refused
from gateway.domain.occurrences import Recurring
from gateway.domain.plan import (
    Adjust,
    AskAgent,
    Compare,
    Condition,
    Devices,
    If,
    Not,
    Notify,
    Read,
    Remind,
    Step,
    Temporarily,
    Toggle,
    comparisons,
    load_plan,
    walk,
)
from gateway.domain.runs import SCHEDULED
from gateway.domain.schedule import Interval
from gateway.domain.time import span_text
from gateway.domain.values import value_text
from gateway.sessions.gate import Gate
from gateway.sessions.session import Session
from gateway.sessions.tools import ActionStep, Tools, cause_of

_JUST_NOW_SECONDS = 120


@lru_cache(maxsize=4096)
def _needs_readings(stored_plan: str) -> bool:
    return any(
        isinstance(step, If | Read | Adjust | Toggle | Temporarily) for step in walk(load_plan(stored_plan).steps)
    )


def _among(named: Devices, devices: Collection[str]) -> Collection[str]:
    return devices if named is None else [device for device in named if device in devices]


class PlanRunner:
    __slots__ = ("_gate", "_session", "_spoken", "_tools")

    def __init__(self, session: Session) -> None:
        self._session = session
        self._tools = Tools(session)
        self._spoken: tuple[Step, ...] = ()
        agent = session.world.agents.get(session.job.task.agent)
        guarded = session.job.policies.managed or (agent and agent.needs_approval)
        self._gate = Gate(session) if guarded and not session.world.pretend else None

    def start(self) -> None:
        """Devices whose readings are fresh go ahead at once; each of the others is polled and follows alone."""
        session = self._session
        scope = session.job.scope.capabilities
        stale = self._refreshable() if _needs_readings(session.job.task.plan) else None
        if not stale:
            self._run(scope)
            return
        tests = [
            test
            for step in walk(session.job.plan.steps)
            if isinstance(step, If)
            for test in comparisons(step.condition)
        ]
        shared = any(test.device in stale for test in tests)
        session.polling = len(stale)
        if not shared and len(stale) < len(scope):
            self._run({device: None for device in scope if device not in stale})
        for device_id, names in stale.items():
            session.world.refresh(session.world.devices[device_id], names, partial(self._refreshed, device_id, shared))

    def _refreshable(self) -> dict[str, set[str]]:
        session, stale = self._session, defaultdict(set)
        for use, devices in uses(session.job.plan, list(session.job.scope.capabilities)):
            if isinstance(use, Remind) or not hasattr(use, "property"):
                continue
            restores = any(
                isinstance(s, Temporarily) and not s.afterwards and use in s.steps for s in walk(session.job.plan.steps)
            )
            for device_id in devices if restores or isinstance(use, Compare | Read | Adjust | Toggle) else ():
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
            self._run(session.job.scope.capabilities if shared else (device_id,))

    def _run(self, devices: Collection[str]) -> None:
        session = self._session
        # Held open, so that a step that settles at once does not end the run before the next is queued.
        session.working += 1
        self._steps(session.job.plan.steps, devices, checking=isinstance(session.job.schedule, Interval))
        session.working -= 1
        session.finish_if_done(session.world.clock.now())

    def _steps(self, steps: Sequence[Step], devices: Collection[str], *, checking: bool) -> None:
        for step in steps:
            if isinstance(step, Remind) and not (step.devices or (step.devices is None and devices)):
                self._say(step, f"Reminder: {step.text}")
            elif isinstance(step, ActionStep):
                repeating = checking and self._session.run.trigger in SCHEDULED
                for device in _among(step.devices, devices):
                    try:
                        if not self._gate or not self._gate.holds(
                            device, step, partial(self._tools.act, device, step, repeating=repeating)
                        ):
                            self._tools.act(device, step, repeating=repeating)
                    except Refused as problem:
                        self._tools.refuse(device, step, problem)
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
            self._session.note(text)
            self._session.transcribe("step.message", text=text)

    def _read(self, device_id: str, step: Read) -> None:
        session = self._session
        try:
            device, prop = self._tools.readable(device_id, step.property)
            value, age = session.world.reading(device, prop.name)
        except Refused as problem:
            session.note(f"{device_id}: {problem}")
            if all(isinstance(other, Read) for other in session.job.plan.steps):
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
        shared: dict[Compare, bool | Refused] = {}
        verdicts: dict[bool, dict[str, None]] = {True: {}, False: {}}
        scope = session.job.scope.capabilities
        for device in devices if len(scope) == 1 else _among(tuple(judged(step, list(scope))), devices):
            verdict = self._decide(step.condition, device, shared)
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

    def _decide(self, condition: Condition, device: str, shared: dict[Compare, bool | Refused]) -> bool | Refused:
        """A refusal stands for "unknown", which the other parts of a condition may make irrelevant."""
        if isinstance(condition, Compare):
            if condition.device is None:
                return self._compare(condition, device)
            if condition not in shared:
                verdict = self._compare(condition, condition.device)
                if isinstance(verdict, Refused):
                    verdict = type(verdict)(f"on {condition.device}, {verdict}")
                shared[condition] = verdict
            return shared[condition]
        if isinstance(condition, Not):
            inner = self._decide(condition.condition, device, shared)
            return inner if isinstance(inner, Refused) else not inner
        parts = [self._decide(part, device, shared) for part in condition.conditions]
        decisive = condition.test == "any"
        return decisive if decisive in parts else next((p for p in parts if isinstance(p, Refused)), not decisive)

    def _compare(self, test: Compare, device_id: str) -> bool | Refused:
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
