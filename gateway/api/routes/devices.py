from device_adapters.device_agent.spec import DeviceSpec
from gateway.api.routing import Routes
from gateway.service.access import Caller, Need
from gateway.service.devices import DeviceChange, DeviceQuery, DeviceView, StrayView
from gateway.service.fields import Page, PageQuery
from gateway.service.products import ProductQuery, ProductView
from gateway.service.service import Service

routes = Routes()


@routes.add("GET", "/devices", Need.READ)
async def list_devices(service: Service, caller: Caller, query: DeviceQuery) -> Page[DeviceView]:
    return service.devices.list(caller, query)


@routes.add("GET", "/devices/{id}", Need.READ)
async def get_device(service: Service, caller: Caller, id: str) -> DeviceView:
    """A device, by id or unique name."""
    return service.devices.get(caller, id)


@routes.add("PATCH", "/devices/{id}", Need.ADMIN)
async def change_device(service: Service, caller: Caller, id: str, body: DeviceChange) -> DeviceView:
    return await service.devices.change(caller, id, body)


@routes.add("DELETE", "/devices/{id}", Need.ADMIN, 204)
async def delete_device(service: Service, caller: Caller, id: str) -> None:
    await service.devices.delete(caller, id)


@routes.add("GET", "/unrecognised", Need.ADMIN)
async def list_unrecognised(service: Service) -> Page[StrayView]:
    """Recent messages that fit no product or device, with the reason."""
    return service.devices.unrecognised()


@routes.add("GET", "/products", Need.READ)
async def list_products(service: Service, query: PageQuery) -> Page[ProductView]:
    return service.products.list(query)


@routes.add("GET", "/products/{id}", Need.READ)
async def get_product(service: Service, id: str) -> ProductView:
    return service.products.get(id)


@routes.add("PUT", "/products/{id}", Need.ADMIN)
async def put_product(service: Service, id: str, body: DeviceSpec, query: ProductQuery) -> ProductView:
    """Add or replace a product's DeviceSpec. `breaks` lists the tasks that cannot run under it."""
    return await service.products.put(id, body, dry_run=query.dry_run)


@routes.add("DELETE", "/products/{id}", Need.ADMIN, 204)
async def delete_product(service: Service, id: str) -> None:
    await service.products.delete(id)
