"""Gets actions to their devices: in order, paced, and only while the device can be reached and the run is on record."""

import asyncio
import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from device_adapters.contract import Adapter, CannotEncode, Envelope, Write
from gateway.devices.action import Action
from gateway.devices.device import Device, LastWrite
from gateway.devices.lane import Lane, superseded_by
from gateway.devices.mesh import Mesh
from gateway.devices.window import ReplyWindow
from gateway.domain.errors import Refused, Withdrawn
from gateway.domain.runs import GOOD, Outcome
from gateway.domain.time import Clock, Instant
from gateway.mqtt.link import Link
from gateway.settings import Settings

MAX_RESENDS = 2
RESEND_AFTER_SECONDS = 20
BATTERY_RESEND_AFTER_SECONDS = 90
# A device that returns just before the timeout still gets this long to answer.
MIN_ANSWER_SECONDS = 5


def _random_ids() -> Iterator[str]:
    while True:
        # One system call serves many.
        yield from os.urandom(12 * 256).hex(" ", 12).split()


class Delivery:
    def __init__(
        self,
        link: Link,
        adapters: Mapping[str, Adapter],
        clock: Clock,
        settings: Settings,
        save: Callable[[Device], None],
    ) -> None:
        self._save = save
        self._link = link
        self._adapters = adapters
        self._clock = clock
        self._settings = settings
        self.lanes: dict[str, Lane] = {}
        self.ready: deque[Lane] = deque()  # their next command waits only for room on the link
        self.connected_at: Instant = 0
        self.heard_since = math.inf  # a device last heard before this, on the elapsed clock, is not reachable
        self.on_sent: list[Callable[[int], None]] = []
        self._meshes: dict[str, Mesh] = {}
        self._window = ReplyWindow(clock, settings.max_awaiting_replies, self._no_quick_answer)
        self._pump_due = False
        self._request_ids = _random_ids()

    def lane(self, device: Device) -> Lane:
        if (lane := self.lanes.get(device.id)) is None:
            lane = self.lanes[device.id] = Lane(device)
        return lane

    def mesh(self, device: Device) -> Mesh | None:
        name = device.description.mesh
        if name is not None and name not in self._meshes:
            self._meshes[name] = Mesh(self._clock, self._settings.mesh_gap_seconds)
        return None if name is None else self._meshes[name]

    def reachable(self, device: Device) -> bool:
        return device.online and device.heard_at >= self.heard_since

    def stale_after(self, device: Device) -> float:
        return device.label.stale_after_seconds or self._settings.stale_after_seconds

    def present_value(self, device: Device, name: str) -> Any:
        return self.lane(device).present_value(name, self._clock.now(), self.stale_after(device), self.connected_at)

    def submit(self, device: Device, action: Action, now: Instant) -> None:
        lane = self.lane(device)
        if lane.parked:
            lane.remove(action)
        if later := lane.later_run(action, now):
            self.settle(action, Outcome.SUPERSEDED, detail=superseded_by(later))
            return
        for earlier in lane.add(action):
            self._supersede(lane, earlier, action)
        if len(lane.queue) == 1 or not self.reachable(device):
            self.advance(lane)

    def park(self, device: Device, action: Action) -> None:
        self.lane(device).parked += (action,)

    def advance(self, lane: Lane) -> None:
        """Move the lane's next action as far as it can go."""
        device = lane.device
        mesh = self.mesh(device) if device.description.mesh else None
        if not (lane.queue and device.online and device.heard_at >= self.heard_since):
            for action in lane.queue:
                self._wait_for_device(action)
            if mesh and mesh.holder is lane:
                mesh.release(used=False)
        elif lane.listed or lane.busy:
            return
        elif (action := lane.queue[0]).skip_if_unchanged and self._already_set(lane, action):
            self.settle(action, Outcome.UNCHANGED, detail="the device already reports this value")
        elif mesh and mesh.holder is not lane:
            lane.listed = True
            mesh.wait_for_turn(lane, partial(self._unlist, lane))
        elif action.cleared:
            lane.listed = True
            self.ready.append(lane)
            if not self._pump_due:
                self.pump_soon()
        else:
            action.owner.wants_to_send()

    def advance_all(self) -> None:
        for lane in [lane for lane in self.lanes.values() if lane.queue]:
            self.advance(lane)

    def link_down(self) -> None:
        """Nothing waits for room on a link that is gone, and a backlog would keep runs from being recorded."""
        while self.ready:
            self.ready.popleft().listed = False
        self.advance_all()
        for listener in self.on_sent:
            listener(0)

    def _already_set(self, lane: Lane, action: Action) -> bool:
        write = action.request
        return isinstance(write, Write) and not action.attempts and lane.already_set(write, self.connected_at)

    def _unlist(self, lane: Lane) -> None:
        lane.listed = False
        self.advance(lane)

    def pump_soon(self) -> None:
        if self.ready and not self._pump_due:
            self._pump_due = True
            asyncio.get_running_loop().call_soon(self._pump)

    def _pump(self) -> None:
        self._pump_due = False
        now, elapsed, count = self._clock.now(), self._clock.elapsed(), 0
        room = min(self._window.free, self._link.room)
        while self.ready and count < room:
            lane = self.ready.popleft()
            lane.listed = False
            # Anything may have happened to the lane while it stood in line.
            if lane.queue and lane.queue[0].cleared and not lane.busy and self.reachable(lane.device):
                self._send(lane, lane.queue[0], now, elapsed)
                count += 1
            if lane.queue or lane.device.description.mesh:
                self.advance(lane)
        if count == room > 0:
            self.pump_soon()
        for listener in self.on_sent:
            listener(count)

    def _send(self, lane: Lane, action: Action, now: Instant, elapsed: float) -> None:
        owner, device, request = action.owner, lane.device, action.request
        if action.attempts:
            assert action.deadline is not None
            too_late = action.not_after is not None and now > action.not_after
            if too_late or not action.may_resend or action.deadline - elapsed < 1:
                lane.remove(action)
                return
        elif action.not_after is not None and now > action.not_after:
            self.settle(action, Outcome.NOT_SENT, "too_late", "the lateness limit passed while it waited")
            return
        elif action.deadline is None:
            action.deadline = elapsed + owner.patience_seconds(now)
        else:
            action.deadline = max(action.deadline, elapsed + min(MIN_ANSWER_SECONDS, owner.patience_seconds(now)))
        seconds_left = action.deadline - elapsed
        request_id = action.request_id or next(self._request_ids)
        try:
            owner.recheck(action, device)
            if action.compute and isinstance(request, Write):
                request.value = action.compute(self.present_value(device, request.property))
            envelope = Envelope(request_id, owner.task_id, owner.run_id, now, now + round(seconds_left * 1000))
            encoded = self._adapters[device.adapter].encode(device.id, request, envelope)
            for message in encoded.messages:
                self._link.publish(message.topic, message.payload, expiry_seconds=int(seconds_left) or 1, ticket=action)
        except ConnectionError:
            # The link has just found that it is dead, and the action waits for the next one.
            return
        except (Refused, CannotEncode, ValueError) as problem:
            cause = "withdrawn" if isinstance(problem, Withdrawn) else None
            self.settle(action, Outcome.UNANSWERED if action.attempts else Outcome.NOT_SENT, cause, str(problem))
            return
        action.queued = False
        del lane.queue[0]
        action.cancel_timer()
        if not action.attempts:
            action.request_id, action.sent_at, action.may_resend = request_id, now, action.absolute
            self._first_sent(lane, action)
        action.attempts += 1
        encoded.messages = ()  # only the proof is worth the memory
        action.proof, action.sent_elapsed = encoded, elapsed
        if device.description.mesh and (mesh := self.mesh(device)) and mesh.holder is lane:
            mesh.release(used=True)
        if encoded.token is None and encoded.expects is None:
            self.settle(action, Outcome.SENT, detail="the protocol offers no proof")
        else:
            lane.busy = action
            self._window.take(action)

    def _first_sent(self, lane: Lane, action: Action) -> None:
        if lane.sent:
            lane.sent = [other for other in lane.sent if other.outcome is None or other.property != action.property]
            # Sent again after this one, an earlier step of the run, or the write that it ends, would be out of order.
            for other in lane.sent:
                ended = other.property == action.property and other.owner.rank <= action.owner.rank
                other.may_resend &= not ended and other.owner is not action.owner
            if len(lane.sent) > 8:
                lane.sent = [other for other in lane.sent if other.outcome is None or other.property]
        lane.sent.append(action)
        if isinstance(action.request, Write):
            lane.device.by_hand.pop(action.request.property, None)
            action.before = lane.device.state.get(action.request.property)
            if previous := lane.last_writes.get(action.request.property):
                previous.previous = None
            lane.last_writes[action.request.property] = LastWrite(
                action.request.value, action.sent_at, action.request_id, previous=previous
            )
            self._save(lane.device)

    def answered(self, lane: Lane, action: Action) -> None:
        """The device has reacted, so the next command may follow."""
        self._window.release(action)
        if lane.busy is action:
            lane.busy = None
            self.advance(lane)
        self.pump_soon()

    def _no_quick_answer(self, action: Action) -> None:
        lane = self.lanes[action.device]
        self._wait_for_device(action)
        self.answered(lane, action)

    def _wait_for_device(self, action: Action) -> None:
        if action.timer:
            return
        elapsed = self._clock.elapsed()
        if action.deadline is None:
            action.deadline = elapsed + action.owner.patience_seconds(self._clock.now())
        action.waiting = True
        action.owner.action_changed()
        battery = self.lanes[action.device].device.capabilities.battery
        resend_at = action.sent_elapsed + (BATTERY_RESEND_AFTER_SECONDS if battery else RESEND_AFTER_SECONDS)
        if action.may_resend and elapsed < resend_at < action.deadline:
            action.timer = self._clock.call_later(resend_at - elapsed, partial(self._resend_due, action))
        else:
            action.timer = self._clock.call_later(max(0, action.deadline - elapsed), partial(self._timed_out, action))

    def _resend_due(self, action: Action) -> None:
        assert action.deadline is not None
        seconds_left = max(0, action.deadline - self._clock.elapsed())
        action.timer = self._clock.call_later(seconds_left, partial(self._timed_out, action))
        self.resend(self.lanes[action.device], action)

    def resend(self, lane: Lane, action: Action) -> None:
        if action.may_resend and action.outcome is None and not action.queued and action.attempts <= MAX_RESENDS:
            self._window.release(action)
            lane.remove(action)
            action.queued = True
            lane.queue.insert(0, action)
            self.advance(lane)

    def resume(self, lane: Lane) -> None:
        """The device is back, and may have missed what was sent to it."""
        for action in lane.sent[::-1]:
            self.resend(lane, action)
        self.advance(lane)

    def _timed_out(self, action: Action) -> None:
        action.timer = None
        # An unsent action whose device is online waits only for load, pacing or the grace after a reconnection.
        if action.attempts or not (self.lanes[action.device].device.online and self._link.connected):
            self.give_up(action, "in time")

    def give_up(self, action: Action, when: str) -> None:
        if action.acknowledged:
            self.settle(action, Outcome.ACKNOWLEDGED, detail=action.detail)
        elif action.link_lost:
            self.settle(action, Outcome.UNKNOWN, detail="the link to the broker was lost before any proof came")
        elif action.attempts:
            self.settle(action, Outcome.UNANSWERED, detail=action.detail or f"the device gave no proof {when}")
        elif self._link.connected:
            self.settle(action, Outcome.NOT_SENT, "offline", f"the device was offline and did not return {when}")
        else:
            self.settle(action, Outcome.NOT_SENT, "no_broker", f"the broker was unreachable and did not return {when}")

    def settle(self, action: Action, outcome: Outcome, cause: str | None = None, detail: str | None = None) -> None:
        lane = self.lanes[action.device]
        needless = lane.note_outcome(action, outcome)
        self._window.release(action)
        lane.remove(action)
        if action.attempts and outcome is not Outcome.ACKNOWLEDGED:
            lane.sent.remove(action)
        if action.attempts and action.property:
            self._save(lane.device)
        if action.insistent and outcome not in GOOD and cause != "withdrawn":
            # It is still owed while its run waits for other devices, and only then is it tried again.
            lane.parked += (action,)
        action.settle(outcome, self._clock.now(), cause, detail)
        for follow_up in needless:
            self._supersede(lane, follow_up, action)
        if lane.queue or lane.device.description.mesh:
            # Through the loop, so that a long queue of writes that settle at once does not recurse.
            asyncio.get_running_loop().call_soon(self.advance, lane)
        if not self._pump_due:
            self.pump_soon()

    def _supersede(self, lane: Lane, earlier: Action, later: Action) -> None:
        detail = superseded_by(later.owner.rank)
        if earlier.outcome is None:
            self.settle(earlier, Outcome.SUPERSEDED, detail=detail)
        elif earlier.outcome not in GOOD:
            # A follow-up that failed needs no further attempt, and its record must say so in case of a restart.
            lane.remove(earlier)
            if not earlier.owner.over:
                earlier.outcome, earlier.cause, earlier.detail = Outcome.SUPERSEDED, None, detail
                earlier.owner.action_changed()

    def withdraw(self, action: Action) -> None:
        """Take back an action that was never sent, without an outcome."""
        action.cancel_timer()
        if lane := self.lanes.get(action.device):
            lane.remove(action)
            if action.property and lane.latest.get(action.property) == action.owner.rank:
                del lane.latest[action.property]
                if action.property in lane.achieved:
                    lane.latest[action.property] = lane.achieved[action.property]
            asyncio.get_running_loop().call_soon(self.advance, lane)
