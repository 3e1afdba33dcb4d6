"""Questions about state. They are answered from the latest reports, with each reading's age, and make no task."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice

from device_adapters.capabilities import Property
from gateway.devices.device import Device
from gateway.domain.errors import NotFound, Refused
from gateway.domain.plan import Read
from gateway.domain.time import span_text
from gateway.domain.values import find_property, value_text
from gateway.language.management.phrasebook import says
from gateway.language.management.requests import spellings
from gateway.language.names import words_in
from gateway.language.words import name_words
from gateway.service import drafting
from gateway.service.chat.memory import Answer, Turn
from gateway.service.chat.wording import MAX_LINES, bounded
from gateway.service.core import Core
from gateway.service.parts import Parts

_MAX_PROPERTIES = 30
_MAX_SEARCHED = 5000  # beyond that, a device is found by its exact name or id
_MORE = "There are more; name a device."


class State:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._parts = parts
        self._agents = core.agents

    def devices(self, turn: Turn) -> Answer:
        found = self._reachable(turn)[: MAX_LINES + 1]
        lines = [f"{device.name} ({device.id}): {'online' if device.online else 'offline'}" for device in found]
        return Answer(bounded(lines, "There are more; `gateway devices` lists them all.") or "No device is known yet.")

    def overview(self, turn: Turn, names: Sequence[str]) -> Answer | None:
        """Everything about the named device or, with no name, the selected ones. None if no device has that name."""
        directory = self._agents.directory(turn.conversation.agent)
        found: Sequence[Device] = []
        if not names:
            found = list(drafting.select(directory, turn.devices, ()).values()) or self._reachable(turn)
        for name in names:
            with suppress(NotFound):
                found = found or directory.tagged(name) or [directory.find(name)]
        found = [device for device in found if turn.conversation.device in (None, device.id)]
        return self.of(turn, found) if found or not names else None

    def named_loosely(self, turn: Turn, words: str) -> Sequence[Device]:
        """The selected devices for "it"; else those with all of these words in their name, id or tags."""
        directory = self._agents.directory(turn.conversation.agent)
        selected = list(drafting.select(directory, turn.devices, ()).values())
        if says("it", words):
            return selected
        wanted = set(name_words(spellings(words)[-1]))
        for among in (selected, self._reachable(turn)):
            fitting = (
                device
                for device in islice(among, _MAX_SEARCHED)
                if wanted and wanted <= words_in(f"{device.name} {device.id}", device.tags)
            )
            if found := list(islice(fitting, MAX_LINES + 1)):
                return found
        return []

    def of(self, turn: Turn, devices: Sequence[Device]) -> Answer:
        lines = []
        for device in devices[: MAX_LINES + 1]:
            known = [prop for name, prop in device.capabilities.properties.items() if name in device.state]
            shown = [self._reading(turn, device, prop) for prop in known if self._may_read(turn, prop)]
            rest = f"; and {len(shown) - _MAX_PROPERTIES} more" if len(shown) > _MAX_PROPERTIES else ""
            readings = "; ".join(shown[:_MAX_PROPERTIES]) or "no readings yet"
            lines.append(f"{device.name} ({'online' if device.online else 'offline'}): {readings}{rest}.")
        return Answer(bounded(lines, _MORE) or "No device is known yet.")

    def read(self, turn: Turn, steps: Sequence[Read], devices: Mapping[str, Device]) -> Answer:
        lines = []
        for step in steps:
            for device in [devices[key] for key in step.devices or devices][: MAX_LINES + 1]:
                prop = find_property(device.capabilities, step.property, writable=False)
                if not self._may_read(turn, prop):
                    raise Refused(f"This conversation's agent may not read {prop.name}; choose another agent.")
                lines.append(
                    f"{device.name}{'' if device.online else ' (offline)'}: {self._reading(turn, device, prop)}."
                )
        return Answer(bounded(lines, _MORE))

    def _reachable(self, turn: Turn) -> Sequence[Device]:
        directory, own = self._agents.directory(turn.conversation.agent), turn.conversation.device
        return [directory.find(own)] if own else directory.listed()

    def _may_read(self, turn: Turn, prop: Property) -> bool:
        return self._parts.agents[turn.conversation.agent].may_do(prop.name)

    def _reading(self, turn: Turn, device: Device, prop: Property) -> str:
        name, age = prop.name.replace("_", " "), device.age_seconds(prop.name, turn.now)
        if prop.name not in device.state:
            return f"{name} has not been reported yet"
        value = value_text(prop, device.state[prop.name])[:200]
        if age is None:
            return f"{name} was {value} (age unknown)"
        if age > self._parts.hub.delivery.stale_after(device):
            return f"{name} was {value} (stale, {span_text(age)} ago)"
        return f"{name} is {value}" + (f" ({span_text(age)} ago)" if age >= 120 else "")
