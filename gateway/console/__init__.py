from aiohttp import web

from gateway.service.parts import Parts
from gateway.service.service import Service


def mount(application: web.Application, service: Service, parts: Parts) -> None:
    pass
