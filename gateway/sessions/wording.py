"""A run's result and what it waits for, in words."""

from collections.abc import Mapping, Sequence

from gateway.devices.action import Action
from gateway.devices.device import Device
from gateway.devices.hub import Hub
from gateway.domain.errors import listed
from gateway.domain.runs import ActionRecord, Outcome, tally
from gateway.domain.values import value_text

_LISTED_ACTIONS = 4


def result_text(notes: Sequence[str], actions: Sequence[ActionRecord], devices: Mapping[str, Device]) -> str:
    if len(actions) > _LISTED_ACTIONS:
        return "\n".join([*notes, tally(actions)])
    return (
        "\n".join([*notes, *(_action_text(action, devices.get(action["device"])) for action in actions)])
        or "Nothing to do."
    )


def _action_text(action: ActionRecord, device: Device | None) -> str:
    if "command" in action:
        what = f"{action['command']}({', '.join(f'{name}={value}' for name, value in action['parameters'].items())})"
    elif action["value"] is None:
        what = f"change {action['property']}"
    else:
        prop = device.capabilities.properties.get(action["property"]) if device else None
        what = f"{action['property']} to {value_text(prop, action['value']) if prop else action['value']}"
    outcome = str(action["outcome"]).replace("_", " ")
    if action["outcome"] is Outcome.ACKNOWLEDGED and "detail" in action:
        outcome += f" ({action['detail']})"
    return f"{device.name if device else action['device']}: {what}, {outcome}"


def waiting_text(actions: Sequence[Action], polling: int, hub: Hub) -> str | None:
    if not hub.link.connected:
        return "the broker"
    away: dict[str, None] = {}
    silent: dict[str, None] = {}
    for action in actions:
        if action.outcome is None and (device := hub.registry.get(action.device)):
            if action.waiting and action.attempts:
                silent[device.name] = None
            elif action.waiting and not hub.delivery.reachable(device):
                away[device.name] = None
    waits = [f"{listed(away)} to come online"] if away else []
    waits += [f"an answer from {listed(silent)}"] if silent else []
    waits += ["a fresh reading"] if polling else []
    return " and ".join(waits) or None
