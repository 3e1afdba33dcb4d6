from gateway.api.routing import Reply, Routes
from gateway.service.access import Caller, Need
from gateway.service.fields import Page
from gateway.service.history import RunView
from gateway.service.preview import PreviewView
from gateway.service.service import Service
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
    """Create up to 1,000 tasks, all or none."""
    created = await service.creation.create(caller, body.items, batch=True)
    return {"items": [task for task, _ in created], "next_cursor": None}


@routes.add("POST", "/preview", Need.READ)
async def preview_task(service: Service, caller: Caller, body: PreviewRequest) -> PreviewView:
    """Show what a task would do. Nothing is stored or sent."""
    return await service.previews.preview(caller, body)


@routes.add("GET", "/tasks", Need.READ)
async def list_tasks(service: Service, caller: Caller, query: TaskQuery) -> Page[TaskView]:
    return await service.tasks.list(caller, query)


@routes.add("GET", "/tasks/{id}", Need.READ)
async def get_task(service: Service, caller: Caller, id: str) -> TaskView:
    return await service.tasks.get(caller, id)


@routes.add("PATCH", "/tasks/{id}", Need.WRITE)
async def change_task(service: Service, caller: Caller, id: str, body: TaskChange) -> TaskView:
    return await service.tasks.edit(caller, id, body)


@routes.add("DELETE", "/tasks/{id}", Need.WRITE, 204)
async def delete_task(service: Service, caller: Caller, id: str, query: DeleteQuery) -> None:
    """Delete a task with its history and logs."""
    await service.tasks.delete(caller, id, drop_follow_ups=query.drop_follow_ups)


@routes.add("POST", "/tasks/{id}/pause", Need.WRITE)
async def pause_task(service: Service, caller: Caller, id: str) -> TaskView:
    return await service.tasks.pause(caller, id)


@routes.add("POST", "/tasks/{id}/resume", Need.WRITE)
async def resume_task(service: Service, caller: Caller, id: str) -> TaskView:
    return await service.tasks.resume(caller, id)


@routes.add("POST", "/tasks/{id}/cancel", Need.WRITE)
async def cancel_task(service: Service, caller: Caller, id: str) -> TaskView:
    return await service.tasks.cancel(caller, id)


@routes.add("POST", "/tasks/{id}/run", Need.WRITE, 202)
async def run_task(service: Service, caller: Caller, id: str) -> RunView:
    """Run a task now, leaving its schedule alone."""
    run, task = await service.tasks.run_now(caller, id)
    return service.history.view(run, task.timezone)
