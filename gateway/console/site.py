"""The way in for every request: sign-in, cross-site checks, the token's limits, and errors."""

import re
import secrets
from urllib.parse import parse_qsl

import orjson
from aiohttp import web
from multidict import MultiDict
from pydantic import ValidationError

from gateway.api import problems
from gateway.api.routes.console import CONSOLE
from gateway.console.formats import link
from gateway.console.meter import Meter
from gateway.console.pages import PAGES
from gateway.console.rendering import Renderer
from gateway.console.sessions import Sessions, form_key
from gateway.console.visit import Page, Visit
from gateway.domain.errors import Forbidden, GatewayError, NotFound, Refused, quoted
from gateway.service.access import Need
from gateway.service.fields import Request
from gateway.service.parts import Parts
from gateway.service.service import Service

MAX_FORM_BYTES = 2**19
MAX_FORM_FIELDS = 2000

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(self, service: Service, parts: Parts) -> None:
        self._service = service
        self._parts = parts
        self._renderer = Renderer()
        self._meter = Meter()
        self.sessions = Sessions(parts, service.access)
        self._router = web.UrlDispatcher()
        self._pages: dict[web.AbstractRoute, Page] = {}
        for page in PAGES:
            path = CONSOLE + re.sub(r"\{(\w+)\}", r"{\1:[^/]+}", page.path)
            self._pages[self._router.add_route(page.method, path, page.handler)] = page

    async def serve(self, request: web.Request) -> web.StreamResponse:
        visit = Visit(request, self._service, self._parts, self.sessions, self._renderer, self._meter)
        try:
            response = await self._answer(visit)
        except GatewayError as error:
            response = _refusal(visit, problems.from_error(error))
        except ValidationError as error:
            response = _refusal(visit, problems.from_validation(error, Request))
        if not response.prepared:
            response.headers.update({name: value for name, value in _HEADERS.items() if name not in response.headers})
        return response

    async def _answer(self, visit: Visit) -> web.StreamResponse:
        request = visit.request
        found = await self._router.resolve(request)
        page = self._pages.get(found.route)
        if page is None or page.need is not Need.NOTHING:
            visit.signed_in = self.sessions.caller(visit.secret)
        if page is None or not all(map(str.isprintable, found.values())):
            raise NotFound(f"The console has no page at {quoted(request.path)}.")
        if visit.signed_in:
            visit.signed_in.require(page.need)
        if request.method == "POST":
            _require_same_origin(visit)
            visit.fields = await _form(request)
        else:
            visit.fields = MultiDict(request.query)
        return await page.handler(visit, **found)


def _require_same_origin(visit: Visit) -> None:
    """Both checks hold for any change; signing in has no session yet, and so only the first."""
    headers = visit.request.headers
    if site := headers.get("Sec-Fetch-Site"):
        ours = site == "same-origin"
    else:
        ours = headers.get("Origin", "").partition("://")[2] == visit.request.host
    if not ours:
        raise Forbidden("This request came from another site, so nothing was changed; use the console's own pages.")
    sent = headers.get("X-Form-Key", "").encode(errors="replace")
    if visit.signed_in and not secrets.compare_digest(sent, form_key(visit.secret).encode()):
        raise Forbidden("This page is from an earlier sign-in, so nothing was changed; reload it and try again.")


async def _form(request: web.Request) -> MultiDict[str]:
    try:
        body = await request.clone(client_max_size=MAX_FORM_BYTES).read()
        return MultiDict(parse_qsl(body.decode(), True, max_num_fields=MAX_FORM_FIELDS, errors="strict"))
    except (ValueError, web.HTTPRequestEntityTooLarge):
        limits = f"{MAX_FORM_BYTES // 1024} KiB and {MAX_FORM_FIELDS:,} fields"
        raise Refused(f"A form must be UTF-8 within {limits}; choose many devices by their tag.") from None


def _refusal(visit: Visit, problem: web.Response) -> web.Response:
    """Scripts get the API's problem document, and a person who opened a page gets a page."""
    request = visit.request
    if request.method != "GET" or "text/html" not in request.headers.get("Accept", ""):
        return problem
    if problem.status == web.HTTPUnauthorized.status_code:
        wanted = None if request.path == link() else str(request.rel_url)
        return web.Response(status=303, headers={"Location": link("sign-in", next=wanted)})
    return visit.render("error.html", status=problem.status, problem=orjson.loads(problem.text or "{}"))
