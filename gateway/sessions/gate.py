"""Holds a run's commands until they are approved. What follows a held command to the same device waits behind it."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from device_adapters.capabilities import Capabilities
from device_adapters.contract import Call, Write
from gateway.domain.checks import may_open
from gateway.domain.errors import Refused, listed
from gateway.domain.plan import Plan
from gateway.domain.runs import Outcome
from gateway.language.readback import describe_plan
from gateway.sessions.approvals import Approval, Decision
from gateway.sessions.session import Session
from gateway.sessions.tools import ActionStep, Tools

# The cause and detail of what was not approved.
REFUSALS = {
    Decision.DENIED: ("denied", "approval was denied"),
    Decision.EXPIRED: ("not_approved", "nobody approved it before the run's timeout"),
}


class _Held(NamedTuple):
    step: ActionStep
    go: Callable[[], object]
    approval: Approval | None  # None if it only waits its turn


def names_for(request: Write | Call, capabilities: Capabilities) -> set[str]:
    """A property and the command that sets it do the same thing, so a name for either covers both."""
    commands = capabilities.commands
    if isinstance(request, Write):
        written = {request.property}
        names = {name for name, command in commands.items() if written & {*command.parameters, *command.sets}}
    else:
        written = {*request.parameters, request.command.removeprefix("set_")}
        written.update(commands[request.command].sets if request.command in commands else ())
        names = {request.command}
    for prop in (capabilities.properties[name] for name in written & capabilities.properties.keys()):
        names |= {prop.name, f"set_{prop.name}", prop.role or prop.name}
    return names


def _gather(steps: list[tuple[ActionStep, dict[str, None]]], step: ActionStep, device_id: str) -> None:
    """Devices share a step, as long as each device's own steps stay in their order."""
    for other, devices in reversed(steps):
        if device_id in devices:
            break
        if other is step or repr(other) == repr(step):
            devices[device_id] = None
            return
    steps.append((step, {device_id: None}))


class Gate:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tools = Tools(session)
        self._held: dict[str, deque[_Held]] = {}
        self._gathering: tuple[Approval, list[tuple[ActionStep, dict[str, None]]]] | None = None
        self._asked: list[Approval] = []
        self._deadline: float | None = None

    @property
    def holding(self) -> bool:
        return bool(self._held)

    def seconds_left(self) -> float:
        """Of the run's timeout, which begins when this is first asked."""
        session, now = self._session, self._session.world.clock.elapsed()
        if self._deadline is None:
            self._deadline = now + (session.job.policies.timeout_seconds or session.world.settings.timeout_seconds)
        return max(0, self._deadline - now)

    def guards(self, names: Iterable[str]) -> bool:
        job = self._session.job
        agent = self._session.world.agents.get(job.task.agent)
        return job.policies.managed or agent is None or not agent.needs_approval.isdisjoint(names)

    def holds(
        self,
        device_id: str,
        step: ActionStep,
        go: Callable[[], object],
        afterwards: Sequence[ActionStep] = (),
        *,
        by_model: bool = False,
    ) -> bool:
        """If the step must wait, keep `go` for when it may leave. Raises Refused if it could never leave."""
        device = self._session.permit(device_id)
        capabilities = device.capabilities
        actions = [self._tools.prepare(device_id, one)[1] for one in (step, *afterwards)]
        approval = None
        # A model reads text that anyone near a device can write, so it never opens a door alone.
        if (by_model and may_open(step, capabilities)) or self.guards(
            name for action in actions for name in names_for(action.request, capabilities)
        ):
            approval, steps = self._gathering = self._gathering or (self._open(), [])
            for one, action in zip((step, *afterwards), actions, strict=True):
                _gather(steps, one, device_id)
                approval.actions.append({name: value for name, value in action.record().items() if name != "outcome"})
        elif device_id not in self._held:
            return False
        self._held.setdefault(device_id, deque()).append(_Held(step, go, approval))
        return True

    async def approve_tool(self, name: str, arguments: str) -> Decision:
        approval = Approval(self._session, self._session.world.clock.now(), self.seconds_left())
        approval.summary = f"Call the tool {name} with {arguments}."
        approval.actions.append({"tool": name, "arguments": arguments})
        await self._ask(approval)
        return approval.decision

    def _show_wait(self) -> None:
        self._session.waiting_on = f"approval ({listed(a.id for a in self._asked)})" if self._asked else None
        self._session.action_changed()

    def _open(self) -> Approval:
        self._session.spawn(self._ask_for_gathered())
        return Approval(self._session, self._session.world.clock.now(), self.seconds_left())

    async def _ask_for_gathered(self) -> None:
        """Starts when the runner next pauses, so that one request covers a whole fleet."""
        assert self._gathering is not None
        (approval, steps), self._gathering = self._gathering, None
        plan = Plan(steps=tuple(step.model_copy(update={"devices": tuple(ids)}) for step, ids in steps))
        approval.summary = describe_plan(plan, self._session.world.devices)
        await self._ask(approval)
        for device_id, line in list(self._held.items()):
            while line and not (line[0].approval and line[0].approval.decision is Decision.PENDING):
                self._release(device_id, line.popleft())
            if not line:
                del self._held[device_id]

    async def _ask(self, approval: Approval) -> None:
        about: dict[str, Any] = {"approval_id": approval.id}
        self._asked.append(approval)
        self._session.transcribe("approval.requested", **about, summary=approval.summary)
        self._show_wait()
        try:
            await self._session.world.approvals.ask(approval)
        finally:
            self._asked.remove(approval)
        self._session.transcribe(f"approval.{approval.decision}", **about)
        self._show_wait()

    def _release(self, device_id: str, held: _Held) -> None:
        try:
            if held.approval is None or held.approval.decision is Decision.APPROVED:
                held.go()
            else:
                action = self._tools.prepare(device_id, held.step)[1]
                self._session.add(action)
                action.settle(Outcome.NOT_SENT, self._session.world.clock.now(), *REFUSALS[held.approval.decision])
        except Refused as problem:
            self._tools.refuse(device_id, held.step, problem)
