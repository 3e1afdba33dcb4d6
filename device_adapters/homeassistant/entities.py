"""An entity: the properties, commands and events of one config, each tied to its topics."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from device_adapters.capabilities import Kind, Property
from device_adapters.events import Message
from device_adapters.homeassistant.templates import BadTemplate, Payload

SILENT = object()  # the message says nothing about the value; None says that it is unknown

Parser = Callable[[str], Any]
Writer = Callable[[Any], Sequence[Message]]


class Reader(Protocol):
    def read(self, payload: Payload) -> str | None: ...


class Source(NamedTuple):
    """Where a value is reported: `reader` picks its text out of a payload, and `parse` gives that its type."""

    topic: str
    reader: Reader
    parse: Parser

    def value(self, payload: Payload) -> Any:
        text = self.reader.read(payload)
        return self.parse(text) if text else SILENT


@dataclass(slots=True, eq=False)
class Aspect:
    """One property. `base` has the name within the entity and the role it would like; `name` is the device's."""

    base: Property
    source: Source | None = None
    write: Writer | None = None
    tolerance: float = 0.0
    # The readings that would prove a write, where that is not simply this aspect reporting the written value.
    proof: Callable[[Any], Iterable[tuple["Aspect", Any]]] | None = None
    implied_by: Source | None = None  # another aspect's topic, where that also says something of this one
    optimistic: bool = False
    name: str = ""


@dataclass(slots=True, eq=False)
class Action:
    """One command."""

    base: str
    send: Callable[[dict[str, Any]], Sequence[Message]]
    parameters: dict[str, Property] = field(default_factory=dict)
    name: str = ""


@dataclass(slots=True, eq=False)
class Signal:
    """One event. Its source gives the event's data."""

    base: str
    source: Source
    name: str = ""


class Probe(NamedTuple):
    topic: str
    reader: Reader
    online: str
    offline: str


class Availability(NamedTuple):
    probes: tuple[Probe, ...]
    mode: str = "latest"

    def verdict(self, heard: dict[Probe, bool]) -> bool | None:
        """`heard` is in order of arrival. A topic that has said nothing yet counts for nothing."""
        said = [online for probe, online in heard.items() if probe in self.probes]
        if not said:
            return None
        return all(said) if self.mode == "all" else any(said) if self.mode == "any" else said[-1]


@dataclass(slots=True, eq=False)
class Entity:
    aspects: list[Aspect] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    kind: Kind | None = None  # set where the entity says what the whole device is
    guarded: bool = False
    command_topics: tuple[str, ...] = ()
    echo: bool = False
    fault: str | None = None  # why a template of it was stopped

    def state_topics(self) -> set[str]:
        return {a.source.topic for a in self.aspects if a.source} | {s.source.topic for s in self.signals}

    def raise_fault(self) -> None:
        if self.fault:
            raise BadTemplate(self.fault)
