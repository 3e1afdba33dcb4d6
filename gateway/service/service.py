"""Every use case, in one place for the front doors."""

from gateway.service.chat import Chat
from gateway.service.core import Core
from gateway.service.fleet import Fleet
from gateway.service.outlets import Outlets
from gateway.service.parts import Loops, Parts
from gateway.service.planning import Planning
from gateway.service.task_files import TaskFiles


class Service(Core):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts)
        self.fleet = Fleet(parts, self)
        self.planning = Planning(parts, self)
        self.outlets = Outlets(parts, self)
        self.chat = Chat(parts, self)
        self.task_files = TaskFiles(parts, self, self.fleet)
        self._with_loops = (self.fleet, self.planning, self.outlets, self.chat)

    async def load(self) -> None:
        await super().load()
        for part in self._with_loops:
            await part.load()

    def loops(self) -> Loops:
        return {name: loop for part in self._with_loops for name, loop in part.loops().items()}
