"""Signing in and out, static files, and the event stream."""

import re

from aiohttp import web

from gateway.api.routes.console import CONSOLE, LINKS
from gateway.api.routes.events import EventQuery, serve_events
from gateway.console.formats import link
from gateway.console.sessions import SESSION_SECONDS
from gateway.console.visit import Pages, Visit, cookie_name, done
from gateway.service.access import Need

pages = Pages()


@pages.get("/static/{version}/{name}", Need.NOTHING)
async def static_file(visit: Visit, version: str, name: str) -> web.Response:
    return visit.renderer.file(version, name)


@pages.get("/sign-in", Need.NOTHING)
async def sign_in_page(visit: Visit) -> web.Response:
    return visit.render("sign_in.html")


@pages.post("/sign-in", Need.NOTHING)
async def sign_in(visit: Visit) -> web.Response:
    request, code, wanted = visit.request, visit.text("code"), visit.text("next")
    secret = await visit.sessions.open(request.app[LINKS].redeem(code) if code else visit.text("token"))
    if visit.secret:
        await visit.sessions.close(visit.secret)
    response = done(go=wanted if re.fullmatch(rf"{CONSOLE}/([a-z][!-~]*)?", wanted) else link())
    # The origin also tells of HTTPS that ends at a proxy.
    secure = request.secure or request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(
        cookie_name(request),
        secret,
        max_age=SESSION_SECONDS,
        path=CONSOLE,
        httponly=True,
        samesite="Lax",
        secure=secure,
    )
    return response


@pages.post("/sign-out", Need.READ)
async def sign_out(visit: Visit) -> web.Response:
    await visit.sessions.close(visit.secret)
    response = done(go=link("sign-in"))
    response.del_cookie(cookie_name(visit.request), path=CONSOLE)
    return response


@pages.get("/events")
async def events(visit: Visit) -> web.StreamResponse:
    query = EventQuery(**visit.given("kinds", "conversation"))
    return await serve_events(visit.service, visit.request, query, lambda: visit.sessions.caller(visit.secret))
