from gateway.api.routing import Routes
from gateway.domain.scope import Agent
from gateway.service.access import Caller, Need, NewToken, TokenView
from gateway.service.agents import AgentView
from gateway.service.fields import Page, PageQuery
from gateway.service.service import Service

routes = Routes()


@routes.add("GET", "/agents", Need.READ)
async def list_agents(service: Service, caller: Caller, query: PageQuery) -> Page[AgentView]:
    return service.agents.list(caller, query)


@routes.add("GET", "/agents/{id}", Need.READ)
async def get_agent(service: Service, caller: Caller, id: str) -> AgentView:
    return service.agents.get(caller, id)


@routes.add("PUT", "/agents/{id}", Need.ADMIN)
async def put_agent(service: Service, caller: Caller, id: str, body: Agent) -> AgentView:
    """Add or replace an agent. What it loses, its tasks lose at once."""
    return await service.agents.put(caller, id, body)


@routes.add("DELETE", "/agents/{id}", Need.ADMIN, 204)
async def delete_agent(service: Service, caller: Caller, id: str) -> None:
    """Delete an agent and revoke its tokens. Its tasks' runs then fail."""
    await service.agents.delete(caller, id)


@routes.add("GET", "/tokens", Need.ADMIN)
async def list_tokens(service: Service, query: PageQuery) -> Page[TokenView]:
    return service.access.list(query)


@routes.add("POST", "/tokens", Need.ADMIN, 201)
async def create_token(service: Service, body: NewToken) -> TokenView:
    """Create a token. This answer is the only place where it is shown."""
    return await service.access.create(body)


@routes.add("DELETE", "/tokens/{id}", Need.ADMIN, 204)
async def revoke_token(service: Service, id: str) -> None:
    await service.access.revoke(id)
