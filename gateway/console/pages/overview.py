"""The first page: how the gateway is, what is next, and what failed."""

from aiohttp import web

from gateway.console.device_cards import card
from gateway.console.formats import instant
from gateway.console.listings import run_rows
from gateway.console.visit import Pages, Visit
from gateway.domain import ids
from gateway.domain.runs import RunStatus
from gateway.service.history import RunQuery
from gateway.service.task_requests import TaskQuery
from gateway.service.task_views import timestamp
from gateway.store import overview

_ROWS = 6
_LATELY_MS = 7 * 86_400_000

pages = Pages()


@pages.get("/")
async def overview_page(visit: Visit) -> web.Response:
    service, caller = visit.service, visit.caller
    due = await visit.parts.database.read(overview.next_due, caller.agent, _ROWS)
    failed = await service.history.runs(caller, RunQuery(status=RunStatus.FAILED, limit=_ROWS // 2 + 1))
    recent = await service.history.runs(caller, RunQuery(limit=_ROWS))
    since = visit.parts.clock.now() - _LATELY_MS
    devices = service.agents.directory(caller.agent).listed()
    return visit.render(
        "overview.html",
        status_view=await service.status.status(caller),
        trouble=visit.parts.scheduler.trouble() or next(iter(service.status.failing_loops), None),
        usage=visit.meter.usage() if caller.agent is None else None,
        upcoming=[
            one._asdict() | {"id": ids.task_id(one.task_id), "at": timestamp(one.at, one.timezone)} for one in due
        ],
        failed=await run_rows(visit, [run for run in failed["items"] if instant(run["due_at"]) >= since]),
        recent=await run_rows(visit, recent["items"]),
        has_tasks=bool(due or (await service.tasks.list(caller, TaskQuery(limit=1)))["items"]),
        cards=[card(device) for device in devices[:8]],
        device_count=len(devices),
    )
