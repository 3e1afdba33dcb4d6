"""A route is a typed function. Its annotations both validate requests and generate the OpenAPI document.

A handler may take `service`, `caller`, `body` (a model), `query` (a model), `request` and its path's parameters.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints

from aiohttp import web

from gateway.service.access import Need

PREFIX = "/api/v1"

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


def bearer_token(request: web.Request) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


class Reply(NamedTuple, Generic[T]):
    """An answer whose status is not the route's usual one."""

    status: int
    body: T


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    need: Need
    statuses: tuple[int, ...]  # of success; the first is the usual one
    handler: Callable[..., Awaitable[Any]]
    types: dict[str, Any]


class Routes(list[Route]):
    def __init__(self, prefix: str = PREFIX) -> None:
        super().__init__()
        self._prefix = prefix

    def add(self, method: str, path: str, need: Need, *statuses: int) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            types = get_type_hints(handler, include_extras=True)
            self.append(Route(method, self._prefix + path, need, statuses or (200,), handler, types))
            return handler

        return register
