import asyncio
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web
from pydantic import Field

from gateway.api.routing import Routes, bearer_token
from gateway.domain.errors import Unauthenticated
from gateway.service.access import Caller, Need
from gateway.service.chat.events import KINDS, Stream, frame
from gateway.service.fields import Name, Request
from gateway.service.service import Service

STALLED_AFTER_SECONDS = 30
PING_SECONDS = 15

_CHECK_SECONDS = 1
_KIND = "|".join(KINDS)
_HEADERS = {"Content-Type": "text/event-stream", "Cache-Control": "no-store", "X-Accel-Buffering": "no"}

routes = Routes()


class EventQuery(Request):
    kinds: str = Field(",".join(KINDS), pattern=f"^({_KIND})(,({_KIND})){{0,9}}$", description="Separated by commas.")
    conversation: Name | None = Field(None, description="Leave out the messages of other conversations.")


@routes.add("GET", "/events", Need.READ)
async def stream_events(service: Service, request: web.Request, query: EventQuery) -> web.StreamResponse:
    """Server-sent events: `task`, `run`, `device`, `message`, `approval`, and `resync` when some were left out."""
    return await serve_events(service, request, query, lambda: service.access.authenticate(bearer_token(request)))


async def serve_events(
    service: Service, request: web.Request, query: EventQuery, authenticate: Callable[[], Caller]
) -> web.StreamResponse:
    """`authenticate` is asked again before each write, so that the stream ends with its token."""
    caller, kinds = authenticate(), sorted(set(query.kinds.split(",")))
    if query.conversation:
        await service.chat.conversations.get(caller, query.conversation)
    with service.chat.events.subscribe(caller, kinds, query.conversation) as stream:
        response = web.StreamResponse(headers=_HEADERS)
        await response.prepare(request)
        try:
            await response.write(b"retry: 2000\n" + frame("ready", {"kinds": kinds}))
            await _relay(stream, request, response, authenticate)
        except TimeoutError:
            # Closing politely would wait for the reader, and keep what it has not read in memory.
            if request.transport:
                request.transport.abort()
        except (Unauthenticated, ConnectionError):
            response.force_close()
    return response


async def _relay(
    stream: Stream, request: web.Request, response: web.StreamResponse, authenticate: Callable[[], Caller]
) -> None:
    quiet = 0
    while not stream.closed and request.transport:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CHECK_SECONDS):
                await stream.ready.wait()
        authenticate()
        quiet += _CHECK_SECONDS
        if (frames := stream.take()) or quiet >= PING_SECONDS:
            quiet = 0
            async with asyncio.timeout(STALLED_AFTER_SECONDS):
                await response.write(frames or b": ping\n\n")
