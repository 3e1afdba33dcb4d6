"""Stored plans and schedules, and the same with other devices in them."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from gateway.domain.plan import DeviceStep, If, Plan, comparisons, walk

Part = TypeVar("Part", bound=BaseModel)  # a plan or a schedule


def _renamed(node: Any, rename: Callable[[str], str | None]) -> Any:
    """JSON with each device id replaced, or left out. Texts and parameters stay as they are."""
    if isinstance(node, list):
        return [_renamed(item, rename) for item in node]
    if not isinstance(node, dict):
        return node
    renamed = {key: value if key == "parameters" else _renamed(value, rename) for key, value in node.items()}
    if node.get("device"):
        renamed["device"] = rename(node["device"])
    if node.get("devices"):
        renamed["devices"] = [*dict.fromkeys(filter(None, map(rename, node["devices"])))] or None
    return renamed


def _rebuilt(part: Part, rename: Callable[[str], str | None]) -> Part:
    return part.model_validate(_renamed(part.model_dump(mode="json"), rename))


def swapped(part: Part, old: str, new: str) -> Part:
    return _rebuilt(part, lambda device: new if device == old else device)


def for_whole_scope(part: Part) -> Part:
    """With no device named, so that it fits any."""
    return _rebuilt(part, lambda _device: None)


def same_but_for_devices(first: Plan, second: Plan) -> bool:
    one, other = (_renamed(plan.model_dump(mode="json"), lambda _device: None) for plan in (first, second))
    return bool(one == other)


def same_part(plan: Plan, one: str, other: str) -> bool:
    """Whether two devices are in the same steps, and neither is a condition's sensor."""
    for step in walk(plan.steps):
        if isinstance(step, DeviceStep) and step.devices and (one in step.devices) != (other in step.devices):
            return False
        if isinstance(step, If) and any(test.device in (one, other) for test in comparisons(step.condition)):
            return False
    return True
