"""A task's own plan, cut down to the actions that failed and can do no harm if they are tried again.

So conditions are judged afresh, and temporary changes still end.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from device_adapters.capabilities import Capabilities
from gateway.devices.hub import Hub
from gateway.domain import ids, values
from gateway.domain.checks import capability_used
from gateway.domain.errors import Conflict, Refused, listed
from gateway.domain.narrowing import narrowed
from gateway.domain.plan import Adjust, DeviceStep, Invoke, Plan, Read, Remind, Set, Toggle, asks_agent
from gateway.domain.runs import GOOD, PROVED, ActionRecord, Outcome, Run
from gateway.sessions.job import Job

_DID_NOT_HAPPEN = (Outcome.NOT_SENT, Outcome.REJECTED)


def _subject(action: ActionRecord) -> str:
    return action.get("property") or action.get("command", "")


def _made_by(step: DeviceStep, action: ActionRecord, capabilities: Capabilities) -> bool:
    """Given that both concern the same property or command."""
    if isinstance(step, Set):
        value = values.resolve_write(capabilities, step.property, step.value, step.unit)[1]
        return not action.get("relative") and action.get("value") == value
    if isinstance(step, Invoke):
        return action.get("parameters") == values.resolve_call(capabilities, step.command, step.parameters)
    if isinstance(step, Remind):
        return action.get("parameters") == {"text": step.text}
    return isinstance(step, Adjust | Toggle) and action.get("relative", False)


def _objection(
    own: Sequence[ActionRecord], related: Sequence[ActionRecord], later_task: int | None, enough: frozenset[Outcome]
) -> str | None:
    """`own` are one step's actions on a device, and `related` all of the run's on that property or command."""
    absolute = "property" in own[0] and not own[0].get("relative")
    if not absolute and any(action["outcome"] not in _DID_NOT_HAPPEN for action in own):
        return "it may have happened, and is not safe to repeat"
    later = related[related.index(own[-1]) + 1 :] if "property" in own[0] else ()
    if any(a["outcome"] in enough or (a.get("relative") and a["outcome"] not in _DID_NOT_HAPPEN) for a in later):
        return "a later step of the run has changed it since"
    return None if later_task is None else f"a later run of {ids.task_id(later_task)} has set it since"


def retry_plan(job: Job, last: Run, hub: Hub, later_writes: Mapping[tuple[str, str], int]) -> tuple[Plan, list[str]]:
    """Also gives the failures that are left out, each with its reason. Raises Conflict if nothing is left."""
    if asks_agent(job.plan):
        raise Conflict("A model decides this task's actions afresh in each run, so none is repeated; run it whole.")
    enough = PROVED if job.policies.require_confirmed else GOOD
    history: dict[tuple[str, str], list[ActionRecord]] = defaultdict(list)
    for action in last.actions:
        history[action["device"], _subject(action)].append(action)
    failed = {key: some for key, some in history.items() if any(a["outcome"] not in enough for a in some)}
    if not failed:
        raise Conflict(f"No action failed in {ids.run_id(last.id)}, so there is nothing to retry.")
    reasons: dict[tuple[str, str], str] = {}
    retried: set[tuple[str, str]] = set()

    def keep(step: DeviceStep, device_id: str) -> bool:
        if isinstance(step, Read) or (device := hub.registry.get(device_id)) is None:
            return False
        try:
            key = (device_id, capability_used(step, device.capabilities))
        except Refused:
            return False
        own = [action for action in failed.get(key, ()) if _made_by(step, action, device.capabilities)]
        if all(action["outcome"] in enough for action in own):
            return False
        if reason := _objection(own, failed[key], later_writes.get(key), enough):
            reasons[key] = reason
            return False
        retried.add(key)
        return True

    steps = narrowed(job.plan.steps, list(job.scope.capabilities), keep, deviceless=False)
    reasons = {key: "the device is gone, or can no longer do this" for key in failed if key not in retried} | reasons
    left_out = [f"{device}, {subject}: {why}" for (device, subject), why in reasons.items()]
    if not steps:
        raise Conflict(f"Nothing in {ids.run_id(last.id)} is safe to retry ({listed(left_out, 3)}).")
    return Plan(steps=steps), left_out
