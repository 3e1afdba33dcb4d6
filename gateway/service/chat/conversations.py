"""Starting, reading and deleting conversations, and taking turns in them."""

import asyncio
from dataclasses import replace
from weakref import WeakValueDictionary

from sqlalchemy import Connection

from gateway.domain.errors import Conflict, Forbidden
from gateway.service import drafting
from gateway.service.access import Caller, TokenKind
from gateway.service.chat.dialogue import Dialogue
from gateway.service.chat.memory import Memory, Turn
from gateway.service.chat.results import Results
from gateway.service.chat.views import (
    ConversationView,
    MessageQuery,
    MessageView,
    NewConversation,
    NewMessage,
    ReplyView,
    conversation_view,
    message_view,
    reply_view,
)
from gateway.service.core import Core
from gateway.service.fields import Page, PageQuery, page_of
from gateway.service.parts import Parts
from gateway.store import conversations
from gateway.store.conversations import Conversation, Message, Role

MAX_CONVERSATIONS_PER_OWNER = 10_000
# After this long a message neither answers the last question nor calls the last task "it".
ATTENTION_MS = 30 * 60_000

_CUT_OFF = "This message came before, and the gateway stopped before replying. List the tasks to see what was done."


def within(caller: Caller, conversation: Conversation) -> Caller:
    """Whoever speaks, what lands in a conversation must be fit for its owner to read."""
    return caller if conversation.owner is None else replace(caller, kind=TokenKind.AGENT, agent=conversation.owner)


class Conversations:
    def __init__(self, parts: Parts, core: Core, results: Results) -> None:
        self._parts = parts
        self._database = parts.database
        self._agents = core.agents
        self._results = results
        self._dialogue = Dialogue(parts, core, results)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def turn_in(self, conversation_id: str) -> asyncio.Lock:
        return self._turns.setdefault(conversation_id, asyncio.Lock())

    async def start(self, caller: Caller, request: NewConversation, device: str | None = None) -> ConversationView:
        agent, now = self._agents.acting_for(caller, request.agent), self._parts.clock.now()
        memory = Memory(devices=tuple(drafting.select(self._agents.directory(agent), request.devices, ())))
        new = Conversation(
            "", 0, caller.agent, agent, request.key, device, request.title, request.timezone, now, now, memory.dump()
        )

        def write(connection: Connection) -> Conversation:
            if existing := conversations.twin(connection, new):
                return existing
            if not device and conversations.count_owned(connection, new.owner) >= MAX_CONVERSATIONS_PER_OWNER:
                raise Conflict(
                    f"There are {MAX_CONVERSATIONS_PER_OWNER:,} conversations, which is the limit; delete some."
                )
            return conversations.create(connection, new)

        conversation = await self._database.write(write)
        self._results.start()
        if request.text is None:
            return conversation_view(conversation)
        # Repeating a keyed creation must not repeat its message.
        reply = await self.say(caller, conversation.id, NewMessage(text=request.text, key=request.key))
        return {**await self.get(caller, conversation.id), "reply": reply["reply"], "task_ids": reply["task_ids"]}

    async def get(self, caller: Caller, conversation_id: str) -> ConversationView:
        return conversation_view(await self._database.read(conversations.get, conversation_id, caller.agent))

    async def list(self, caller: Caller, query: PageQuery) -> Page[ConversationView]:
        """Newest first."""
        (before,) = query.position() or (None,)
        found = await self._database.read(conversations.page, before, query.limit + 1, caller.agent)
        return page_of(found, query.limit, lambda conversation: conversation.number, conversation_view)

    async def delete(self, caller: Caller, conversation_id: str) -> None:
        """Its tasks go on."""

        def write(connection: Connection) -> None:
            conversations.remove(connection, conversations.get(connection, conversation_id, caller.agent).id)

        async with self.turn_in(conversation_id):
            await self._database.write(write)

    async def messages(self, caller: Caller, conversation_id: str, query: MessageQuery) -> Page[MessageView]:
        (position,) = query.position() or (None,)
        span = {"before": position} if query.after is None else {"after": max(query.after, position or 0)}
        await self._database.read(conversations.get, conversation_id, caller.agent)
        await self._results.catch_up()
        found = await self._database.read(
            lambda connection: conversations.read(connection, conversation_id, limit=query.limit + 1, key=None, **span)
        )
        return page_of(found, query.limit, lambda message: message.id, message_view)

    async def say(self, caller: Caller, conversation_id: str, message: NewMessage, *, anew: bool = False) -> ReplyView:
        """With `anew`, the key is recorded but an earlier use of it does not count."""

        async def take_turn() -> ReplyView:
            async with self.turn_in(conversation_id):
                conversation = await self._database.read(conversations.get, conversation_id, caller.agent)
                if message.key and not anew and (earlier := await self._earlier_reply(conversation_id, message)):
                    return reply_view(earlier)
                try:
                    return reply_view(await self._reply(caller, conversation, message))
                finally:
                    self._results.release(conversation_id)

        # A client that hangs up must not leave a task made and its reply unwritten.
        return await asyncio.shield(take_turn())

    async def _earlier_reply(self, conversation_id: str, message: NewMessage) -> Message | None:
        found = await self._database.read(conversations.read, conversation_id, limit=2, key=message.key)
        if any(earlier.role == Role.USER and earlier.text != message.text for earlier in found):
            raise Conflict("That key belongs to a message with another text; use a new key.")
        if found and found[0].role == Role.USER:
            return found[0]._replace(text=_CUT_OFF)
        return found[0] if found else None

    async def _reply(self, speaker: Caller, conversation: Conversation, message: NewMessage) -> Message:
        now, caller = self._parts.clock.now(), within(speaker, conversation)
        memory = Memory.model_validate_json(conversation.memory)
        if not 0 <= now - conversation.updated_at <= ATTENTION_MS:
            memory = Memory(devices=memory.devices)
        devices = memory.devices
        if message.devices is not None:
            devices = tuple(drafting.select(self._agents.directory(conversation.agent), message.devices, ()))
        if conversation.device and devices != (conversation.device,):
            raise Forbidden(f"This conversation is confined to {conversation.device}; start another for other devices.")
        # The question is used up on disk before its answer acts, so that a crash cannot let it act twice.
        title = conversation.title or drafting.default_name(message.text)
        said = Message(0, conversation.id, Role.USER, now, message.text, message.key)
        await self._record(said, Memory(devices=devices), title=title)

        turn = Turn(caller, conversation, devices, memory.focus, now, conversation.timezone or self._parts.timezone)
        answer = await self._dialogue.answer(turn, message.text, memory.question)

        question = answer.question
        if question:
            question.text = question.text or answer.text
        choices = [] if question is None else ["yes", "no"] if question.confirming else list(question.choices)
        at = self._parts.clock.now()
        reply = Message(
            0, conversation.id, Role.ASSISTANT, at, answer.text, message.key, answer.run, answer.task_ids, choices
        )
        return await self._record(reply, Memory(devices=devices, focus=answer.focus, question=question))

    async def _record(self, message: Message, memory: Memory, **changes: str) -> Message:
        def write(connection: Connection) -> Message:
            conversations.change(
                connection, message.conversation_id, memory=memory.dump(), updated_at=message.at, **changes
            )
            return conversations.add(connection, [message])[0]

        stored = await self._database.write(write)
        self._results.announce([stored])
        return stored
