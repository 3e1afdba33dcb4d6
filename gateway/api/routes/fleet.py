from aiohttp import web

from gateway.api.routing import Routes
from gateway.service.access import Caller, Need
from gateway.service.fields import Page
from gateway.service.fleet.importing import ImportQuery, ImportView
from gateway.service.fleet.readings import ReadingsQuery, ReadingsView
from gateway.service.fleet.recreation import RecreateRequest, RecreationView, ReplaceRequest
from gateway.service.service import Service

routes = Routes()


@routes.add("POST", "/devices/import", Need.ADMIN)
async def import_devices(service: Service, request: web.Request, query: ImportQuery) -> ImportView:
    """Set names, tags and zones, all or none. The body is CSV with the columns id, name, tags and timezone."""
    return await service.fleet.importing.labels(await request.read(), dry_run=query.dry_run)


@routes.add("POST", "/devices/{id}/replace", Need.ADMIN)
async def replace_device(service: Service, id: str, body: ReplaceRequest) -> RecreationView:
    """Move a device's name, tags, zone and tasks to its successor, in one step."""
    return await service.fleet.recreation.replace_device(id, body)


@routes.add("GET", "/devices/{id}/examples", Need.READ)
async def list_examples(service: Service, caller: Caller, id: str) -> Page[str]:
    """Sentences that work with this device selected."""
    return await service.fleet.examples.of(caller, id)


@routes.add("GET", "/devices/{id}/readings", Need.READ)
async def get_readings(service: Service, caller: Caller, id: str, query: ReadingsQuery) -> ReadingsView:
    """The history of one numeric property, in steps of five minutes or an hour."""
    return await service.fleet.readings.of(caller, id, query)


@routes.add("POST", "/tasks/{id}/recreate", Need.WRITE)
async def recreate_task(service: Service, caller: Caller, id: str, body: RecreateRequest) -> RecreationView:
    """Cancel a task and create it again for other devices, in one step that keeps its schedule."""
    return await service.fleet.recreation.recreate(caller, id, body)
