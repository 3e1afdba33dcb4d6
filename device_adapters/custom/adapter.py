"""Devices that announce nothing: they exist from the start, for as long as the configuration lists them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from device_adapters.capabilities import Description, Property
from device_adapters.contract import Adapter, Call, Encoded, Envelope, Write
from device_adapters.custom.device import Wired, wire
from device_adapters.custom.options import Options
from device_adapters.events import Described, Event, Message, Presence, Removed
from device_adapters.homeassistant.models import Models, is_unchanged
from device_adapters.homeassistant.options import checked
from device_adapters.homeassistant.router import Router


class CustomAdapter(Adapter):
    name = "custom"

    def __init__(self, options: Mapping[str, Any], gateway_id: str) -> None:
        self._devices: dict[str, Wired] = {}
        seen: dict[str, Property] = {}
        for key, device in checked(Options, options).devices.items():
            try:
                self._devices[f"{self.name}:{key}"] = wire(key, device, seen)
            except ValueError as error:
                raise ValueError(f"devices.{key}.{error}") from None
        self._stored: dict[str, Description] = {}
        self._router = Router()

    def subscriptions(self) -> Sequence[str]:
        return ()

    def restore(self, description: Description) -> Iterable[Event]:
        self._stored[description.id] = description
        return ()

    def start(self) -> Iterator[Event]:
        stored, self._stored = self._stored, {}
        yield from (Removed(device_id) for device_id in stored if device_id not in self._devices)
        models = Models()
        for device_id, device in list(self._devices.items()):
            capabilities = models.share(device.capabilities)
            description = Description(id=device_id, name=device.name, capabilities=capabilities)
            events = [event for entity in device.entities for event in self._router.attach(device_id, entity)]
            events += self._router.watch(device_id, device.availability)
            if not is_unchanged(stored.get(device_id), description):
                yield Described(description)
            if device_id in stored and not device.availability:
                # It may be stored as offline, from an availability topic that it no longer has.
                yield Presence(device_id, online=True)
            yield from events

    def decode(self, message: Message) -> Iterable[Event]:
        return self._router.decode(message)

    def encode(self, device: str, request: Write | Call, envelope: Envelope) -> Encoded:
        return self._router.encode(device, request)

    def poll(self, device: str, property: str) -> Sequence[Message]:
        return self._devices[device].polls if device in self._devices else ()

    def forget(self, device: str) -> None:
        self._devices.pop(device, None)
        self._router.drop(device)
