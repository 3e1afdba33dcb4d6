"""Discovery payloads: expanded into one flat config per entity, and read with checks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any

from device_adapters.capabilities import Property
from device_adapters.homeassistant import abbreviations
from device_adapters.homeassistant.entities import Aspect, Availability, Parser, Probe, Reader, Source, Writer
from device_adapters.homeassistant.router import is_filter
from device_adapters.homeassistant.templates import Lookup, Template, shared_template
from device_adapters.homeassistant.wire import Outlet, typed
from device_adapters.payloads import MAX_TEXT_LENGTH, BadPayload, is_topic, number, shown

MAX_CHOICES = 512
MAX_PROBES = 8
WHOLE_TEXT = Lookup()

_INHERITED = (
    *("availability", "availability_mode", "availability_template", "availability_topic"),
    *("payload_available", "payload_not_available", "command_topic", "state_topic", "encoding", "~"),
)


def _expanded(document: dict[str, Any], table: dict[str, str]) -> dict[str, Any]:
    return {table.get(key, key): value for key, value in document.items()}


@lru_cache(maxsize=4096)
def _with_access(prop: Property, readable: bool, writable: bool) -> Property:
    return replace(prop, readable=readable, writable=writable)


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def expand(document: dict[str, Any]) -> dict[str, Any]:
    config = _expanded(document, abbreviations.ENTITY)
    if isinstance(device := config.get("device"), dict):
        config["device"] = device = _expanded(device, abbreviations.DEVICE)
        if isinstance(child := device.get("child_device"), dict):
            device["child_device"] = _expanded(child, abbreviations.DEVICE)
    return config


def components(config: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The entity configs in a device config, by component id."""
    device = config.get("device")
    if not isinstance(device, dict) or not (device.get("identifiers") or device.get("connections")):
        raise BadPayload("a device config needs a device with identifiers or connections")
    groups = [(device, config.get("components", {}))]
    for child in as_list(config.get("child_devices")):
        if isinstance(child, dict):
            child = expand(_expanded(child, abbreviations.DEVICE))
            groups.append(({**device, "child_device": child}, child.get("components")))
    shared = {key: config[key] for key in _INHERITED if key in config}
    for owner, members in groups:
        if not isinstance(members, dict) or not all(isinstance(member, dict) for member in members.values()):
            raise BadPayload("components must be an object of configs")
        for name, member in members.items():
            # A component with nothing but its platform is one that is being removed.
            if len(member) > 1:
                yield name, {**shared, **expand(member), "device": owner}


class Config:
    """One entity's config. It keeps the keys that were read, which are all that a restart needs."""

    def __init__(self, values: dict[str, Any]) -> None:
        self._values = values
        self.used: dict[str, Any] = {}
        self.templates: list[Template] = []
        self.command_topics: list[str] = []

    def get(self, key: str, default: Any = None) -> Any:
        if key not in self._values:
            return default
        self.used[key] = self._values[key]
        return self._values[key]

    def text(self, key: str, default: str = "") -> str:
        value = self.get(key)
        if isinstance(value, dict | list) or len(str(value)) > MAX_TEXT_LENGTH:
            raise BadPayload(f"{key} is {shown(value)}, not text of up to {MAX_TEXT_LENGTH:,} characters")
        return default if value is None else str(value)

    def flag(self, key: str, default: bool = False) -> bool:
        return self.text(key, str(default)).lower() in ("true", "1", "yes", "on", "enable")

    def number(self, key: str, default: float) -> float:
        if (found := number(value := self.get(key, default))) is None and value is not None:
            raise BadPayload(f"{key} is {shown(value)}, not a number")
        return default if found is None else found

    def span(self, low: tuple[str, float], high: tuple[str, float]) -> tuple[float, float]:
        """A range, each end as its key and default."""
        ends = self.number(*low), self.number(*high)
        if ends[0] > ends[1]:
            raise BadPayload(f"{low[0]} ({ends[0]:g}) is above {high[0]} ({ends[1]:g})")
        return ends

    def step(self, key: str) -> float | None:
        return step if (step := self.number(key, 0)) >= 1e-6 else None

    def choices(self, key: str, default: tuple[str, ...] = ()) -> tuple[str, ...]:
        listed = as_list(self.get(key))
        if len(listed) > MAX_CHOICES or not all(isinstance(item, str | int | float) for item in listed):
            raise BadPayload(f"{key} must be a list of up to {MAX_CHOICES} words")
        return tuple(dict.fromkeys(map(str, listed))) or default

    def _topic(self, key: str) -> str:
        topic = self.text(key)
        if topic.startswith("~"):
            return self.text("~", "~") + topic[1:]
        return topic[:-1] + self.text("~", "~") if topic.endswith("~") else topic

    def state_topic(self, key: str) -> str:
        if (topic := self._topic(key)) and not is_filter(topic):
            raise BadPayload(f"{key} is {shown(topic)}, which is not a topic, or a filter with a fixed level")
        return topic

    def template(self, *keys: str) -> Template | None:
        """The first of these templates that the config has."""
        for key in keys:
            if source := self.text(key):
                self.templates.append(shared_template(source))
                return self.templates[-1]
        return None

    def reader(self, *keys: str) -> Reader:
        return self.template(*keys) or WHOLE_TEXT

    def source(self, topic_key: str, template_keys: tuple[str, ...], parse: Parser) -> Source | None:
        topic = self.state_topic(topic_key)
        return Source(topic, self.reader(*template_keys), parse) if topic else None

    def outlet(self, topic_key: str, *template_keys: str) -> Outlet | None:
        if not (topic := self._topic(topic_key)):
            return None
        if not is_topic(topic) or topic.startswith("$"):
            raise BadPayload(f"{topic_key} is {shown(topic)}, which cannot be published to")
        self.command_topics.append(topic)
        return Outlet(topic, self.template(*template_keys))

    def required_outlet(self, *template_keys: str) -> Outlet:
        if (outlet := self.outlet("command_topic", *template_keys)) is None:
            raise BadPayload("command_topic is missing")
        return outlet

    def aspect(self, prop: Property, source: Source | None, write: Writer | None, tolerance: float = 0) -> list[Aspect]:
        """The aspect, in a list that is empty if it can be neither read nor written."""
        if not (source or write):
            return []
        prop = _with_access(prop, source is not None, write is not None)
        return [Aspect(prop, source, write, tolerance, optimistic=self.flag("optimistic"))]

    def channel(
        self,
        prop: Property,
        prefix: str,
        template_keys: tuple[str, ...],
        *,
        parse: Parser | None = None,
        spell: Parser = lambda value: value,
        tolerance: float = 0,
    ) -> list[Aspect]:
        """An aspect with the usual keys: PREFIXstate_topic, PREFIXcommand_topic and PREFIXcommand_template."""
        if prop.type == "enum" and not prop.values:
            return []
        source = self.source(f"{prefix}state_topic", template_keys, parse or typed(prop))
        outlet = self.outlet(f"{prefix}command_topic", f"{prefix}command_template")
        return self.aspect(prop, source, (lambda value: outlet(spell(value))) if outlet else None, tolerance)

    def availability(self) -> Availability | None:
        probes = [self._probe("availability_topic", "availability_template")]
        for item in as_list(self.get("availability"))[:MAX_PROBES]:
            if isinstance(item, dict):
                inner = Config({**expand(item), "~": self.get("~")})
                probes.append(inner._probe("topic", "value_template"))
                self.templates += inner.templates
        found = tuple(filter(None, probes))
        return Availability(found, self.text("availability_mode", "latest")) if found else None

    def _probe(self, topic_key: str, template_key: str) -> Probe | None:
        if not (topic := self.state_topic(topic_key)):
            return None
        payloads = self.text("payload_available", "online"), self.text("payload_not_available", "offline")
        return Probe(topic, self.reader(template_key), *payloads)
