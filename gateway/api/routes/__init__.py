"""Every route, one module to a subject. Each module here lists its own in `routes`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from gateway.api import openapi
from gateway.api.routing import Route, Routes
from gateway.service.access import Need

_own = Routes()


@cache
def _document() -> dict[str, Any]:
    return openapi.document(ROUTES)


@_own.add("GET", "/openapi.json", Need.NOTHING)
async def get_openapi() -> dict[str, Any]:
    """This document."""
    return _document()


ROUTES: list[Route] = [
    *(route for module in iter_modules(__path__) for route in import_module(f"{__name__}.{module.name}").routes),
    *_own,
]
