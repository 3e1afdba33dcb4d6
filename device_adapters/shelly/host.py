"""One Shelly on the broker, with the Bluetooth valves behind it."""

import re
from dataclasses import asdict, dataclass, field
from typing import Any

from device_adapters.capabilities import Description
from device_adapters.events import Described, Event, Happened, Presence, Removed, Reported
from device_adapters.payloads import is_id, printable, reading
from device_adapters.shelly.components import at, split
from device_adapters.shelly.model import Model, Shape, flat_name, is_component, model_for, shape_of

_MAX_COMPONENTS = 200
_FIRST_DYNAMIC = 200  # virtual and Bluetooth components are numbered from here
_MAC = re.compile(r"[0-9a-f]{12}")


@dataclass
class Profile:
    """What is stored of a Shelly."""

    id: str
    prefix: str
    mac: str = ""
    name: str = ""
    model: str = ""
    lights: bool = False  # its owner has marked the relays as lights
    sleeps: bool = False
    shapes: dict[str, Shape] = field(default_factory=dict)


def _mac(text: object) -> str:
    digits = str(text).replace(":", "").lower()
    return digits if _MAC.fullmatch(digits) else ""


class Host:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.id = f"shelly:{profile.id}"
        self.online = True
        self.models: dict[str, Model] = {}  # of the described devices, by id
        self._descriptions: dict[str, Description] = {}
        self._config: dict[str, Any] | None = None
        self._unreachable: set[str] = set()

    def _owner(self, key: str) -> str:
        """The id of the device that a component belongs to."""
        if not key.startswith("blutrv"):
            return self.id
        address = _mac(self.profile.shapes[key].get("addr"))
        return f"shelly:blutrv-{address}" if address else f"{self.id}:{key}"

    def _build(self) -> dict[str, tuple[Description, Model]]:
        profile = self.profile
        groups: dict[str, dict[str, Shape]] = {self.id: {}}
        for key, shape in profile.shapes.items():
            groups.setdefault(self._owner(key), {})[key] = shape
        built = {}
        for device, shapes in groups.items():
            is_valve, first = device != self.id, next(iter(shapes.values()), {})
            name = printable(str(first.get("name") or device.partition(":")[2])) if is_valve else self._name(shapes)
            mac = _mac(first.get("addr")) if is_valve else profile.mac
            model = model_for(
                "BLU TRV" if is_valve else profile.model,
                {key: {"fields": shape["fields"]} for key, shape in shapes.items()} if is_valve else shapes,
                name,
                lights=profile.lights,
                sleeps=profile.sleeps,
                battery=is_valve,
            )
            description = Description(
                id=device,
                name=name,
                capabilities=model.capabilities,
                mesh=self.id if is_valve else None,
                identities=(f"mac:{mac}",) if mac else (),
                memo=asdict(profile) | {"shapes": shapes},
            )
            built[device] = description, model
        return built

    def _name(self, shapes: dict[str, Shape]) -> str:
        outputs = [shape for key, shape in shapes.items() if key.startswith(("switch", "light", "cover"))]
        return printable(str(self.profile.name or (len(outputs) == 1 and outputs[0].get("name")) or self.profile.id))

    def restore(self, description: Description) -> None:
        self.profile.shapes |= description.memo["shapes"]
        if built := self._build().get(description.id):
            self._descriptions[description.id], self.models[description.id] = description, built[1]

    def forget(self, device: str) -> None:
        self.models.pop(device, None)
        self._descriptions.pop(device, None)

    def _describe(self) -> list[Event]:
        built = self._build()
        events: list[Event] = []
        for device in self.models.keys() - built.keys():
            self.forget(device)
            events.append(Removed(device))
        for device, (description, self.models[device]) in built.items():
            if device not in self._descriptions or self._descriptions[device].memo != description.memo:
                self._descriptions[device] = description
                events.append(Described(description))
        return events

    def presence(self, online: bool) -> list[Event]:
        self.online = online
        if self.profile.sleeps:  # it is off the broker nearly always, and its last readings stand
            return []
        return [Presence(device, online and device not in self._unreachable) for device in self.models]

    def read_info(self, info: dict[str, Any]) -> None:
        self.profile.mac = _mac(info.get("mac"))
        self.profile.model = printable(str(info.get("app") or info.get("model") or ""))
        self._take_name(info.get("name"))

    def _take_name(self, name: object) -> None:
        if isinstance(name, str):
            self.profile.name = printable(name)

    def read_config(self, config: dict[str, Any]) -> None:
        self._config = {key: value for key, value in config.items() if is_component(key)}
        self._take_name(at(config, "sys.device.name"))
        uses = at(config, "sys.ui_data.consumption_types")
        self.profile.lights = isinstance(uses, list) and bool(uses) and all("light" in str(use) for use in uses)

    def read_full_status(self, status: dict[str, Any], *, fresh: bool) -> list[Event]:
        profile = self.profile
        profile.mac = profile.mac or _mac(at(status, "sys.mac"))
        period = at(status, "sys.wakeup_period")
        profile.sleeps = isinstance(period, int) and period > 0
        shapes = {}
        for key in [key for key in status if is_component(key) and split(key)[1] < _FIRST_DYNAMIC][:_MAX_COMPONENTS]:
            known = profile.shapes.get(key) if self._config is None else None
            shapes[key] = known or shape_of(key, status[key], (self._config or {}).get(key))
        profile.shapes = shapes | {key: s for key, s in profile.shapes.items() if split(key)[1] >= _FIRST_DYNAMIC}
        return self._describe() + self.read_status(status, fresh=fresh)

    def read_dynamic(self, components: list[Any]) -> list[Event]:
        found = {c["key"]: c for c in components if is_component(at(c, "key")) and split(c["key"])[1] >= _FIRST_DYNAMIC}
        shapes = {key: shape for key, shape in self.profile.shapes.items() if split(key)[1] < _FIRST_DYNAMIC}
        for key, entry in list(found.items())[:_MAX_COMPONENTS]:
            shapes[key] = shape_of(key, entry.get("status"), entry.get("config"), entry.get("attrs"))
        self.profile.shapes = shapes
        return self._describe() + self.read_status({key: c.get("status") for key, c in found.items()}, fresh=True)

    def read_status(self, status: dict[str, Any], *, fresh: bool) -> list[Event]:
        """`status` may hold only what has changed."""
        events: list[Event] = []
        values: dict[str, dict[str, Any]] = {}
        for key, content in status.items():
            if key not in self.profile.shapes or (model := self.models.get(device := self._owner(key))) is None:
                continue
            if device != self.id and isinstance(connected := at(content, "connected"), bool):
                (self._unreachable.discard if connected else self._unreachable.add)(device)
                events.append(Presence(device, connected and self.online))
            for path, name in model.names.get(key, {}).items():
                value = _hex(at(content, path)) if path == "rgb" else at(content, path)
                if (value := reading(model.capabilities.properties[name], value)) is not None:
                    values.setdefault(device, {})[name] = value
        # The gateway goes on showing the last status of a valve that it has lost.
        return events + [Reported(d, found, fresh=fresh and d not in self._unreachable) for d, found in values.items()]

    def read_event(self, event: object) -> list[Event]:
        name = flat_name(str(at(event, "component")), str(at(event, "event")))
        model = self.models.get(self.id)
        return [Happened(self.id, name, {})] if model and is_id(name) and name in model.capabilities.events else []


def _hex(rgb: object) -> str | None:
    is_rgb = isinstance(rgb, list) and len(rgb) == 3 and all(type(part) is int and 0 <= part <= 255 for part in rgb)
    return "#" + bytes(rgb).hex() if is_rgb and isinstance(rgb, list) else None
