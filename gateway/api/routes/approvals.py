from gateway.api.routing import Routes
from gateway.service.access import Caller, Need
from gateway.service.approvals import ApprovalView
from gateway.service.fields import Page, PageQuery
from gateway.service.service import Service

routes = Routes()


@routes.add("GET", "/approvals", Need.READ)
async def list_approvals(service: Service, caller: Caller, query: PageQuery) -> Page[ApprovalView]:
    """What runs are waiting to have approved, oldest first."""
    return service.approvals.pending(caller, query)


@routes.add("POST", "/approvals/{id}/approve", Need.WRITE)
async def approve(service: Service, caller: Caller, id: str) -> ApprovalView:
    """Let the listed commands leave, in this run only."""
    return service.approvals.approve(caller, id)


@routes.add("POST", "/approvals/{id}/deny", Need.WRITE)
async def deny(service: Service, caller: Caller, id: str) -> ApprovalView:
    """Record the listed commands as not sent."""
    return service.approvals.deny(caller, id)
