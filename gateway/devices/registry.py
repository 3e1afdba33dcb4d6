"""Every known device, in memory, found by id, name or tag."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterator, Sequence
from functools import cached_property

from device_adapters.capabilities import Description
from gateway.devices.device import NO_LABEL, Device, Label
from gateway.domain.errors import NotFound, Refused, Unclear, listed, quoted, suggestion


class Registry:
    def __init__(self, generic_adapters: Collection[str]) -> None:
        self._generic = generic_adapters
        self.by_id: dict[str, Device] = {}
        self.labels: dict[str, Label] = {}
        self.revision = 0
        self.pollable = False  # whether any device that has been seen can be asked for a reading
        self._by_name: dict[str, dict[str, Device]] = defaultdict(dict)
        self._by_tag: dict[str, dict[str, Device]] = defaultdict(dict)
        self._by_identity: dict[str, dict[str, Device]] = defaultdict(dict)  # natively described devices only

    def __iter__(self) -> Iterator[Device]:
        return iter(self.listed)

    @cached_property
    def listed(self) -> Sequence[Device]:
        """In id order, and each real device once."""
        return self._real(self.by_id)

    def get(self, device_id: str) -> Device | None:
        return self.by_id.get(device_id)

    def tagged(self, tag: str) -> Sequence[Device]:
        return self._real(self._by_tag.get(tag.casefold(), {}))

    def find(self, name: str, among: Container[str] | None = None) -> Device:
        """By id or unique name; with `among`, no other device is found or hinted at."""
        device = self.by_id.get(name)
        found = [self._native_twin(device) or device] if device else self._real(self._by_name.get(name.casefold(), {}))
        found = [device for device in found if among is None or device.id in among]
        if len(found) > 1:
            raise Unclear(
                f"The name {quoted(name)} fits {listed(d.id for d in found)}; give the id of the one you mean."
            )
        if not found:
            known = (word for d in self if among is None or d.id in among for word in (d.name, d.id))
            raise NotFound(
                f"There is no device {quoted(name)}; use an id or name from the device list. "
                f"A device appears there with its first report.{suggestion(name, known)}"
            )
        return found[0]

    def put(self, adapter: str, description: Description, limit: float = float("inf")) -> Device:
        label = self.labels.get(description.id, NO_LABEL)
        if device := self.by_id.get(description.id):
            if device.adapter != adapter:
                raise Refused(f"the id {quoted(device.id)} belongs to a device of the {device.adapter} adapter")
            was = device.description
            if label is device.label and (was.name, was.identities) == (description.name, description.identities):
                device.describe(description, label)
                return self._described(device)
            self._unindex(device)
            device.describe(description, label)
        elif len(self.by_id) >= limit:
            raise Refused(f"the registry is full with {limit:,} devices; delete some, or raise max_devices")
        else:
            device = self.by_id[description.id] = Device(adapter, description, label)
        for index, key in self._keys(device):
            index[key][device.id] = device
        return self._described(device)

    def _described(self, device: Device) -> Device:
        self.pollable = self.pollable or any(prop.pollable for prop in device.capabilities.properties.values())
        self._changed()
        return device

    def relabel(self, device_id: str, label: Label) -> None:
        self.labels[device_id] = label
        if device := self.by_id.get(device_id):
            self.put(device.adapter, device.description)

    def remove(self, device: Device) -> None:
        self._unindex(self.by_id.pop(device.id))
        self._changed()

    def _real(self, devices: dict[str, Device]) -> list[Device]:
        return [devices[key] for key in sorted(devices) if self._native_twin(devices[key]) is None]

    def _native_twin(self, device: Device) -> Device | None:
        if device.adapter not in self._generic:
            return None
        twins = (self._by_identity.get(identity, {}).values() for identity in device.description.identities)
        return next((twin for found in twins for twin in found), None)

    def _keys(self, device: Device) -> Iterator[tuple[dict[str, dict[str, Device]], str]]:
        yield self._by_name, device.name.casefold()
        yield from ((self._by_tag, tag) for tag in {tag.casefold() for tag in device.tags})
        if device.adapter not in self._generic:
            yield from ((self._by_identity, identity) for identity in set(device.description.identities))

    def _unindex(self, device: Device) -> None:
        for index, key in self._keys(device):
            del index[key][device.id]
            if not index[key]:
                del index[key]

    def _changed(self) -> None:
        self.revision += 1
        self.__dict__.pop("listed", None)
