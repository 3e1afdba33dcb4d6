"""One-time links that sign a browser in to the console."""

import secrets
from typing import NamedTuple

from aiohttp import web
from typing_extensions import TypedDict

from gateway.api.routing import Routes, bearer_token
from gateway.domain.errors import Unauthenticated
from gateway.domain.time import Clock
from gateway.service.access import Caller, Need

CONSOLE = "/console"
LINK_SECONDS = 600
MAX_LINKS_PER_CALLER = 20

routes = Routes()


class _Link(NamedTuple):
    caller: Caller
    token: str
    made_at: float


class Links:
    """In memory only, so a restart voids them."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._by_code: dict[str, _Link] = {}

    def issue(self, caller: Caller, token: str) -> str:
        self._drop_expired()
        code = secrets.token_urlsafe(24)
        self._by_code[code] = _Link(caller, token, self._clock.elapsed())
        for oldest in [key for key, link in self._by_code.items() if link.caller == caller][:-MAX_LINKS_PER_CALLER]:
            del self._by_code[oldest]
        return code

    def redeem(self, code: str) -> str:
        """The token that asked for the link."""
        self._drop_expired()
        if link := self._by_code.pop(code, None):
            return link.token
        raise Unauthenticated("This link has been used or has expired; `gateway open` prints a new one.")

    def _drop_expired(self) -> None:
        oldest = self._clock.elapsed() - LINK_SECONDS
        self._by_code = {code: link for code, link in self._by_code.items() if link.made_at > oldest}


LINKS = web.AppKey("links", Links)


class LinkView(TypedDict):
    path: str
    expires_in_seconds: int


@routes.add("POST", "/console/links", Need.READ, 201)
async def create_console_link(request: web.Request, caller: Caller) -> LinkView:
    """A link that signs one browser in to the console, with this token's rights."""
    code = request.app[LINKS].issue(caller, bearer_token(request) or "")
    # A browser never sends the fragment, so no proxy logs the code and no link preview spends it.
    return {"path": f"{CONSOLE}/sign-in#{code}", "expires_in_seconds": LINK_SECONDS}
