"""The list of schedules, one task, and what can be done to them."""

from aiohttp import web

from gateway.console.formats import counted, link
from gateway.console.listings import is_programme, run_rows, task_rows, task_traits
from gateway.console.visit import Pages, Visit, done
from gateway.domain import ids
from gateway.domain.errors import Refused
from gateway.service.history import RunQuery
from gateway.service.planning.pauses import PauseMany, PauseTerms, Selection
from gateway.service.task_requests import TaskChange, TaskQuery

_TASKS = 50
_RUNS = 15

pages = Pages()


@pages.get("/tasks")
async def tasks_page(visit: Visit) -> web.Response:
    query = TaskQuery(**{"view": "active"} | visit.given("view", "status", "device", "q", "cursor"), limit=_TASKS)
    page = await visit.service.tasks.list(visit.caller, query)
    rows = await task_rows(visit, page["items"])
    return visit.render("tasks.html", tasks=rows, cursor=page["next_cursor"], view=query.view)


@pages.post("/tasks")
async def switch_many(visit: Visit) -> web.Response:
    pauses, chosen = visit.service.planning.pauses, tuple(visit.every("tasks"))
    if not chosen:
        raise Refused("No task is selected; tick some first.")
    if visit.text("do") == "resume":
        verb, result = "Resumed", await pauses.resume_many(visit.caller, Selection(tasks=chosen))
    else:
        verb, result = "Paused", await pauses.pause_many(visit.caller, PauseMany(tasks=chosen, **visit.given("until")))
    left = f" {result['unchanged']:,} needed no change." if result["unchanged"] else ""
    return done(f"{verb} {counted(result['changed'], 'task')}.{left}")


@pages.get("/tasks/{id}")
async def task_page(visit: Visit, id: str) -> web.Response:
    service, caller = visit.service, visit.caller
    (task,) = await service.fleet.coverage.placed([await service.tasks.get(caller, id)])
    history = await service.history.runs(caller, RunQuery(limit=_RUNS), id)
    return visit.render(
        "task.html",
        task={**task, **task_traits(task)},
        runs=await run_rows(visit, history["items"]),
        cursor=history["next_cursor"],
        is_programme=is_programme(task),
    )


@pages.post("/tasks/{id}/pause")
async def pause(visit: Visit, id: str) -> web.Response:
    await visit.service.planning.pauses.pause(visit.caller, id, PauseTerms(**visit.given("until")))
    return done(f"Paused {id}.")


@pages.post("/tasks/{id}/resume")
async def resume(visit: Visit, id: str) -> web.Response:
    await visit.service.tasks.resume(visit.caller, id)
    return done(f"Resumed {id}.")


@pages.post("/tasks/{id}/run")
async def run_now(visit: Visit, id: str) -> web.Response:
    run, _ = await visit.service.tasks.run_now(visit.caller, id)
    return done(f"Started {ids.run_id(run.id)}.")


@pages.post("/tasks/{id}/skip")
async def skip(visit: Visit, id: str) -> web.Response:
    await visit.service.tasks.skip_next(visit.caller, id)
    return done("The next run will be skipped.")


@pages.post("/tasks/{id}/unskip")
async def unskip(visit: Visit, id: str) -> web.Response:
    await visit.service.tasks.unskip(visit.caller, id)
    return done("The next run will go ahead.")


@pages.post("/tasks/{id}/edit")
async def edit(visit: Visit, id: str) -> web.Response:
    """Only what was changed in the form is sent on, since giving a schedule again would restart it."""
    names = ("name", "instruction", "ask", "when", "timezone", "on_failure", "timeout_seconds")
    changes = {name: visit.text(name) or None for name in names if visit.text(name) != visit.text(f"was_{name}")}
    if not changes:
        return done("Nothing was changed.")
    task = await visit.service.tasks.edit(visit.caller, id, TaskChange.model_validate(changes))
    return done(" ".join(["Saved.", *task.get("warnings", [])]))


@pages.post("/tasks/{id}/cancel")
async def cancel(visit: Visit, id: str) -> web.Response:
    await visit.service.tasks.cancel(visit.caller, id)
    return done(f"Cancelled {id}.")


@pages.post("/tasks/{id}/delete")
async def delete(visit: Visit, id: str) -> web.Response:
    await visit.service.tasks.delete(visit.caller, id)
    return done(f"Deleted {id}.", link("tasks"))
