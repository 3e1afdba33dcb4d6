from typing import Any

from gateway.api.routing import Routes
from gateway.service.access import Caller, Need
from gateway.service.fields import Page
from gateway.service.history import LogQuery, RunQuery, RunView
from gateway.service.service import Service

routes = Routes()


@routes.add("GET", "/tasks/{id}/runs", Need.RUNS)
async def list_task_runs(service: Service, caller: Caller, id: str, query: RunQuery) -> Page[RunView]:
    """A task's runs, newest first."""
    caller.require_task(id)
    return await service.history.runs(caller, query, id)


@routes.add("GET", "/runs", Need.READ)
async def list_runs(service: Service, caller: Caller, query: RunQuery) -> Page[RunView]:
    """Runs, newest first."""
    return await service.history.runs(caller, query)


@routes.add("GET", "/runs/{id}", Need.RUNS)
async def get_run(service: Service, caller: Caller, id: str) -> RunView:
    run = await service.history.run(caller, id)
    caller.require_task(run["task_id"])
    return run


@routes.add("GET", "/logs", Need.READ)
async def list_logs(service: Service, caller: Caller, query: LogQuery) -> Page[dict[str, Any]]:
    """A task's log lines, newest first."""
    return await service.history.logs(caller, query)
