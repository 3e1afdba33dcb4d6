"""The sessions in memory, and how an occurrence or a queued record becomes one."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from device_adapters.contract import Write
from gateway.devices.action import Action
from gateway.devices.device import LastWrite
from gateway.domain import ids
from gateway.domain.occurrences import Occurrence
from gateway.domain.runs import FOLLOW_UP_RETRY_MS, GOOD, Outcome, Run, RunStatus, Trigger
from gateway.domain.schedule import Once
from gateway.domain.scope import Agent
from gateway.domain.time import Instant
from gateway.scheduler.recorder import Recorder
from gateway.sessions.job import Job, is_foregone
from gateway.sessions.plan_runner import PlanRunner
from gateway.sessions.session import Session
from gateway.sessions.world import World

_NEVER_TOOK_EFFECT = (Outcome.NOT_SENT, Outcome.REJECTED, Outcome.SUPERSEDED, Outcome.UNCHANGED)
_REMOVED = "the device has been removed from the gateway"


class Ready(NamedTuple):
    """A session made ahead of its time. It holds only while the devices and the agent are as they were."""

    session: Session
    revision: int
    agent: Agent | None


def _seconds_left(session: Session, now: Instant) -> float:
    """Until a follow-up or a retry is due."""
    left = max(0, session.run.due_at - now)
    # If the run that it finishes now lies in the future, the clock went back and the time left is unknown.
    # The pause between attempts stays, or a device that refuses would be asked without rest.
    return 0 if session.rank[0] > now and left > FOLLOW_UP_RETRY_MS else left / 1000


class Roster:
    def __init__(self, world: World, recorder: Recorder) -> None:
        self._world = world
        self._delivery = world.hub.delivery
        self._recorder = recorder
        self.by_task: dict[int, list[Session]] = {}

    def __iter__(self) -> Iterator[Session]:
        return iter([session for sessions in self.by_task.values() for session in sessions])

    def has(self, run: Run) -> bool:
        return any(session.run.id == run.id for session in self.by_task.get(run.task_id, ()))

    def remove(self, session: Session) -> None:
        for action in session.actions if session.run.is_follow_up else ():
            if lane := self._delivery.lanes.get(action.device):
                lane.remove(action)
        sessions = self.by_task.get(session.run.task_id, [])
        if session in sessions:
            sessions.remove(session)
            if not sessions:
                del self.by_task[session.run.task_id]

    def abandon(self, session: Session) -> None:
        session.abandoned = True
        session.withdraw_actions()
        self.remove(session)

    def make_ready(self, job: Job, occurrence: Occurrence) -> Ready:
        """Do ahead of the due time what does not depend on it."""
        session, agent = self._session(job, occurrence, Trigger.SCHEDULE), self._world.agents.get(job.task.agent)
        if agent and not agent.needs_approval and job.scope.capabilities and is_foregone(job):
            session.early = True
            PlanRunner(session).start()
            if session.notes or any(action.outcome for action in session.actions) or not session.actions:
                session = self._session(job, occurrence, Trigger.SCHEDULE)
        return Ready(session, self._world.hub.registry.revision, agent)

    def _session(self, job: Job, occurrence: Occurrence, trigger: Trigger, missed: int = 0) -> Session:
        due = occurrence.due
        run = Run(0, job.task.id, RunStatus.QUEUED, trigger, due, job.task.instruction, missed, due)
        return Session(job, run, occurrence.following, self._world, self._recorder, occurrence.delayed_by)

    def admit(
        self, job: Job, occurrence: Occurrence, ready: Ready | None, now: Instant, late: bool, folded: Sequence[Run]
    ) -> Session | None:
        """Give an occurrence its session. It is not yet begun, so that earlier runs give way before any merging."""
        task, world = job.task, self._world
        earlier = self.by_task.get(task.id, ())
        if earlier and any(other.run.occurrence == occurrence.due or other.stored is None for other in earlier):
            return None  # read before its claim reached the disk; it is read again afterwards
        if late or folded or occurrence.missed:
            missed = occurrence.missed + sum(run.missed + 1 for run in folded)
            session = self._session(job, occurrence, Trigger.CATCH_UP, missed)
            session.folded = [run.id for run in folded]
        elif ready and ready.revision == world.hub.registry.revision and ready.agent is world.agents.get(task.agent):
            session = ready.session
        else:
            session = self._session(job, occurrence, Trigger.SCHEDULE)
        if occurrence.due == task.skip_at:
            session.skip("on_request", "someone asked to skip it", now)
        elif earlier and not isinstance(job.schedule, Once):
            # A list, since every one of them must give way.
            at_work = [other for other in list(earlier) if not other.run.is_follow_up and self._give_way(other)]
            if at_work and job.policies.overlap == "skip":
                session.skip("overlap", f"{at_work[0].run_id} was still at work", now)
        self.by_task.setdefault(task.id, []).append(session)
        return session

    def _give_way(self, session: Session) -> bool:
        """End the session's waits for offline devices, and say whether it is still at work."""
        if session.run.trigger == Trigger.RETRY and session.started_at is None and not session.over:
            session.skip("overtaken", "the task's next occurrence came first", self._world.clock.now())
            self._recorder.changed(session)
        at_work = session.working > session.stalled
        for action in session.actions if session.finished_at is None else ():
            if action.outcome is None and action.attempts:
                action.may_resend = False
            elif action.outcome is None and self._delivery.reachable(self._world.devices[action.device]):
                at_work = True
            elif action.outcome is None:
                self._delivery.give_up(action, "before the task's next occurrence")
        return at_work and session.finished_at is None

    def set_off(self, job: Job, trigger: Trigger, cause: dict[str, Any], due: Instant) -> Session:
        """Begin a run that is no occurrence of a schedule. Like any other, it sends nothing before it is on disk."""
        run = Run(0, job.task.id, RunStatus.QUEUED, trigger, due, job.task.instruction, cause=cause)
        session = Session(job, run, job.task.next_run_at, self._world, self._recorder)
        self.by_task.setdefault(run.task_id, []).append(session)
        self.begin(session, self._world.clock.now())
        return session

    def adopt(self, job: Job, run: Run) -> Session:
        """Make the session of a run that is on disk as queued."""
        following = None if run.is_follow_up else job.task.next_run_at
        session = Session(job, run, following, self._world, self._recorder)
        session.stored, session.run_id = RunStatus.QUEUED, ids.run_id(run.id)
        self.by_task.setdefault(run.task_id, []).append(session)
        return session

    def begin(self, session: Session, now: Instant) -> None:
        if session.stored is None:
            self._recorder.claim(session)
        try:
            if session.run.is_follow_up:
                self._park(session, now)
            elif session.run.trigger == Trigger.RETRY and session.run.due_at > now and not session.timer:
                session.timer = self._world.clock.call_later(_seconds_left(session, now), partial(self._retry, session))
            elif session.skipped or session.skip_if_late(now):
                self._recorder.changed(session)
            elif session.early:
                session.early = False
                for action in session.actions:
                    if device := self._world.devices.get(action.device):
                        self._delivery.submit(device, action, now)
                    else:
                        action.settle(Outcome.NOT_SENT, now, "withdrawn", _REMOVED)
            else:
                PlanRunner(session).start()
        except Exception as problem:
            session.crashed(problem)

    def _retry(self, session: Session) -> None:
        if not session.over:
            self.begin(session, self._world.clock.now())

    def _park(self, session: Session, now: Instant) -> None:
        """A follow-up waits beside its devices' queues, where a later write can make it needless."""
        if not session.run.actions:
            session.cut_off("damaged", "The stored follow-up is damaged; check the devices of this task by hand.", now)
        for record in session.run.actions:
            action = Action(session, record["device"], Write(record["property"], record["value"]))
            action.absolute = action.insistent = True
            session.add(action)
        for action, record in zip(session.actions, session.run.actions, strict=True):
            if record["outcome"]:
                action.settle(
                    record["outcome"], record.get("settled_at", now), record.get("cause"), record.get("detail")
                )
            if record["outcome"] in GOOD or record.get("cause") == "withdrawn":
                continue
            if device := self._world.devices.get(action.device):
                self._delivery.park(device, action)
            elif action.outcome is None:
                action.settle(Outcome.NOT_SENT, now, "withdrawn", _REMOVED)
        session.timer = self._world.clock.call_later(_seconds_left(session, now), partial(self._unpark, session))

    def _unpark(self, session: Session) -> None:
        for action in session.actions if not session.over else ():
            if action.outcome is None:
                self._delivery.submit(self._world.devices[action.device], action, self._world.clock.now())

    def note_writes(self, started: Sequence[Run]) -> None:
        """Devices reach the disk a moment after runs do, and a crash must not leave an older value as the present."""
        for run in started:
            for action in run.actions:
                device, outcome = self._world.devices.get(action["device"]), action["outcome"]
                if device and "property" in action and outcome not in _NEVER_TOOK_EFFECT:
                    name, sent_at = action["property"], action.get("sent_at", run.started_at or 0)
                    known = device.last_writes.get(name)
                    if sent_at >= max(device.reported_at.get(name, 0), known.sent_at if known else 0):
                        device.last_writes[name] = LastWrite(
                            action["value"], sent_at, None, Outcome(outcome or Outcome.UNKNOWN)
                        )

    def note_overtaking(self, started: Sequence[Run]) -> None:
        """Remember what later runs have set, so that a run which was queued through a stop does not undo it."""
        for run in started:
            rank = (run.ranked_at or run.due_at, 0, run.task_id)
            for action in run.actions:
                device = self._world.devices.get(action["device"])
                may_have_happened = action["outcome"] not in (Outcome.NOT_SENT, Outcome.REJECTED)
                if device and "property" in action and not action.get("relative") and may_have_happened:
                    lane, name = self._delivery.lane(device), action["property"]
                    achieved = action["outcome"] in GOOD and action["outcome"] != Outcome.SUPERSEDED
                    for ranks in (lane.latest, lane.achieved) if achieved else (lane.latest,):
                        ranks[name] = max(rank, ranks.get(name, rank))
