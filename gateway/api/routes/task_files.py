from aiohttp import web
from pydantic import ValidationError

from gateway.api import problems
from gateway.api.routing import Routes
from gateway.service.access import Caller, Need
from gateway.service.service import Service
from gateway.service.slicing import in_slices
from gateway.service.task_files.applying import ChangesetView, DifferenceView, Item, NewChangeset, Part, Placed
from gateway.service.task_files.entries import Entry
from gateway.service.task_files.exporting import ExportView
from gateway.service.task_files.history_csv import HistoryQuery

routes = Routes()

_CSV_HEADERS = {
    "Content-Type": "text/csv; charset=utf-8",
    "Content-Disposition": 'attachment; filename="history.csv"',
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


@routes.add("GET", "/export/tasks", Need.READ)
async def export_tasks(service: Service, caller: Caller) -> ExportView:
    """The scheduled and paused tasks, as a changeset takes them."""
    return await service.task_files.exporting.tasks(caller)


@routes.add("GET", "/export/history", Need.READ)
async def export_history(
    service: Service, caller: Caller, request: web.Request, query: HistoryQuery
) -> web.StreamResponse:
    """Runs as CSV, newest first."""
    pieces = service.task_files.history_csv(caller, query)
    first, response = await anext(pieces), web.StreamResponse(headers=_CSV_HEADERS)
    await response.prepare(request)
    try:
        await response.write(first)
        async for piece in pieces:
            await response.write(piece)
    except Exception:
        # It is too late for an error status, and a file that just ended would pass for the whole history.
        if request.transport:
            request.transport.abort()
        raise
    return response


@routes.add("POST", "/changesets", Need.ADMIN, 201)
async def begin_changeset(service: Service, body: NewChangeset) -> ChangesetView:
    """Begin to apply a file of tasks."""
    return await service.task_files.applying.begin(body)


@routes.add("POST", "/changesets/{id}/tasks", Need.ADMIN)
async def add_to_changeset(service: Service, id: str, body: Part) -> ChangesetView:
    """Add a part of the file. Mistakes in its tasks are gathered, and given with the difference."""
    return await service.task_files.applying.add(id, [_checked(item) async for item in in_slices(body.items)])


def _checked(item: Item) -> Placed:
    try:
        return Placed(item.place, Entry.model_validate(item.task))
    except ValidationError as error:
        return Placed(item.place, problems.explained(error.errors(include_url=False)[0], Entry))


@routes.add("GET", "/changesets/{id}", Need.ADMIN)
async def get_difference(service: Service, id: str) -> DifferenceView:
    """What applying it would change, or 422 with the mistakes in it."""
    return await service.task_files.applying.difference(id)


@routes.add("POST", "/changesets/{id}/apply", Need.ADMIN)
async def apply_changeset(service: Service, id: str) -> DifferenceView:
    """Make every change, or none: 409 if a task has changed since it was compared."""
    return await service.task_files.applying.apply(id)


@routes.add("DELETE", "/changesets/{id}", Need.ADMIN, 204)
async def discard_changeset(service: Service, id: str) -> None:
    service.task_files.applying.discard(id)
