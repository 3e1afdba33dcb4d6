"""A run that sends nothing, for previews."""

from collections.abc import Mapping
from typing import Any

from device_adapters.contract import Write
from gateway.devices.action import Action
from gateway.devices.device import Device
from gateway.domain.errors import Refused
from gateway.domain.runs import Outcome, Run, RunStatus, Trigger
from gateway.domain.time import Instant
from gateway.sessions.job import Job
from gateway.sessions.plan_runner import PlanRunner
from gateway.sessions.session import Session
from gateway.sessions.world import World


class _Pretence(World):
    """Real readings, except those that the user makes up and those that earlier steps would have set."""

    pretend = True

    def __init__(self, real: World, state: Mapping[str, Any]) -> None:
        super().__init__(real.hub, real.agents, real.clock, real.settings)
        self.readings = real.readings
        self._state = state
        self._written: dict[tuple[str, str], Any] = {}

    def _pretended(self, device: Device, name: str) -> Any:
        return self._state.get(name, self._state.get(device.capabilities.properties[name].role or name))

    def reading(self, device: Device, name: str) -> tuple[Any, float]:
        value = self._pretended(device, name)
        return super().reading(device, name) if value is None else (value, 0)

    def average(self, device: Device, name: str, seconds: int) -> float:
        value = self._pretended(device, name)
        return super().average(device, name, seconds) if value is None else value

    def setting_to_restore(self, device: Device, name: str) -> Any:
        value = self._written.get((device.id, name), self._pretended(device, name))
        return self.hub.delivery.present_value(device, name) if value is None else value

    def can_refresh(self, device: Device, name: str) -> bool:
        return False

    def submit(self, device: Device, action: Action, now: Instant) -> None:
        if isinstance(write := action.request, Write):
            try:
                if action.compute:
                    write.value = action.compute(self.setting_to_restore(device, write.property))
                self._written[device.id, write.property] = write.value
            except Refused as problem:
                action.settle(Outcome.NOT_SENT, now, detail=str(problem))


class _Unrecorded:
    def changed(self, session: Session) -> None:
        pass

    def wants_start(self, session: Session) -> None:
        pass


def rehearse(job: Job, world: World, state: Mapping[str, Any], due: Instant) -> Session:
    """The session's actions that have no outcome are those that a run would send."""
    run = Run(0, job.task.id, RunStatus.QUEUED, Trigger.MANUAL, due, job.task.instruction)
    session = Session(job, run, None, _Pretence(world, state), _Unrecorded())
    PlanRunner(session).start()
    return session
