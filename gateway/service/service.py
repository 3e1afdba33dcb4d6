"""Every use case, in one place for the front doors."""

from gateway.service.chat import Chat
from gateway.service.core import Core
from gateway.service.fleet import Fleet
from gateway.service.parts import Loops, Parts


class Service(Core):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self.fleet = Fleet(parts, self)
        self.chat = Chat(parts, self)

    async def load(self) -> None:
        await super().load()
        await self.fleet.load()
        await self.chat.load()

    def loops(self) -> Loops:
        return {**self.fleet.loops(), **self.chat.loops()}
