"""A plan cut down to some of its devices."""

from collections.abc import Callable, Sequence

from gateway.domain.plan import DeviceStep, If, Programme, Step, Temporarily

Keep = Callable[[DeviceStep, str], bool]


def narrowed(steps: tuple[Step, ...], scope: Sequence[str], keep: Keep, *, deviceless: bool) -> tuple[Step, ...]:
    """Each step names the devices that it keeps. `deviceless` says whether steps that touch none stay."""
    kept: list[Step] = []
    for step in steps:
        if isinstance(step, If):
            then, otherwise = (
                narrowed(part, scope, keep, deviceless=deviceless) for part in (step.then, step.otherwise)
            )
            if then or otherwise:
                kept.append(step.model_copy(update={"then": then, "otherwise": otherwise}))
        elif isinstance(step, Temporarily):
            # Its ending applies only to devices that its steps reach, and must not be lost for any of those.
            if inner := narrowed(step.steps, scope, keep, deviceless=False):
                reached = {device for one in inner if isinstance(one, DeviceStep) for device in one.devices or ()}
                endings = narrowed(step.afterwards, scope, _only(reached), deviceless=False)
                kept.append(step.model_copy(update={"steps": inner, "afterwards": endings or step.afterwards}))
        elif isinstance(step, Programme):
            # Every slot stays, even emptied, or its neighbour would be in force in its place.
            slots = [
                s.model_copy(update={"steps": narrowed(s.steps, scope, keep, deviceless=False)}) for s in step.slots
            ]
            if any(slot.steps for slot in slots):
                kept.append(step.model_copy(update={"slots": tuple(slots)}))
        elif isinstance(step, DeviceStep) and (named := scope if step.devices is None else step.devices):
            if devices := tuple(device for device in named if keep(step, device)):
                kept.append(step.model_copy(update={"devices": devices}))
        elif deviceless:
            kept.append(step)
    return tuple(kept)


def _only(devices: set[str]) -> Keep:
    return lambda _step, device: device in devices
