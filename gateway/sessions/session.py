"""One run in memory: its actions, its transcript, and the record that they make."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any, NamedTuple, Protocol

import structlog

from device_adapters.contract import Write
from gateway.devices.action import Action, Rank
from gateway.devices.device import Device
from gateway.domain import ids, values
from gateway.domain.errors import Withdrawn, quoted
from gateway.domain.runs import ActionRecord, Outcome, Run, RunStatus, Verdict, dropped, follow_up, judge
from gateway.domain.tasks import TaskStatus
from gateway.domain.time import Instant, Timer, span_text
from gateway.sessions.job import Job
from gateway.sessions.retrying import next_attempt
from gateway.sessions.wording import result_text, waiting_text
from gateway.sessions.world import World

MAX_TRANSCRIPT_ENTRIES = 200
MAX_NOTES = 50
# The next occurrence cuts a wait short, but a command that has just left still gets this long for its answer.
MIN_PATIENCE_SECONDS = 10


class Recorder(Protocol):
    def changed(self, session: "Session") -> None: ...

    def wants_start(self, session: "Session") -> None: ...


class Ending(NamedTuple):
    """What to write some seconds after `cause` has taken effect."""

    cause: Action
    seconds: int
    write: ActionRecord


@dataclass(slots=True, eq=False)
class Session:
    """It sees its own task and its scope's devices, and nothing that could create or change a task."""

    job: Job
    run: Run  # as last recorded
    following: Instant | None  # the task's next occurrence
    world: World
    _recorder: Recorder
    delayed_by: InitVar[int] = 0
    task_id: str = field(init=False)
    rank: Rank = field(init=False)
    require_confirmed: bool = field(init=False)

    run_id: str = ""
    stored: str | None = None  # the status on disk
    early: bool = False  # its actions are made but not yet queued, since its time has not come
    dirty: int = 0  # how urgently the record on disk needs to catch up
    eager: bool = False  # an action or a model waits for the run to be on disk as running
    abandoned: bool = False  # taken out of memory before it started; what is on disk stands
    cleared: int = 0  # how many actions are on disk as part of a running run
    folded: Sequence[int] = ()

    actions: list[Action] = field(default_factory=list)
    endings: Sequence[Ending] = ()
    timer: Timer | None = None  # of a follow-up or a retry whose time has not come
    working: int = 0  # jobs other than actions that must end first, such as a model's turn
    stalled: int = 0  # of those jobs, the ones that only wait for a device
    polling: int = 0
    waiting_on: str | None = None  # what a job waits for, in words
    _unsettled: int = 0
    _closing: int = 0
    _jobs: Sequence[asyncio.Task[None]] = ()
    _waiters: Sequence[tuple[Callable[[], bool], asyncio.Future[None]]] = ()

    started_at: Instant | None = None
    finished_at: Instant | None = None
    ends_task: bool = False  # its end condition holds
    failure: Verdict | None = None  # one that no action explains
    skipped: tuple[str, str] | None = None  # the reason, and the same in words
    usage: dict[str, Any] | None = None  # of a model
    notes: Sequence[str] = ()
    transcript: Sequence[dict[str, Any]] = ()

    def __post_init__(self, delayed_by: int) -> None:
        run = self.run
        self.task_id = ids.task_id(run.task_id)
        self.rank = (run.ranked_at or run.due_at, -delayed_by, run.task_id)
        self.require_confirmed = self.job.policies.require_confirmed and not run.is_follow_up

    def add(self, action: Action) -> None:
        self.actions.append(action)
        self._unsettled += 1

    def note(self, text: str) -> None:
        """A line of the run's result."""
        if len(self.notes) <= MAX_NOTES:
            self.notes = [*self.notes, text if len(self.notes) < MAX_NOTES else "…"]

    def transcribe(self, event: str, **fields: Any) -> None:
        # Messages are delivered from here, so none is left out; a plan's size bounds them.
        if event == "step.message" or len(self.transcript) <= MAX_TRANSCRIPT_ENTRIES:
            if event != "step.message" and len(self.transcript) == MAX_TRANSCRIPT_ENTRIES:
                event, fields = "transcript.full", {}
            self.transcript = [*self.transcript, {"at": self.world.clock.now(), "event": event, **fields}]

    def fail(self, reason: str, error: str) -> None:
        self.failure = self.failure or Verdict(RunStatus.FAILED, reason, error)

    def skip_if_late(self, now: Instant) -> bool:
        limit, late = self.job.policies.max_late_seconds, (now - self.rank[0]) // 1000
        if limit is None or late <= limit or self.run.is_follow_up:
            return False
        self.skip("too_late", f"it was {span_text(late)} late and the task allows {span_text(limit)}", now)
        return True

    def skip(self, reason: str, why: str, now: Instant) -> None:
        self.withdraw_actions()
        self.skipped, self.finished_at = (reason, why), now

    def withdraw_actions(self) -> None:
        if self.timer:
            self.timer.cancel()
        self._cancel_jobs()
        for action in self.actions:
            if action.outcome is None:
                self.world.hub.delivery.withdraw(action)

    def cut_off(self, reason: str, error: str, now: Instant) -> None:
        """End the run at once, with each action as far as it got."""
        self.fail(reason, error)
        self._cancel_jobs()
        self.polling = 0
        delivery = self.world.hub.delivery
        for action in self.actions:
            if action.outcome is None and action.acknowledged:
                delivery.settle(action, Outcome.ACKNOWLEDGED, detail=action.detail)
            elif action.outcome is None and action.attempts:
                delivery.settle(action, Outcome.UNKNOWN, reason, "the run was cut off before any proof came")
            elif action.outcome is None:
                delivery.settle(action, Outcome.NOT_SENT, reason, "the run was cut off first")
        self.finish_if_done(now)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Do work that takes time. The run lasts until it ends, and cancels it if the run ends first."""
        job = asyncio.create_task(work)
        job.add_done_callback(self._job_ended)
        self._jobs = [*self._jobs, job]
        self.working += 1

    def _job_ended(self, job: asyncio.Task[None]) -> None:
        problem = None if job.cancelled() else job.exception()
        if job not in self._jobs:
            return
        self._jobs = [other for other in self._jobs if other is not job]
        self.working -= 1
        if problem:
            self.crashed(problem)
        else:
            self.finish_if_done(self.world.clock.now())

    def _cancel_jobs(self) -> None:
        jobs, self._jobs, self.working = self._jobs, (), 0
        for job in jobs:
            job.cancel()

    def crashed(self, problem: BaseException) -> None:
        structlog.get_logger().error("run.crashed", task_id=self.task_id, run_id=self.run_id, exc_info=problem)
        error = f"The gateway failed while running this task ({type(problem).__name__}); its log has the details."
        self.cut_off("internal_error", error, self.world.clock.now())

    async def started(self) -> None:
        """Ask for the run to start, and wait until it is on disk as running."""
        if self.stored != RunStatus.RUNNING:
            self.wants_to_send()
            await self._until(lambda: self.stored == RunStatus.RUNNING)

    async def settled(self, action: Action) -> None:
        self.stalled += 1
        try:
            await self._until(lambda: action.outcome is not None)
        finally:
            self.stalled -= 1

    async def rest_done(self) -> None:
        """For a job that comes last: wait until only such jobs are left."""
        self._closing += 1
        self.stalled += 1
        try:
            await self._until(lambda: not (self._unsettled or self.polling) and self.working <= self._closing)
        finally:
            self._closing -= 1
            self.stalled -= 1

    async def _until(self, condition: Callable[[], bool]) -> None:
        if not condition():
            met = asyncio.get_running_loop().create_future()
            self._waiters = [*self._waiters, (condition, met)]
            await met

    def _wake_waiters(self) -> None:
        for condition, met in self._waiters:
            if not met.done() and condition():
                met.set_result(None)
        self._waiters = [waiter for waiter in self._waiters if not waiter[1].done()]

    @property
    def over(self) -> bool:
        return self.abandoned or self.finished_at is not None

    def finish_if_done(self, now: Instant) -> None:
        if self._waiters:
            self._wake_waiters()
        if not (self._unsettled or self.working or self.polling or self.finished_at is not None):
            self.finished_at = now
        self._recorder.changed(self)

    def permit(self, device_id: str, capability: str | None = None) -> Device:
        """The one check of scope: captured at creation, and still allowed now."""
        granted = self.job.scope.capabilities.get(device_id)
        if granted is None:
            raise Withdrawn(f"device {quoted(device_id)} is outside this task's scope")
        if (device := self.world.devices.get(device_id)) is None:
            raise Withdrawn("the device has been removed from the gateway")
        agent = self.world.agents.get(self.job.task.agent)
        if agent is None or not agent.may_use(device):
            raise Withdrawn(f"agent {quoted(self.job.task.agent)} may no longer use this device")
        if capability is not None and capability not in granted:
            raise Withdrawn(f"{quoted(capability)} is outside the scope that this task captured at creation")
        if capability is not None and not agent.may_do(capability):
            raise Withdrawn(f"agent {quoted(self.job.task.agent)} may no longer use {quoted(capability)}")
        return device

    def recheck(self, action: Action, device: Device) -> None:
        request, capabilities = action.request, device.capabilities
        self.permit(device.id, request.property if isinstance(request, Write) else request.command)
        if capabilities is action.checked_against:
            return
        if not isinstance(request, Write):
            values.resolve_call(capabilities, request.command, request.parameters)
        elif (prop := capabilities.properties.get(request.property)) is None or not prop.writable:
            raise Withdrawn(f"the device no longer has {quoted(request.property)} to set")
        elif action.checked_against and prop != action.checked_against.properties[request.property]:
            raise Withdrawn(f"the device's description of {quoted(request.property)} changed while the run waited")

    def patience_seconds(self, now: Instant) -> float:
        timeout = self.job.policies.timeout_seconds or self.world.settings.timeout_seconds
        if self.following is None:
            return timeout
        return min(timeout, max((self.following - now) / 1000, MIN_PATIENCE_SECONDS))

    def wants_to_send(self) -> None:
        if not self.eager:
            self.eager = True
            self._recorder.wants_start(self)

    def action_changed(self) -> None:
        self._recorder.changed(self)

    def action_settled(self, action: Action) -> None:
        self._unsettled -= 1
        self.finish_if_done(action.settled_at)

    def snapshot(self, now: Instant) -> Run:
        """The record as it should now be on disk. Taking it starts a run that is ready to start."""
        if self.eager and self.started_at is None and self.finished_at is None and not self.skip_if_late(now):
            self.started_at = now
        self.dirty, self.eager = 0, False
        records = [action.record() for action in self.actions]
        started_at, finished_at, plan = self.started_at, self.finished_at, None
        reason = error = result = waiting_for = None
        if finished_at is not None:
            policies = self.job.policies
            if policies.require_confirmed and not self.require_confirmed:
                policies = policies.model_copy(update={"require_confirmed": False})
            status, reason, error = self.failure or judge(records, policies, len(self.job.scope.capabilities))
            if status is RunStatus.SUCCEEDED or self.failure:
                started_at = finished_at if started_at is None else started_at
            finished_at = max(finished_at, started_at or finished_at)
            result = result_text(self.notes, records, self.world.devices)
        else:
            status = RunStatus.QUEUED if started_at is None else RunStatus.RUNNING
            plan = self.run.plan or self.job.task.plan if started_at is None else None
            if self.waiting_on:
                waiting_for = self.waiting_on
            elif started_at is None or self.cleared or len(records) > 1:
                waiting_for = waiting_text(self.actions, self.polling, self.world.hub)
            if started_at is None and not waiting_for:
                waiting_for = "its turn" if self.run.due_at <= now else "its time"
        number, task, _, trigger, due_at, instruction, missed, occurrence, ranked_at = self.run[:9]
        run = Run(
            number, task, status, trigger, due_at, instruction, missed, occurrence, ranked_at, plan,
            started_at, finished_at, reason, result, error, waiting_for, self.run.cause,
            self.usage and dict(self.usage), records, self.transcript,
        )  # fmt: skip
        if self.skipped and finished_at is not None:
            return dropped(run._replace(started_at=None, error=None), finished_at, *self.skipped)
        return run

    def unsnapshot(self) -> None:
        """The last snapshot did not reach the disk."""
        self.eager |= self.started_at is not None and self.finished_at is None
        self.started_at = self.run.started_at

    def clear(self, count: int) -> None:
        """The run is on disk as running with its first `count` actions, so those may leave."""
        delivery = self.world.hub.delivery
        for action in self.actions[self.cleared : count]:
            action.cleared = True
            if action.queued:
                delivery.advance(delivery.lanes[action.device])
        self.cleared = count
        if self._waiters:
            self._wake_waiters()

    def task_status(self, run: Run) -> TaskStatus | None:
        """What this snapshot makes of the task, if anything."""
        if run.finished_at is None or self.run.finished_at is not None:
            return None
        if run.status == RunStatus.FAILED and run.reason != "interrupted" and self.job.policies.on_failure == "pause":
            return TaskStatus.PAUSED
        return TaskStatus.COMPLETED if self.ends_task else None

    def follow_ups(self, run: Run, now: Instant) -> Sequence[Run]:
        """Runs to store with this snapshot: the endings of what it lets leave, or the attempt after its failure."""
        if run.status == RunStatus.FAILED and self.run.finished_at is None and self.job.policies.on_failure == "retry":
            attempt = next_attempt(self.job, run, self.following, self.world.hub)
            return [attempt] if attempt else ()
        if not self.endings or run.status != RunStatus.RUNNING:
            return ()
        by_delay: dict[int, dict[tuple[str, str], ActionRecord]] = {}
        for cause, seconds, write in self.endings:
            if cause.outcome is None and not cause.cleared:
                by_delay.setdefault(seconds, {})[write["device"], write["property"]] = write
        return [follow_up(run, now + seconds * 1000, list(writes.values())) for seconds, writes in by_delay.items()]
