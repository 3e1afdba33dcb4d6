"""Conversations and approvals."""

from aiohttp import web

from gateway.console.formats import link
from gateway.console.listings import device_choices
from gateway.console.visit import Pages, Visit, done
from gateway.service.chat.views import ConversationView, MessageQuery, NewConversation, NewMessage
from gateway.service.fields import PageQuery

_CONVERSATIONS = 30
_MESSAGES = 100

pages = Pages()


async def _chat_page(visit: Visit, conversation: ConversationView | None) -> web.Response:
    conversations, caller = visit.service.chat.conversations, visit.caller
    listed = await conversations.list(caller, PageQuery(limit=_CONVERSATIONS, cursor=visit.text("before") or None))
    query = MessageQuery(limit=_MESSAGES, **visit.given("cursor"))
    said = await conversations.messages(caller, conversation["id"], query) if conversation else None
    return visit.render(
        "chat.html",
        conversation=conversation,
        conversations=listed,
        messages=said["items"][::-1] if said else [],
        cursor=said and said["next_cursor"],
        choices=device_choices(visit, conversation["devices"] if conversation else visit.every("devices")),
    )


@pages.get("/chat")
async def new_chat_page(visit: Visit) -> web.Response:
    return await _chat_page(visit, None)


@pages.get("/chat/{id}")
async def chat_page(visit: Visit, id: str) -> web.Response:
    return await _chat_page(visit, await visit.service.chat.conversations.get(visit.caller, id))


@pages.post("/chat")
async def start(visit: Visit) -> web.Response:
    request = NewConversation(text=visit.text("text"), devices=tuple(visit.every("devices")), **visit.given("key"))
    conversation = await visit.service.chat.conversations.start(visit.caller, request)
    return done(go=link("chat", conversation["id"]))


@pages.post("/chat/{id}")
async def say(visit: Visit, id: str) -> web.Response:
    message = NewMessage(text=visit.text("text"), devices=tuple(visit.every("devices")), **visit.given("key"))
    await visit.service.chat.conversations.say(visit.caller, id, message)
    return done()


@pages.post("/chat/{id}/delete")
async def delete(visit: Visit, id: str) -> web.Response:
    await visit.service.chat.conversations.delete(visit.caller, id)
    return done("The conversation is deleted. Its tasks go on.", link("chat"))


@pages.post("/approvals/{id}/approve")
async def approve(visit: Visit, id: str) -> web.Response:
    return done(f"Approved: {visit.service.approvals.approve(visit.caller, id)['summary']}")


@pages.post("/approvals/{id}/deny")
async def deny(visit: Visit, id: str) -> web.Response:
    return done(f"Denied: {visit.service.approvals.deny(visit.caller, id)['summary']}")
