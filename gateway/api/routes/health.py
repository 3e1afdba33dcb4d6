from gateway.api.routing import PREFIX, Routes
from gateway.service.access import Caller, Need
from gateway.service.service import Service
from gateway.service.status import HealthView, StatusView

routes = Routes(prefix="")


@routes.add("GET", "/healthz", Need.NOTHING)
async def get_health(service: Service) -> HealthView:
    """503 when due work is not being started."""
    return service.status.health()


@routes.add("GET", "/readyz", Need.NOTHING)
async def get_readiness(service: Service) -> HealthView:
    """503 also when the database or the broker is down."""
    return await service.status.readiness()


@routes.add("GET", PREFIX + "/status", Need.READ)
async def get_status(service: Service, caller: Caller) -> StatusView:
    return await service.status.status(caller)
