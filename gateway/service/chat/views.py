"""Conversations as callers send and see them."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from gateway.domain import ids
from gateway.domain.time import iso
from gateway.service.chat.memory import Memory
from gateway.service.fields import DeviceName, Name, PageQuery, Request, Sentence, Timestamp, Zone
from gateway.store.conversations import Conversation, Message, Role

MAX_SELECTED = 1000


class NewMessage(Request):
    text: Sentence
    devices: tuple[DeviceName, ...] | None = Field(
        None, max_length=MAX_SELECTED, description="Ids or unique names. They stay selected; an empty list clears them."
    )
    key: Name | None = Field(None, description="A message whose key was used before is answered again, not done again.")


class NewConversation(Request):
    text: Sentence | None = Field(None, description="A first message.")
    devices: tuple[DeviceName, ...] = Field((), max_length=MAX_SELECTED, description="Ids or unique names.")
    title: Name | None = Field(None, description="By default, the first message.")
    agent: Name | None = None
    timezone: Zone | None = Field(None, description="For a time that names no zone; by default the server's.")
    key: Name | None = Field(None, description="The same key gives the same conversation again.")


class MessageQuery(PageQuery):
    after: int | None = Field(None, ge=0, lt=10**18, description="Only messages with a higher id, oldest first.")


class ReplyView(TypedDict):
    reply: str
    task_ids: list[str]  # the tasks that were created, changed or shown
    choices: list[str]  # answers to offer, when the reply is a question
    message_id: int


class ConversationView(TypedDict):
    id: str
    title: str | None
    agent: str
    timezone: str | None
    devices: list[str]  # selected
    device: str | None  # the device that speaks in it, if one does
    created_at: Timestamp
    updated_at: Timestamp
    reply: NotRequired[str]  # these two only in the answer to a creation with `text`
    task_ids: NotRequired[list[str]]


class MessageView(TypedDict):
    id: int
    conversation_id: str
    role: Role
    at: Timestamp
    text: str
    task_ids: list[str]
    run_id: str | None
    choices: list[str]


def conversation_view(conversation: Conversation) -> ConversationView:
    return {
        "id": conversation.id,
        "title": conversation.title,
        "agent": conversation.agent,
        "timezone": conversation.timezone,
        "devices": list(Memory.model_validate_json(conversation.memory).devices),
        "device": conversation.device,
        "created_at": iso(conversation.created_at),
        "updated_at": iso(conversation.updated_at),
    }


def message_view(message: Message) -> MessageView:
    return {
        "id": message.id,
        "conversation_id": message.conversation_id,
        "role": Role(message.role),
        "at": iso(message.at),
        "text": message.text,
        "task_ids": list(message.task_ids),
        "run_id": None if message.run_id is None else ids.run_id(message.run_id),
        "choices": list(message.choices),
    }


def reply_view(message: Message) -> ReplyView:
    return {
        "reply": message.text,
        "task_ids": list(message.task_ids),
        "choices": list(message.choices),
        "message_id": message.id,
    }
