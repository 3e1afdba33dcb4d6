"""The only way from a session to a device. Plans and models both come through here, so scope, units and ranges hold."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from device_adapters.capabilities import Property
from device_adapters.contract import Call, Write
from gateway.devices.action import Action
from gateway.devices.device import Device
from gateway.domain import values
from gateway.domain.checks import may_open
from gateway.domain.errors import Refused, Withdrawn
from gateway.domain.occurrences import LAST_INSTANT
from gateway.domain.plan import Adjust, Compare, Invoke, Remind, Set, Toggle
from gateway.domain.runs import ActionRecord, Outcome, Trigger
from gateway.domain.schedule import CronSchedule
from gateway.domain.tasks import GUARDED_MAX_LATE_SECONDS
from gateway.domain.time import iso
from gateway.sessions.session import Ending, Session
from gateway.sessions.world import Stale

ActionStep = Set | Adjust | Toggle | Invoke | Remind


def cause_of(problem: Refused) -> str:
    # A step that passed at creation and is refused now has lost something that it needed.
    return "stale_reading" if isinstance(problem, Stale) else "withdrawn"


class Tools:
    __slots__ = ("_session", "_world")

    def __init__(self, session: Session) -> None:
        self._session = session
        self._world = session.world

    def readable(self, device_id: str, name: str) -> tuple[Device, Property]:
        prop = values.find_property(self._session.permit(device_id).capabilities, name, writable=False)
        return self._session.permit(device_id, prop.name), prop

    def tested(self, device_id: str, test: Compare) -> tuple[Device, Property, Any]:
        """The device and property that a comparison reads, and the judge of the reading."""
        capabilities = self._session.permit(device_id).capabilities
        prop, judge = values.resolve_test(capabilities, test.property, test.operator, test.value, test.unit)
        return self._session.permit(device_id, prop.name), prop, judge

    def act(self, device_id: str, step: ActionStep, *, repeating: bool = False) -> Action:
        """Queue a command, or raise Refused. `repeating` marks a write that a recurring check makes again and again."""
        device, action = self.prepare(device_id, step)
        if repeating and action.absolute and (device.capabilities.battery or device.description.mesh):
            action.skip_if_unchanged = True
        self.submit(device, action)
        return action

    def is_held(self, device_id: str, step: ActionStep) -> bool:
        """Whether the task's hold leaves this setting as a person put it. If so, the run says so."""
        session = self._session
        device, action = self.prepare(device_id, step)
        if action.property is None or (changed_at := device.by_hand.get(action.property)) is None:
            return False
        hold, zone = session.job.policies.hold, session.job.task.timezone
        if session.run.trigger == Trigger.RETRY:
            # Whatever the policy, a retry does not undo what someone chose after the first attempt.
            until = LAST_INSTANT if changed_at >= session.rank[0] else 0
        elif isinstance(hold, int):
            until = changed_at + hold * 1000
        elif hold and hold != "next_change":
            until = CronSchedule(expression=f"{hold[3:]} {hold[:2]} * * *").first(changed_at, zone) or 0
        else:
            until = LAST_INSTANT
        if not changed_at <= self._world.clock.now() < until:
            return False
        session.note(f"{device.name}: {action.property} was changed by hand, and is left alone.")
        session.transcribe("step.held", device_id=device_id, property=action.property, changed_at=iso(changed_at, zone))
        return True

    def act_for_a_while(
        self, device_id: str, step: Set | Adjust, seconds: int, afterwards: Iterator[Set] | None
    ) -> None:
        """With no `afterwards`, the present value comes back. Nothing is sent unless its ending is known."""
        device, action = self.prepare(device_id, step)
        assert action.property is not None
        if afterwards is not None:
            writes = [self.prepare(device_id, later)[1].record() for later in afterwards]
        else:
            try:
                value = self._world.setting_to_restore(device, action.property)
            except Refused as problem:
                raise Stale(f"{problem}, so it could not be put back") from None
            writes = [ActionRecord(device=device_id, property=action.property, value=value, outcome=None)]
        for write in writes:
            if write["property"] == action.property:
                action.ends_with = Write(action.property, write["value"])
        session = self._session
        session.endings = session.endings or []
        assert isinstance(session.endings, list)
        session.endings += [Ending(action, seconds, write) for write in writes]
        self.submit(device, action)

    def refuse(self, device_id: str, step: ActionStep, problem: Refused) -> None:
        """Record a step that could not be carried out."""
        try:
            action = self.prepare(device_id, step)[1]
        except Refused:
            action = Action(self._session, device_id, _as_said(step))
        self._session.add(action)
        action.settle(Outcome.NOT_SENT, self._world.clock.now(), cause_of(problem), str(problem))

    def submit(self, device: Device, action: Action) -> None:
        if self._session.over:
            raise Withdrawn("the run has ended")
        self._session.add(action)
        if not self._session.early:
            self._world.submit(device, action, self._world.clock.now())

    def prepare(self, device_id: str, step: ActionStep) -> tuple[Device, Action]:
        """Check a step and make its action, which goes nowhere until it is submitted."""
        session = self._session
        device = session.permit(device_id)
        capabilities = device.capabilities
        if isinstance(step, Set):
            prop, value = values.resolve_write(capabilities, step.property, step.value, step.unit)
            action, name = Action(session, device_id, Write(prop.name, value)), prop.name
            action.absolute = True
        elif isinstance(step, Adjust | Toggle):
            prop = values.find_property(capabilities, step.property, writable=True)
            action, name = Action(session, device_id, Write(prop.name, None)), prop.name
            action.compute = (
                partial(values.adjusted, prop, by=step.by, unit=step.unit)
                if isinstance(step, Adjust)
                else partial(values.toggled, prop)
            )
        else:
            call = _as_said(step)
            assert isinstance(call, Call)
            name = call.command
            action = Action(session, device_id, Call(name, values.resolve_call(capabilities, name, call.parameters)))
        session.permit(device_id, name)
        action.checked_against = capabilities
        if capabilities.guarded and may_open(step, capabilities):
            limit = session.job.policies.max_late_seconds
            action.not_after = session.rank[0] + 1000 * int(1 + (GUARDED_MAX_LATE_SECONDS if limit is None else limit))
        return device, action


def _as_said(step: ActionStep) -> Write | Call:
    if isinstance(step, Remind):
        return Call("notify", {"text": step.text})
    if isinstance(step, Invoke):
        return Call(step.command, step.parameters)
    return Write(step.property, step.value if isinstance(step, Set) else None)
