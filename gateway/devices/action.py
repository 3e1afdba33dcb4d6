"""One command to one device, from queue to outcome."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from device_adapters.capabilities import Capabilities
from device_adapters.contract import Call, Encoded, Write
from gateway.devices.device import Device
from gateway.domain.runs import ActionRecord, Outcome
from gateway.domain.time import Instant, Timer

# Which of two runs is later: due time, nominal wall time (as a delay, so at most 0), task number.
Rank = tuple[Instant, int, int]


class Owner(Protocol):
    """The run that an action belongs to."""

    task_id: str
    run_id: str
    rank: Rank
    require_confirmed: bool

    @property
    def over(self) -> bool: ...

    def patience_seconds(self, now: Instant) -> float:
        """How long an action that begins to wait now may wait."""

    def recheck(self, action: "Action", device: Device) -> None:
        """Raise Refused if what the action needs has been withdrawn while it waited."""

    def wants_to_send(self) -> None:
        """An action's turn has come, but the run is not yet on disk as running with that action."""

    def action_changed(self) -> None: ...

    def action_settled(self, action: "Action") -> None: ...


@dataclass(slots=True, eq=False)
class Action:
    owner: Owner
    device: str
    request: Write | Call
    property: str | None = None  # that the request writes
    compute: Callable[[Any], Any] | None = None  # of a relative write: the value, from the present one
    absolute: bool = False
    ends_with: Write | None = None  # of a temporary change: what its ending sets the same property to
    insistent: bool = False  # a follow-up: it gives way only to a later write that succeeded
    skip_if_unchanged: bool = False
    not_after: Instant | None = None  # for opening a lock, door or gate
    checked_against: Capabilities | None = None

    cleared: bool = False  # on disk as part of a running run
    queued: bool = False
    waiting: bool = False  # for its device, long enough to be worth showing
    deadline: float | None = None  # on the elapsed clock, from when it first waits for its device
    timer: Timer | None = None

    request_id: str | None = None
    attempts: int = 0
    may_resend: bool = False
    holds_slot: bool = False
    sent_at: Instant = 0
    sent_elapsed: float = 0.0
    before: Any = None  # the property's value when the write was first sent
    proof: Encoded | None = None
    acknowledged: bool = False
    link_lost: bool = False  # while it awaited proof

    outcome: Outcome | None = None
    cause: str | None = None
    detail: str | None = None
    settled_at: Instant = 0

    def __post_init__(self) -> None:
        if isinstance(self.request, Write):
            self.property = self.request.property

    def settle(self, outcome: Outcome, now: Instant, cause: str | None = None, detail: str | None = None) -> None:
        self.outcome, self.settled_at, self.cause, self.detail = outcome, now, cause, detail
        if self.timer:
            self.cancel_timer()
        self.owner.action_settled(self)

    def cancel_timer(self) -> None:
        if self.timer:
            self.timer.cancel()
            self.timer = None

    def record(self) -> ActionRecord:
        request = self.request
        record: ActionRecord
        if isinstance(request, Write):
            record = {
                "device": self.device,
                "property": request.property,
                "value": request.value,
                "outcome": self.outcome,
            }
            if self.compute:
                record["relative"] = True
        else:
            record = {
                "device": self.device,
                "command": request.command,
                "parameters": request.parameters,
                "outcome": self.outcome,
            }
        if self.request_id:
            record["request_id"] = self.request_id
            record["sent_at"] = self.sent_at
        if self.attempts > 1:
            record["attempts"] = self.attempts
        if self.outcome:
            record["settled_at"] = self.settled_at
        if self.cause:
            record["cause"] = self.cause
        if self.detail:
            record["detail"] = self.detail
        return record
