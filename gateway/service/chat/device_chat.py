"""Devices that talk on the native protocol's `in` and `out` topics. Each has one conversation, confined to itself."""

import asyncio
from collections import Counter, deque
from collections.abc import Sequence

import structlog
from pydantic import ValidationError

from device_adapters.contract import Adapter
from device_adapters.device_agent import DeviceAgentAdapter
from device_adapters.events import Spoke
from gateway.domain.errors import GatewayError, Refused
from gateway.service.access import ADMIN
from gateway.service.chat.conversations import Conversations
from gateway.service.chat.results import Results
from gateway.service.chat.views import NewConversation, NewMessage, message_view
from gateway.service.fields import MAX_INSTRUCTION_LENGTH
from gateway.service.parts import Parts
from gateway.store import conversations
from gateway.store.conversations import Message, Role

MAX_REQUESTS_PER_MINUTE = 20  # for each device
MAX_WAITING = 1000
REPEAT_WINDOW_MS = 30_000

_AT_A_TIME = 8

log = structlog.get_logger()


class DeviceChat:
    def __init__(self, parts: Parts, talks: Conversations, results: Results, adapter: DeviceAgentAdapter) -> None:
        self._parts = parts
        self._talks = talks
        self._results = results
        self._adapter = adapter
        self._speakers: dict[str, str] = {}  # device ids by conversation
        self._waiting: dict[str, deque[Spoke]] = {}  # by device, so that each one's requests keep their order
        self._next: asyncio.Queue[str] = asyncio.Queue()
        self._counts: Counter[str] = Counter()

    async def load(self) -> None:
        self._speakers = await self._parts.database.read(conversations.speakers)
        self._results.listeners.append(self._forward)
        self._parts.hub.handlers[Spoke] = self._heard
        self._parts.hub.inbox.take(self._adapter, self._adapter.listen_for_text())

    def _heard(self, _adapter: Adapter, request: Spoke) -> None:
        if self._parts.hub.registry.get(request.device) is None:
            return
        if not self._counts:
            self._parts.clock.call_later(60, self._counts.clear)
        self._counts[request.device] += 1
        if (count := self._counts[request.device]) > MAX_REQUESTS_PER_MINUTE:
            # Said once, so that a device that answers every reply cannot keep a loop going.
            if count == MAX_REQUESTS_PER_MINUTE + 1:
                self._reply(request, f"Over {MAX_REQUESTS_PER_MINUTE} requests in a minute; the rest are ignored.")
        elif request.device in self._waiting:
            self._waiting[request.device].append(request)
        elif len(self._waiting) >= MAX_WAITING:
            self._reply(request, "The gateway is busy, and nothing was done; try again in a minute.")
        else:
            self._waiting[request.device] = deque([request])
            self._next.put_nowait(request.device)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as workers:
            for _ in range(_AT_A_TIME):
                workers.create_task(self._work())

    async def _work(self) -> None:
        while True:
            device = await self._next.get()
            while self._waiting[device]:
                request = self._waiting[device].popleft()
                try:
                    self._reply(request, *await self._answer(request))
                except GatewayError as problem:
                    self._reply(request, str(problem))
                except Exception:
                    log.exception("device_chat.failed", device_id=device)
                    self._reply(request, "The gateway failed on this request; its log has the details.")
            del self._waiting[device]

    async def _answer(self, request: Spoke) -> tuple[str, Sequence[str]]:
        try:
            message = NewMessage(text=request.text, key=request.fingerprint)
        except ValidationError:
            raise Refused(f"The prompt must be 1 to {MAX_INSTRUCTION_LENGTH:,} characters of plain text.") from None
        device = self._parts.hub.registry.find(request.device)
        opening = NewConversation(devices=(device.id,), timezone=device.label.timezone)
        conversation_id = (await self._talks.start(ADMIN, opening, device.id))["id"]
        self._speakers[conversation_id] = device.id
        if not request.dated and await self._just_done(conversation_id, request):
            raise Refused(
                "That repeats a request from a moment ago, and was not done again; give each a new requestId."
            )
        reply = await self._talks.say(ADMIN, conversation_id, message, anew=not request.dated)
        return reply["reply"], reply["task_ids"]

    async def _just_done(self, conversation_id: str, request: Spoke) -> bool:
        found = await self._parts.database.read(conversations.read, conversation_id, limit=1, key=request.fingerprint)
        recent = [earlier for earlier in found if abs(self._parts.clock.now() - earlier.at) <= REPEAT_WINDOW_MS]
        return any(earlier.task_ids or earlier.role == Role.USER for earlier in recent)

    def _reply(self, request: Spoke, text: str, task_ids: Sequence[str] = ()) -> None:
        self._publish(request.device, "reply", text, task_ids, sessionId=request.session, requestId=request.request_id)

    def _forward(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if message.role in (Role.RESULT, Role.REMINDER) and (device := self._speakers.get(message.conversation_id)):
                self._publish(
                    device, message.role, message.text, message.task_ids, runId=message_view(message)["run_id"]
                )

    def _publish(self, device: str, kind: str, text: str, task_ids: Sequence[str], **ids: str | None) -> None:
        document = {"type": kind, "text": text, "taskIds": task_ids, **ids, "ts": self._parts.clock.now()}
        self._parts.hub.publish(self._adapter.text_reply(device, document))
