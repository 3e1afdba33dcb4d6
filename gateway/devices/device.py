"""One device: what its adapter says, what the user calls it, and what it last reported."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from device_adapters.capabilities import Description
from gateway.domain.runs import Outcome
from gateway.domain.time import Instant

_MIN_HEARTBEAT_SECONDS = 5
_MIN_SILENCE_SECONDS = 90
_MISSED_HEARTBEATS = 3


class Label(BaseModel):
    """What the user says about a device. It is kept apart, so it can come first and outlive a re-pairing."""

    model_config = ConfigDict(frozen=True)

    name: str | None = None
    tags: tuple[str, ...] = ()
    timezone: str | None = None
    stale_after_seconds: float | None = None


NO_LABEL = Label()


@dataclass(slots=True)
class LastWrite:
    value: Any
    sent_at: Instant
    request_id: str | None
    outcome: Outcome | None = None
    previous: "LastWrite | None" = None  # it counts again if this one is refused


class Device:
    __slots__ = (
        "_beat_at",
        "_beat_gap",
        "adapter",
        "by_hand",
        "capabilities",
        "description",
        "echoed",
        "heard_at",
        "heartbeat_seconds",
        "id",
        "label",
        "last_writes",
        "lost_at",
        "name",
        "online",
        "reported_at",
        "state",
        "tags",
    )

    def __init__(self, adapter: str, description: Description, label: Label) -> None:
        self.id = description.id
        self.adapter = adapter
        self.describe(description, label)
        self.online = True
        self.state: dict[str, Any] = {}
        self.reported_at: dict[str, Instant] = {}  # a property that is missing here has no known age
        self.by_hand: dict[str, Instant] = {}  # settings that someone else changed since our last write, and when
        self.last_writes: dict[str, LastWrite] = {}  # ours, which may be newer than the state
        self.echoed: frozenset[str] = frozenset()  # values that may only be a bridge's echo
        self.lost_at: Instant = 0  # when it last went offline
        self.heard_at = float("-inf")  # on the elapsed clock
        self.heartbeat_seconds: float | None = None
        self._beat_at = float("-inf")
        self._beat_gap = 0.0

    def describe(self, description: Description, label: Label) -> None:
        self.description = description
        self.capabilities = description.capabilities
        self.label = label
        self.name = label.name or description.name
        self.tags = label.tags

    def report(self, values: dict[str, Any], now: Instant, *, fresh: bool, echo: bool) -> tuple[str, ...]:
        """Gives the names of the settings that changed."""
        changed: tuple[str, ...] = ()
        for name, value in values.items():
            if self.state.get(name, value) != value:
                self.reported_at.pop(name, None)
                if (prop := self.capabilities.properties.get(name)) and prop.writable:
                    changed += (name,)
            if fresh:
                self.reported_at[name] = now
        if echo:
            self.echoed = self.echoed.union(values)
        elif self.echoed and fresh:
            self.echoed = self.echoed.difference(values)
        self.state.update(values)
        return changed

    def age_seconds(self, name: str, now: Instant) -> float | None:
        """None if unknown, as for a reading that a wrong clock dated in the future."""
        at = self.reported_at.get(name)
        return None if at is None or at > now + 60_000 else max(0, now - at) / 1000

    def beat(self, elapsed: float) -> None:
        """Only a device that has shown a steady heartbeat is expected to keep one."""
        gap = elapsed - self._beat_at
        if gap >= _MIN_HEARTBEAT_SECONDS:
            if abs(gap - self._beat_gap) <= self._beat_gap / 10 < float("inf"):
                self.heartbeat_seconds = round(gap)
            self._beat_at, self._beat_gap = elapsed, gap

    def has_gone_silent(self, elapsed: float, listening_since: float) -> bool:
        if not (self.online and self.heartbeat_seconds):
            return False
        allowed = max(_MIN_SILENCE_SECONDS, _MISSED_HEARTBEATS * self.heartbeat_seconds)
        return elapsed - max(self.heard_at, listening_since) > allowed
