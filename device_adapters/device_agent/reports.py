"""Status and state reports: reading them, and keeping those that come before their product."""

from collections import OrderedDict
from typing import Any, NamedTuple

from device_adapters.capabilities import Property
from device_adapters.events import Message
from device_adapters.payloads import BadPayload, parse_object, reading, shown

_MAX_LISTED = 5


class Report(NamedTuple):
    status: str | None
    state: dict[str, Any] | None


def typed_data(payload: bytes) -> tuple[Any, dict[str, Any]]:
    document = parse_object(payload)
    if type(data := document.get("data")) is not dict:
        raise BadPayload(f"'data' is {shown(data)}; it must be an object")
    return document.get("type"), data


def parse_report(payload: bytes) -> Report:
    kind, data = typed_data(payload)
    if kind == "state":
        return Report(None, data)
    if kind != "status":
        raise BadPayload(f"'type' is {shown(kind)}; use 'state' or 'status'")
    status, state = data.get("status"), data.get("state")
    if status not in ("online", "offline"):
        raise BadPayload(f"'status' is {shown(status)}; use 'online' or 'offline'")
    if state is not None and type(state) is not dict:
        raise BadPayload(f"'state' is {shown(state)}; it must be an object")
    return Report(status, state)


def readings(state: dict[str, Any], properties: dict[str, Property]) -> tuple[dict[str, Any], str]:
    """The values that fit their properties, and what is wrong with the rest."""
    values = {}
    for name, raw in state.items():
        if (prop := properties.get(name)) is None or (value := reading(prop, raw)) is None:
            continue
        if prop.type in ("int", "float") and (
            (prop.min is not None and value < prop.min)
            or (prop.max is not None and value > prop.max)
            or (prop.values and value not in prop.values)
        ):
            continue
        values[name] = value
    if len(values) == len(state):
        return values, ""
    dropped = [name for name in state if name not in values]
    faults = [_fault(name, state[name], properties.get(name)) for name in dropped[:_MAX_LISTED]]
    more = f"; and {len(dropped) - _MAX_LISTED} more" if len(dropped) > _MAX_LISTED else ""
    return values, "; ".join(faults) + more


def _fault(name: str, raw: Any, prop: Property | None) -> str:
    if prop is None:
        return f"{shown(name)} is not a property in the DeviceSpec"
    if prop.values:
        return f"{name} is {shown(raw)}, not one of {', '.join(map(shown, prop.values[:10]))}"
    limits = "".join(f" {word} {end:g}" for word, end in (("from", prop.min), ("up to", prop.max)) if end is not None)
    return f"{name} is {shown(raw)}, not of the type {prop.type}{limits}"


class EarlyReports:
    """The latest reports of devices whose product is not known yet. The oldest make room for new ones."""

    MAX_REPORTS = 20_000
    MAX_BYTES = 8 * 1024 * 1024

    def __init__(self) -> None:
        self._messages: OrderedDict[tuple[str, str, bool], Message] = OrderedDict()
        self._bytes = 0

    def keep(self, product: str, device: str, message: Message) -> None:
        # A bare heartbeat has a place of its own, so that it does not push out the state.
        key = (product, device, bool(parse_report(message.payload).state))
        if key in self._messages:
            self._pop(key)
        self._messages[key] = message._replace(retained=True)
        self._bytes += len(message.payload)
        while len(self._messages) > self.MAX_REPORTS or self._bytes > self.MAX_BYTES:
            self._pop(next(iter(self._messages)))

    def take(self, product: str) -> list[Message]:
        """Oldest first, and marked as retained because they are of unknown age."""
        return [self._pop(key) for key in list(self._messages) if key[0] == product]

    def _pop(self, key: tuple[str, str, bool]) -> Message:
        message = self._messages.pop(key)
        self._bytes -= len(message.payload)
        return message
