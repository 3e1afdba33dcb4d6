from gateway.api.routing import Routes
from gateway.service.access import Need
from gateway.service.fields import Page, PageQuery
from gateway.service.outlets.alerts import TestRequest, TestView
from gateway.service.outlets.courier import ChannelView
from gateway.service.service import Service

routes = Routes()


@routes.add("GET", "/channels", Need.ADMIN)
async def list_channels(service: Service, query: PageQuery) -> Page[ChannelView]:
    """The alert channels by name, and how delivery to each is going."""
    return service.outlets.alerts.channels(query)


@routes.add("POST", "/channels/test", Need.ADMIN)
async def try_channels(service: Service, body: TestRequest) -> Page[TestView]:
    """Send a test message, once, and wait for the outcome."""
    return await service.outlets.alerts.test(body)
