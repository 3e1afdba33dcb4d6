"""Schedules that the clock does not drive: a task waits for something to happen."""

from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import Field

from gateway.domain.occurrences import Untimed
from gateway.domain.plan import Condition, Devices, comparisons


class OnDevice(Untimed):
    kind: str
    devices: Devices = Field(None, description="The devices that are watched, each alone; by default the whole scope.")
    acts_on: Literal["that_device", "all"] = Field(
        "that_device", description="Whether a run leaves out the watched devices that did not set it off."
    )
    cooldown_seconds: int = Field(60, ge=0, le=366 * 86_400, description="The least time between runs, per device.")

    def watched(self, scope: Collection[str]) -> Sequence[str]:
        return self.devices or list(scope)

    def left_out(self, scope: Collection[str], cause: str) -> Collection[str]:
        """The devices that a run which `cause` set off does not act on."""
        return () if self.acts_on == "all" else set(self.watched(scope)) - {cause}


class Lasting(OnDevice):
    """Fires when something becomes true, and not again until it has been false."""

    for_seconds: int = Field(0, ge=0, le=366 * 86_400, description="How long it must stay true first.")


class OnState(Lasting):
    kind: Literal["state"] = "state"
    condition: Condition

    def watched(self, scope: Collection[str]) -> Sequence[str]:
        """A condition that names all of its devices is one watch, whatever the scope."""
        named = [test.device for test in comparisons(self.condition)]
        return [named[0]] if named[0] and all(named) else super().watched(scope)


class OnPresence(Lasting):
    kind: Literal["presence"] = "presence"
    online: bool


class OnEvent(OnDevice):
    kind: Literal["event"] = "event"
    event: str = Field(min_length=1, max_length=200)


class OnFolder(Untimed):
    kind: Literal["folder"] = "folder"
    path: str = Field(min_length=1, max_length=1000, description="Under one of the configured roots.")
    pattern: str = Field("*", min_length=1, max_length=200)
    changes: tuple[Literal["created", "modified", "deleted"], ...] = Field(("created",), min_length=1, max_length=3)
    settle_seconds: int = Field(2, ge=1, le=3600, description="How long a file must have stopped changing.")
