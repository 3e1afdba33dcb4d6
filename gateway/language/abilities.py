"""What one model of device can set and report, as a sentence sees it."""

from device_adapters.capabilities import Capabilities, Command, Kind, Property, Role, Scalar
from gateway.domain import values
from gateway.domain.errors import Refused, quoted
from gateway.language.frames import Key
from gateway.language.meanings import Amount
from gateway.language.names import own_words

LEVELS = (Role.BRIGHTNESS, Role.SPEED, Role.POSITION)
MAIN_LEVEL = {
    Kind.THERMOSTAT: Role.TARGET_TEMPERATURE,
    Kind.LIGHT: Role.BRIGHTNESS,
    Kind.FAN: Role.SPEED,
    Kind.COVER: Role.POSITION,
}
DEGREES = ("°", "°C", "°F")


class Unfit(Refused):
    """The device has nothing of the sort that the words are about. The text is a clause, as in `values`."""


def having(model: Capabilities, name: str, *, writable: bool = True) -> list[Property]:
    usable = (prop for prop in model.properties.values() if (prop.writable if writable else prop.readable))
    return [prop for prop in usable if name in (prop.role, prop.name)]


def own_name(model: Capabilities, sense: str, key: Key) -> str:
    if (name := own_words(model).get((sense, key))) is None:
        raise Unfit(f"there is no {quoted(' '.join(key))}")
    return name


def written_by(model: Capabilities, command: Command, parameter: str) -> str | None:
    """The property that a call with only this parameter does no more than write."""
    name = command.sets[0] if len(command.sets) == 1 else command.name.removeprefix("set_")
    if not command.name.startswith("set") or name not in model.properties or not model.properties[name].writable:
        return None
    needed = [each.name for each in command.parameters.values() if each.required] or [*command.parameters]
    alone = [other for other in model.commands.values() if name in other.sets] == [command]
    return name if needed == [parameter] and (alone or (command.name, parameter) == (f"set_{name}", name)) else None


def takes(model: Capabilities, name: str, value: Scalar) -> bool:
    try:
        values.resolve_write(model, name, value, None)
    except Refused:
        return False
    return True


def stated_unit(amount: Amount) -> str | None:
    return None if amount.unit == "°" else amount.unit


def reading_name(name: str, model: Capabilities) -> str:
    if name == "reading":
        return Role.TEMPERATURE
    return Role.OPEN if name == "position" and not having(model, name, writable=False) else name


def state_test(state: str, model: Capabilities) -> tuple[str, bool]:
    if state in ("open", "close"):
        if not any(prop.role in (Role.OPEN, Role.POSITION, Role.LOCK) for prop in model.properties.values()):
            return Role.POWER, state == "open"  # Chinese has one word for open and on
        return Role.OPEN if having(model, Role.OPEN, writable=False) else Role.POSITION, state == "open"
    if state in ("lock", "unlock"):
        return Role.LOCK, state == "lock"
    return (Role.POWER, state == "on") if state in ("on", "off") else (Role.OCCUPANCY, state == "occupied")
