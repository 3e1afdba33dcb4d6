"""Turns a request in local time into one request for each zone."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TypeVar

from gateway.domain.errors import GatewayError, Refused
from gateway.service import drafting
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.creation import Created, Creation
from gateway.service.local_time import SeveralZones
from gateway.service.parts import Parts
from gateway.service.slicing import in_slices
from gateway.service.task_requests import NewTask

MAX_TASKS = 10_000

AnyRequest = TypeVar("AnyRequest", bound=NewTask)


class Zones:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents

    async def create_batch(self, creation: Creation, caller: Caller, requests: Sequence[NewTask]) -> list[Created]:
        parts: list[tuple[int, NewTask]] = []
        async for index, request in in_slices(enumerate(requests)):
            parts += [(index, part) for part in self.split(caller, request)]
            if len(parts) > MAX_TASKS:
                raise Refused(f"With a task for each zone this is over {MAX_TASKS:,} tasks; send it in parts.")
        try:
            return await creation.create(caller, [part for _, part in parts], batch=True)
        except GatewayError as problem:
            # The caller knows the items by the places that they were sent in.
            text = re.sub(r"^items\[(\d+)]", lambda found: f"items[{parts[int(found[1])][0]}]", str(problem))
            raise type(problem)(text) from None

    def split(self, caller: Caller, request: AnyRequest) -> Sequence[AnyRequest]:
        """Any other request comes back as it is, also a bad one: refusing it is left to creation."""
        # Every wording of local time has one of these, and the rest of a large batch is spared a second reading.
        if re.search("(?i)local|time", f"{request.text} {request.instruction} {request.when}"):
            with suppress(GatewayError):
                try:
                    directory = self._agents.directory(self._agents.acting_for(caller, request.agent))
                    drafting.interpret(request, directory, self._parts.clock.now(), self._parts.timezone)
                except SeveralZones as several:
                    return [_for_zone(request, zone) for zone in several.zones]
        return [request]


def _for_zone(request: AnyRequest, zone: str) -> AnyRequest:
    key, name = request.key and f"{request.key}@{zone}", request.name and f"{request.name} ({zone})"
    return request.model_copy(update={"local_zone": zone, "key": key, "name": name})
