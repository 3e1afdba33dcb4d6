"""Conversations, the schedules that a model keeps in them, and live events."""

from device_adapters.device_agent import DeviceAgentAdapter
from gateway.service.chat.conversations import Conversations
from gateway.service.chat.device_chat import DeviceChat
from gateway.service.chat.events import Events
from gateway.service.chat.results import Results
from gateway.service.chat.schedules import Schedules
from gateway.service.core import Core
from gateway.service.parts import Loops, Parts
from gateway.store import conversations as stored


class Chat:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._database = parts.database
        self._results = Results(parts)
        self.conversations = Conversations(parts, core, self._results)
        self.schedules = Schedules(parts, core, self.conversations)
        self.events = Events(parts, core, self._results)
        core.approvals.listeners.append(self._results.approval_changed)
        self._device_chat: DeviceChat | None = None
        adapter = parts.hub.adapters.get(DeviceAgentAdapter.name)
        if parts.settings.device_chat and isinstance(adapter, DeviceAgentAdapter):
            self._device_chat = DeviceChat(parts, self.conversations, self._results, adapter)

    async def load(self) -> None:
        if await self._database.read(stored.exist):
            self._results.start()
        if self._device_chat:
            await self._device_chat.load()

    def loops(self) -> Loops:
        talking = {"device_chat": self._device_chat.run} if self._device_chat else {}
        return {"results": self._results.run, "events": self.events.run, **talking}
