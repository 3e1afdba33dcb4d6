"""Applies a programme's slot to a device that comes back having missed it. The history says what it missed."""

import asyncio
from collections.abc import Sequence

from sqlalchemy import Connection

from device_adapters.events import Presence
from gateway.clock import wait
from gateway.devices.device import Device
from gateway.devices.hub import DeviceEvent
from gateway.domain.runs import ActionRecord, Outcome
from gateway.domain.time import Instant
from gateway.service.parts import Parts
from gateway.service.planning.settings_in_force import Setting, sync_run
from gateway.service.planning.sync import Sync
from gateway.store import lineage, planning

_RECHECK_SECONDS = 1


def _was_missed(action: ActionRecord) -> bool:
    """A device that refused, or a person who denied, is not asked again."""
    unreached = action.get("cause") in ("offline", "no_broker", "interrupted")
    return unreached or action["outcome"] in (Outcome.UNANSWERED, Outcome.UNKNOWN)


def _missed(connection: Connection, settings: Sequence[Setting]) -> tuple[list[Setting], set[str]]:
    """Those of one task's settings that never arrived, and the devices for which that is not yet on record.

    Each is dated by the run that failed to deliver it, such as the sync at the end of a holiday.
    """
    open_questions = {(setting.device, setting.property) for setting in settings}
    missed: dict[tuple[str, str], Instant] = {}
    undecided = set()
    for run in planning.runs_due_since(connection, settings[0].task, settings[0].since):
        failed = set()
        for action in reversed(run.actions):
            if (key := (action["device"], action.get("property", ""))) in open_questions:
                open_questions.remove(key)
                if action["outcome"] is None:
                    undecided.add(action["device"])
                elif _was_missed(action):
                    failed.add(key)
        if failed:
            failed -= lineage.later_writes(connection, run, {device for device, _ in failed}).keys()
            missed |= dict.fromkeys(failed, run.ranked_at or run.due_at)
    dated = [
        setting._replace(since=max(setting.since, missed[setting.device, setting.property]))
        for setting in settings
        if (setting.device, setting.property) in missed
    ]
    return dated, undecided


def _was_set_by_hand(setting: Setting, device: Device) -> bool:
    """Since the slot and before it left. What a device comes back with may only be its default."""
    return setting.since < device.by_hand.get(setting.property, 0) <= device.lost_at


class Returns:
    def __init__(self, parts: Parts, sync: Sync) -> None:
        self._parts = parts
        self._sync = sync
        self._returned: set[str] = set()
        self._wake = asyncio.Event()
        parts.hub.watchers.append(self._heard)

    def _heard(self, device: Device, event: DeviceEvent) -> None:
        if type(event) is Presence and event.online:
            self._returned.add(device.id)
            self._wake.set()

    async def run(self) -> None:
        while True:
            await wait(self._parts.clock, self._wake, _RECHECK_SECONDS if self._returned else None)
            known = self._parts.world.devices
            returned, self._returned = {key for key in self._returned if key in known and known[key].online}, set()
            try:
                returned = await self._catch_up(returned)
            finally:
                self._returned |= returned

    async def _catch_up(self, returned: set[str]) -> set[str]:
        """Gives the devices to look at again, since a run is still at work on them."""
        wanted, again = [], set()
        for task, settings in await self._sync.in_force(returned, programmes_only=True):
            missed, undecided = await self._parts.database.read(_missed, settings)
            again |= undecided
            by_device: dict[str, list[Setting]] = {}
            for setting in missed:
                known = self._parts.world.devices.get(setting.device)
                if known and not _was_set_by_hand(setting, known):
                    # Or a later write that the device missed too would leave it with neither.
                    self._parts.hub.delivery.lane(known).forget_failed(setting.property)
                    by_device.setdefault(setting.device, []).append(setting)
            for device, some in by_device.items():
                if run := sync_run(task, some, self._parts.clock.now(), {"device": device, "why": "returned"}):
                    # It ranks as the slot did, so a later write of any task wins, and a lateness limit holds.
                    wanted.append((run._replace(ranked_at=max(one.since for one in some)), task))
        await self._sync.start(wanted)
        return again
