"""The web console. Nothing more of it is imported until someone opens a page."""

import asyncio
from typing import TYPE_CHECKING

from aiohttp import web

from gateway.api.routes.console import CONSOLE, LINKS, Links
from gateway.service.parts import Parts
from gateway.service.service import Service

if TYPE_CHECKING:
    from gateway.console.site import Site


def mount(application: web.Application, service: Service, parts: Parts) -> None:
    site: Site | None = None
    loading = asyncio.Lock()

    def build() -> "Site":
        from gateway.console.site import Site

        return Site(service, parts)

    async def serve(request: web.Request) -> web.StreamResponse:
        nonlocal site
        async with loading:
            if site is None:
                # Compiling the templates takes long enough to make a run late.
                built = await asyncio.to_thread(build)
                await built.sessions.load()
                site = built
        return await site.serve(request)

    async def lead_in(_request: web.Request) -> web.Response:
        return web.Response(status=302, headers={"Location": f"{CONSOLE}/"})

    application[LINKS] = Links(parts.clock)
    application.router.add_get("/", lead_in)
    application.router.add_get(CONSOLE, lead_in)
    application.router.add_route("*", CONSOLE + "/{rest:.*}", serve)
