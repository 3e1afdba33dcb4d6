"""One device's commands, in order, with absolute writes merged."""

from typing import Any

from device_adapters.contract import Write
from gateway.devices.action import Action, Rank
from gateway.devices.device import Device
from gateway.domain import ids
from gateway.domain.errors import Refused
from gateway.domain.runs import GOOD, Outcome
from gateway.domain.time import Instant

_SIDE_EFFECT_MS = 10_000  # a new preset, say, brings its own setpoint


class Lane:
    __slots__ = ("achieved", "busy", "device", "last_writes", "latest", "listed", "parked", "queue", "sent")

    def __init__(self, device: Device) -> None:
        self.device = device
        self.queue: list[Action] = []
        self.sent: list[Action] = []  # awaiting proof, or acknowledged and awaiting state
        self.parked: tuple[Action, ...] = ()  # follow-ups whose time has not come, or that await another attempt
        self.busy: Action | None = None  # the next command waits briefly for this one's answer
        self.listed = False  # in line for the link or the mesh
        self.latest: dict[str, Rank] = {}  # by property: the latest run that queued an absolute write
        self.achieved: dict[str, Rank] = {}  # and the latest whose write succeeded
        self.last_writes = device.last_writes

    def later_run(self, action: Action, now: Instant) -> Rank | None:
        """The rank of a run that makes this write pointless."""
        if not (action.absolute and action.property):
            return None
        rank = (self.achieved if action.insistent else self.latest).get(action.property)
        # A rank in the future dates from a clock that has since been set back.
        return rank if rank and action.owner.rank < rank and rank[0] <= now else None

    def forget_failed(self, name: str) -> None:
        """From now on, writes of this property that ended in failure supersede nothing."""
        if not any(action.property == name and action.outcome is None for action in (*self.queue, *self.sent)):
            self.latest.pop(name, None)
            if name in self.achieved:
                self.latest[name] = self.achieved[name]

    def add(self, action: Action) -> list[Action]:
        """Queue an action, and give the waiting writes that it replaces."""
        action.queued = True
        if action.insistent:
            # It finishes an earlier run, so it goes before the writes of later ones.
            position = sum(1 for other in self.queue if other.owner.rank <= action.owner.rank)
            self.queue.insert(position, action)
            # It insists in place of its task's earlier ones, which would pile up while a device fails.
            return [
                other
                for other in (*self.parked, *self.queue, *self.sent)
                if other.insistent and other.owner.task_id == action.owner.task_id and _overtakes(action, other)
            ]
        replaced = []
        if action.property and (self.queue or self.sent):
            for other in self.sent:
                if other.property == action.property:
                    other.may_resend = False
            if action.absolute:
                replaced = [other for other in self.queue if not other.insistent and _replaces(action, other)]
        if action.absolute and action.property:
            self.latest[action.property] = action.owner.rank
        self.queue.append(action)
        return replaced

    def remove(self, action: Action) -> None:
        if action.queued:
            action.queued = False
            self.queue.remove(action)
        if self.busy is action:
            self.busy = None
        if self.parked:
            self.parked = tuple(other for other in self.parked if other is not action)

    def note_outcome(self, action: Action, outcome: Outcome) -> list[Action]:
        """Remember what became of a write, and give the follow-ups that it makes needless."""
        if not isinstance(action.request, Write):
            return []
        name = action.request.property
        if action.attempts and (last := self.last_writes[name]).request_id == action.request_id:
            last.outcome = outcome
            if last.previous and outcome in (Outcome.REJECTED, Outcome.NOT_SENT):
                self.last_writes[name] = last.previous
            last.previous = None
        elif action.attempts and last.previous and last.previous.request_id == action.request_id:
            last.previous.outcome = outcome
        if outcome not in GOOD or outcome is Outcome.SUPERSEDED or not action.absolute:
            return []
        self.achieved[name] = action.owner.rank
        if not (self.parked or self.queue or len(self.sent) > 1):
            return []
        # Also one that left earlier and has no proof, or it would be tried again when a restart has forgotten this.
        earlier = self.sent[: self.sent.index(action)] if action.attempts else ()
        endings = [*self.parked, *(other for other in self.queue if not other.attempts), *earlier]
        return [other for other in endings if other.insistent and _overtakes(action, other)]

    def explains(self, name: str, now: Instant) -> bool:
        """Whether a change to this setting is our doing: the value that we wrote, or a side effect of a write."""
        last = self.last_writes.get(name)
        if last and (last.outcome is None or last.value == self.device.state[name]):
            return last.outcome is None or name not in self.device.by_hand
        return any(now - write.sent_at < _SIDE_EFFECT_MS for write in self.last_writes.values() if write is not last)

    def already_set(self, write: Write, connected_at: Instant) -> bool:
        """The device itself has reported this value since the last command and the last disconnection."""
        device, last = self.device, self.last_writes.get(write.property)
        since = max(connected_at, device.lost_at, last.sent_at if last else 0)
        return (
            device.reported_at.get(write.property, -1) >= since
            and write.property not in device.echoed
            and device.state[write.property] == write.value
        )

    def present_value(self, name: str, now: Instant, stale_after: float, connected_at: Instant) -> Any:
        """A setting as it is now. Settings are reported when they change, so an unbroken link keeps one current."""
        device, last = self.device, self.last_writes.get(name)
        known_at, value = device.reported_at.get(name), device.state.get(name)
        # A time in the future dates from a clock that has since been set back, so it is the older one.
        newer = last and (known_at is None or (last.sent_at <= now, last.sent_at) >= (known_at <= now, known_at))
        if last and newer and last.outcome not in (Outcome.REJECTED, Outcome.NOT_SENT):
            if last.outcome not in GOOD:
                raise Refused(f"the last write to {name} has no proof, so its present value is unknown")
            known_at, value = last.sent_at, last.value
        unbroken_since = max(connected_at, device.lost_at)
        if known_at is None or (known_at < unbroken_since and now - known_at > stale_after * 1000):
            raise Refused(f"there is no recent reading of {name} to start from")
        return value


def _replaces(later: Action, earlier: Action) -> bool:
    return not earlier.attempts and _overtakes(later, earlier)


def _overtakes(later: Action, earlier: Action) -> bool:
    return earlier.absolute and earlier.property == later.property and earlier.owner.rank < later.owner.rank


def superseded_by(rank: Rank) -> str:
    return f"a later run of {ids.task_id(rank[2])} sets the same property"
