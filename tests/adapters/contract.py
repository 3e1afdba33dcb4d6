"""What an adapter hands to the contract suite: a module `cases/<protocol>.py` with a `CASE`."""

import importlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
from paho.mqtt.client import topic_matches_sub

from device_adapters.contract import Adapter, Call, Encoded, Envelope, Write
from device_adapters.events import Answered, Described, Message, Query, Removed, Reported, Subscribe

ENVELOPE = Envelope("5f3a9c0e7b1d4a62", "timer-001", "run-1", sent_at=1_800_000_000_000, expires_at=1_800_000_300_000)


@dataclass(frozen=True, kw_only=True)
class Case:
    adapter: Callable[[], Adapter]
    # What the broker delivers, in order, to make two like devices known: `device` and `other`.
    introduction: Sequence[Message]
    device: str
    other: str
    # A live state message of `device`, and values that it must give.
    report: Message
    reported: dict[str, Any]
    write: Write
    # What `device` publishes once it has carried out the write, and the same messages coming from `other`.
    proof: Callable[[Encoded], Sequence[Message]]
    other_proof: Callable[[Encoded], Sequence[Message]]
    # What `device` publishes to refuse the write, if the protocol can say so.
    refusal: Callable[[Encoded], Sequence[Message]] | None = None
    call: Call | None = None
    # Whether a message that the adapter publishes unasked leaves every device as it is.
    is_query: Callable[[Message], bool] = lambda message: False
    # The devices' answers to a query, where they have to be interviewed.
    respond: Callable[[Message], Iterable[Message]] = lambda query: ()
    # Further valid messages (availability, events, removal) for the fuzzer to damage.
    samples: Sequence[Message] = ()


def message(topic, payload, retained=False):
    """A Message from bytes, text or anything that JSON can hold."""
    if not isinstance(payload, bytes):
        payload = payload.encode() if isinstance(payload, str) else orjson.dumps(payload)
    return Message(topic, payload, retained)


def find_cases():
    names = sorted(path.stem for path in (Path(__file__).parent / "cases").glob("[!_]*.py"))
    return {name: importlib.import_module(f"tests.adapters.cases.{name}").CASE for name in names}


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def proves(events, device, encoded):
    """Whether these events acknowledge or confirm the request, by the rules of `Encoded`."""
    if any(e.device == device and e.token == encoded.token and e.ok for e in only(Answered, events)):
        return True
    state = {k: v for e in only(Reported, events) if e.device == device and e.fresh for k, v in e.values.items()}

    def matches(name, wanted):
        if {type(wanted), type(state.get(name))} <= {int, float}:
            return abs(state[name] - wanted) <= encoded.tolerance
        return state.get(name) == wanted

    return bool(encoded.expects) and all(matches(name, wanted) for name, wanted in encoded.expects.items())


class Bench:
    """An adapter, with the part of the gateway and the broker played around it."""

    def __init__(self, adapter, respond=lambda query: (), stored=()):
        self.adapter = adapter
        self.respond = respond
        self.filters = list(adapter.subscriptions())
        self.descriptions = {description.id: description for description in stored}
        self.events = []
        self.delivered = []
        self.take([event for description in stored for event in adapter.restore(description)])
        self.take(adapter.start())

    def deliver(self, *messages):
        """The events from those messages that the adapter subscribed to, and from the answers to its queries."""
        start = len(self.events)
        for incoming in messages:
            if any(topic_matches_sub(pattern, incoming.topic) for pattern in self.filters):
                self.delivered.append(incoming)
                self.take(self.adapter.decode(incoming))
        return self.events[start:]

    def take(self, events):
        events = list(events)
        self.events += events
        for event in events:
            if isinstance(event, Described):
                self.descriptions[event.description.id] = event.description
            elif isinstance(event, Removed):
                self.descriptions.pop(event.device, None)
            elif isinstance(event, Subscribe):
                self.filters.append(event.filter)
        for query in only(Query, events):
            self.deliver(*self.respond(query.message))
