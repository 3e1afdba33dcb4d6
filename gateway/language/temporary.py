"""Changes that last for a time, and what ends them."""

from functools import partial

from device_adapters.capabilities import Role
from gateway.domain import plan as p
from gateway.domain.errors import Unclear, quoted
from gateway.language.frames import Action
from gateway.language.steps import Simple

_UNDONE_BY_OPPOSITE = {(Role.POWER, True), (Role.POSITION, True), (Role.LOCK, False)}


def temporarily(action: Action, steps: list[Simple], afterwards: list[Simple]) -> p.Temporarily:
    writes = tuple(step for step in steps if isinstance(step, p.Set | p.Adjust))
    endings = tuple(step for step in afterwards if isinstance(step, p.Set))
    if len(writes) < len(steps) or len(endings) < len(afterwards) or any(a.seconds for a in action.afterwards):
        raise Unclear(f"Only a setting can last for a time and end in another; reword {quoted(action.place.text)}.")
    if not action.restore:
        undone = [step for step in map(partial(_undoing, action), writes) if step]
        # "On for 30 minutes, then close the blinds" still ends the "on".
        covered = {step.devices for step in endings}
        if endings and any(step.devices not in covered for step in writes) and not undone:
            raise Unclear(f"What should follow {quoted(action.place.text)} on that device? Say 'then back' or a value.")
        if endings or {step.devices for step in undone} == {step.devices for step in writes}:
            endings = (*dict.fromkeys(step for step in undone if step.devices not in covered), *endings)
    assert action.seconds
    return p.Temporarily(steps=writes, seconds=action.seconds, afterwards=endings)


def _undoing(action: Action, step: p.Set | p.Adjust) -> p.Set | None:
    """What is switched on, opened or unlocked for a time is then switched off, closed or locked, whatever it was."""
    if isinstance(step, p.Set) and isinstance(step.value, bool):
        if (step.property, step.value) in _UNDONE_BY_OPPOSITE or (action.own and step.value):
            return step.model_copy(update={"value": not step.value})
    elif step.property == Role.MODE and "mode" not in action.values and getattr(step, "value", "off") != "off":
        return p.Set(devices=step.devices, property=Role.POWER, value=False)  # "turn on the heating"
    return None


def merged(steps: list[p.Step]) -> list[p.Step]:
    """Neighbouring changes that last equally long and are both put back are one."""
    kept: list[p.Step] = []
    for step in steps:
        last = kept[-1] if kept else None
        if (
            isinstance(step, p.Temporarily)
            and isinstance(last, p.Temporarily)
            and last.seconds == step.seconds
            and not (last.afterwards or step.afterwards)
        ):
            kept[-1] = p.Temporarily(steps=last.steps + step.steps, seconds=step.seconds)
            continue
        kept.append(step)
    return kept
