"""What a device's messages prove about the actions sent to it."""

from typing import Any

from device_adapters.contract import Encoded
from device_adapters.events import Answered, Reported
from gateway.devices.action import Action
from gateway.devices.delivery import Delivery
from gateway.devices.lane import Lane
from gateway.domain.errors import quoted
from gateway.domain.runs import Outcome
from gateway.domain.time import Clock
from gateway.domain.values import is_number

# How long after a command its state still raises `acknowledged` to `confirmed`.
CONFIRM_WITHIN_SECONDS = 30
BATTERY_CONFIRM_WITHIN_SECONDS = 900


class Evidence:
    def __init__(self, delivery: Delivery, clock: Clock) -> None:
        self._delivery = delivery
        self._clock = clock

    def answered(self, lane: Lane, answer: Answered) -> None:
        for action in lane.sent:
            if action.outcome is None and action.proof and action.proof.token == answer.token:
                if answer.ok:
                    self._acknowledge(lane, action, answer.detail or None)
                else:
                    self._delivery.settle(action, Outcome.REJECTED, detail=f"the device refused: {answer.detail}")
                return

    def reported(self, lane: Lane, report: Reported) -> None:
        """The report is fresh, so it was received after whatever is in `lane.sent` was sent."""
        for action in lane.sent[:]:
            encoded = action.proof
            if action.outcome not in (None, Outcome.ACKNOWLEDGED) or not (encoded and encoded.expects):
                continue
            if action.outcome and self._too_late(lane, action):
                lane.sent.remove(action)
            elif not _matches(encoded, report.values):
                self._note_other_value(action, report.values)
            elif report.echo:
                if not action.acknowledged:
                    self._acknowledge(lane, action, "the bridge echoed the value; the device may not have taken it")
            elif action.outcome is None:
                self._delivery.settle(action, Outcome.CONFIRMED)
            else:
                lane.sent.remove(action)
                action.outcome, action.detail = Outcome.CONFIRMED, None
                action.owner.action_changed()

    def refused_by_broker(self, action: Action, reason: str) -> None:
        if action.outcome is None and action.attempts == 1:
            self._delivery.settle(action, Outcome.NOT_SENT, "broker_refused", f"the broker refused it: {reason}")

    def link_lost(self, lane: Lane) -> None:
        for action in lane.sent:
            action.link_lost = True

    def _acknowledge(self, lane: Lane, action: Action, detail: str | None) -> None:
        action.acknowledged = True
        detail = detail or action.detail
        if action.owner.require_confirmed and action.proof and action.proof.expects:
            action.detail = detail
            self._delivery.answered(lane, action)
        else:
            self._delivery.settle(action, Outcome.ACKNOWLEDGED, detail=detail)

    def _too_late(self, lane: Lane, action: Action) -> bool:
        within = BATTERY_CONFIRM_WITHIN_SECONDS if lane.device.capabilities.battery else CONFIRM_WITHIN_SECONDS
        return self._clock.elapsed() - action.sent_elapsed > within

    def _note_other_value(self, action: Action, values: dict[str, Any]) -> None:
        if action.property not in values:
            return
        value = values[action.property]
        if action.before is not None and value != action.before:
            # Someone else has changed it, and a resend would undo their choice.
            action.may_resend = False
        if action.detail != (detail := f"the device then reported {action.property} as {quoted(value)}"):
            action.detail = detail
            action.owner.action_changed()


def _matches(encoded: Encoded, values: dict[str, Any]) -> bool:
    assert encoded.expects is not None
    for name, expected in encoded.expects.items():
        value = values.get(name)
        if value != expected and not (
            is_number(value) and is_number(expected) and abs(value - expected) <= encoded.tolerance
        ):
            return False
    return True
