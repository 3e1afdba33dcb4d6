"""Runs and log lines."""

from aiohttp import web
from pydantic import BaseModel, NonNegativeInt

from gateway.console.listings import run_rows
from gateway.console.visit import Pages, Visit
from gateway.domain.errors import NotFound
from gateway.service.history import LogQuery, RunQuery

_RUNS = 30
_LINES = 100

pages = Pages()


class _Excerpt(BaseModel):
    start: NonNegativeInt = 0


@pages.get("/runs")
async def runs_page(visit: Visit) -> web.Response:
    query = RunQuery(limit=_RUNS, **visit.given("status", "cursor"))
    page = await visit.service.history.runs(visit.caller, query, visit.text("task") or None)
    return visit.render("runs.html", runs=await run_rows(visit, page["items"]), cursor=page["next_cursor"])


@pages.get("/runs/{id}")
async def run_page(visit: Visit, id: str) -> web.Response:
    rows = await run_rows(visit, [await visit.service.history.run(visit.caller, id)])
    if not rows:
        raise NotFound(f"The task of {id} has just been deleted, and its runs with it.")
    run, start = rows[0], _Excerpt(**visit.given("start")).start
    longest = max(len(run["actions"]), len(run["transcript"]))
    return visit.render("run.html", run=run, start=start if start < longest else 0)


@pages.get("/logs")
async def logs_page(visit: Visit) -> web.Response:
    service, caller = visit.service, visit.caller
    if not visit.text("task_id"):
        recent = await run_rows(visit, (await service.history.runs(caller, RunQuery(limit=_RUNS)))["items"])
        return visit.render("logs.html", task=None, lately={run["task_id"]: run["task"].name for run in recent})
    query = LogQuery(limit=_LINES, **visit.given("task_id", "cursor"))
    task, page = await service.tasks.get(caller, query.task_id), await service.history.logs(caller, query)
    return visit.render("logs.html", task=task, lines=page["items"], cursor=page["next_cursor"])
