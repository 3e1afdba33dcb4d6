from gateway.api.routing import Reply, Routes
from gateway.service.access import Caller, Need
from gateway.service.fields import Page
from gateway.service.fleet.coverage import PlacedTaskView
from gateway.service.fleet.retries import RunNowQuery, StartedRunView
from gateway.service.planning.pauses import PauseTerms
from gateway.service.preview import PreviewView
from gateway.service.service import Service
from gateway.service.slicing import in_slices
from gateway.service.task_requests import DeleteQuery, NewTask, PreviewRequest, TaskBatch, TaskChange, TaskQuery
from gateway.service.task_views import TaskView

routes = Routes()


@routes.add("POST", "/tasks", Need.WRITE, 201, 200)
async def create_task(service: Service, caller: Caller, body: NewTask) -> Reply[TaskView]:
    """Create a task. The same `key` with the same body gives 200 and the same task."""
    (created,) = await service.creation.create(caller, [body])
    return Reply(201 if created.is_new else 200, created.task)


@routes.add("POST", "/tasks/batch", Need.WRITE, 201)
async def create_tasks(service: Service, caller: Caller, body: TaskBatch) -> Page[TaskView]:
    """Create up to 1,000 tasks, all or none. An item in local time makes one task for each zone."""
    created = await service.fleet.zones.create_batch(service.creation, caller, body.items)
    return {"items": [task for task, _ in created], "next_cursor": None}


@routes.add("POST", "/preview", Need.READ)
async def preview_task(service: Service, caller: Caller, body: PreviewRequest) -> PreviewView:
    """Show what a task would do. Nothing is stored or sent."""
    return await service.previews.preview(caller, body)


@routes.add("POST", "/preview/zones", Need.READ)
async def preview_zones(service: Service, caller: Caller, body: PreviewRequest) -> Page[PreviewView]:
    """Like /preview, with an item for each task that the batch call would make."""
    parts = service.fleet.zones.split(caller, body)
    return {
        "items": [await service.previews.preview(caller, part) async for part in in_slices(parts)],
        "next_cursor": None,
    }


@routes.add("GET", "/tasks", Need.READ)
async def list_tasks(service: Service, caller: Caller, query: TaskQuery) -> Page[PlacedTaskView]:
    page = await service.tasks.list(caller, query)
    return {"items": await service.fleet.coverage.placed(page["items"]), "next_cursor": page["next_cursor"]}


@routes.add("GET", "/tasks/{id}", Need.READ)
async def get_task(service: Service, caller: Caller, id: str) -> PlacedTaskView:
    return (await service.fleet.coverage.placed([await service.tasks.get(caller, id)]))[0]


@routes.add("PATCH", "/tasks/{id}", Need.WRITE)
async def change_task(service: Service, caller: Caller, id: str, body: TaskChange) -> TaskView:
    return await service.tasks.edit(caller, id, body)


@routes.add("DELETE", "/tasks/{id}", Need.WRITE, 204)
async def delete_task(service: Service, caller: Caller, id: str, query: DeleteQuery) -> None:
    """Delete a task with its history and logs."""
    await service.tasks.delete(caller, id, drop_follow_ups=query.drop_follow_ups)


@routes.add("POST", "/tasks/{id}/pause", Need.WRITE)
async def pause_task(service: Service, caller: Caller, id: str, body: PauseTerms) -> TaskView:
    """Pause a task. With `until` it resumes by itself."""
    return await service.planning.pauses.pause(caller, id, body)


@routes.add("POST", "/tasks/{id}/resume", Need.WRITE)
async def resume_task(service: Service, caller: Caller, id: str) -> TaskView:
    return await service.tasks.resume(caller, id)


@routes.add("POST", "/tasks/{id}/cancel", Need.WRITE)
async def cancel_task(service: Service, caller: Caller, id: str) -> TaskView:
    return await service.tasks.cancel(caller, id)


@routes.add("POST", "/tasks/{id}/run", Need.FIRE, 202)
async def run_task(service: Service, caller: Caller, id: str, query: RunNowQuery) -> StartedRunView:
    """Run a task now, leaving its schedule alone."""
    caller.require_task(id)
    if query.only_failed:
        caller.require(Need.WRITE)
        run, task, left_out = await service.fleet.retries.run_failed(caller, id)
    else:
        (run, task), left_out = await service.tasks.run_now(caller, id), []
    return {**service.history.view(run, task.timezone), "left_out": left_out}
