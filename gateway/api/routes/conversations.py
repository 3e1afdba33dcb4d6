from gateway.api.routing import Routes
from gateway.service.access import Caller, Need
from gateway.service.chat.schedules import NewSchedule, ScheduleView
from gateway.service.chat.views import (
    ConversationView,
    MessageQuery,
    MessageView,
    NewConversation,
    NewMessage,
    ReplyView,
)
from gateway.service.fields import Page, PageQuery
from gateway.service.service import Service
from gateway.service.task_requests import TaskChange

routes = Routes()


@routes.add("POST", "/conversations", Need.WRITE, 201)
async def start_conversation(service: Service, caller: Caller, body: NewConversation) -> ConversationView:
    return await service.chat.conversations.start(caller, body)


@routes.add("GET", "/conversations", Need.READ)
async def list_conversations(service: Service, caller: Caller, query: PageQuery) -> Page[ConversationView]:
    """Conversations, newest first."""
    return await service.chat.conversations.list(caller, query)


@routes.add("GET", "/conversations/{id}", Need.READ)
async def get_conversation(service: Service, caller: Caller, id: str) -> ConversationView:
    return await service.chat.conversations.get(caller, id)


@routes.add("DELETE", "/conversations/{id}", Need.WRITE, 204)
async def delete_conversation(service: Service, caller: Caller, id: str) -> None:
    """Delete a conversation and its messages. Its tasks go on."""
    await service.chat.conversations.delete(caller, id)


@routes.add("POST", "/conversations/{id}/messages", Need.WRITE)
async def send_message(service: Service, caller: Caller, id: str, body: NewMessage) -> ReplyView:
    """Say something. A refusal or a question is a reply too."""
    return await service.chat.conversations.say(caller, id, body)


@routes.add("GET", "/conversations/{id}/messages", Need.READ)
async def list_messages(service: Service, caller: Caller, id: str, query: MessageQuery) -> Page[MessageView]:
    """What was said, and the results of the conversation's tasks. Newest first or, with `after`, oldest first."""
    return await service.chat.conversations.messages(caller, id, query)


@routes.add("GET", "/conversations/{id}/schedules", Need.READ)
async def list_schedules(service: Service, caller: Caller, id: str) -> Page[ScheduleView]:
    """A conversation's active tasks."""
    return await service.chat.schedules.list(caller, id)


@routes.add("POST", "/conversations/{id}/schedules", Need.WRITE)
async def put_schedule(service: Service, caller: Caller, id: str, body: NewSchedule) -> Page[ScheduleView]:
    """Create or replace a task on a model's behalf, within the limits for models."""
    return await service.chat.schedules.put(caller, id, body)


@routes.add("PATCH", "/conversations/{id}/schedules/{schedule}", Need.WRITE)
async def change_schedule(service: Service, caller: Caller, id: str, schedule: str, body: TaskChange) -> ScheduleView:
    """Change the task with this id on a model's behalf, within the limits for models."""
    return await service.chat.schedules.change(caller, id, schedule, body)


@routes.add("DELETE", "/conversations/{id}/schedules/{schedule}", Need.WRITE)
async def remove_schedule(service: Service, caller: Caller, id: str, schedule: str) -> Page[ScheduleView]:
    """Cancel a conversation's task, by schedule id or task id."""
    return await service.chat.schedules.remove(caller, id, schedule)
