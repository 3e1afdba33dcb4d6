from aiohttp import web

from gateway.api.routing import Routes
from gateway.service.access import Caller, Need
from gateway.service.fields import Page, PageQuery
from gateway.service.planning.agenda import AgendaQuery
from gateway.service.planning.copies import CopyRequest
from gateway.service.planning.entries import EntryView
from gateway.service.planning.feed import FeedQuery
from gateway.service.planning.pauses import HolidayView, NewHoliday, PauseMany, Selection, SwitchedView
from gateway.service.planning.sync import SyncQuery, SyncView
from gateway.service.service import Service
from gateway.service.task_views import TaskView

routes = Routes()


@routes.add("GET", "/agenda", Need.READ)
async def list_agenda(service: Service, caller: Caller, query: AgendaQuery) -> Page[EntryView]:
    """What will happen in a period, in time order."""
    return await service.planning.agenda.list(caller, query)


@routes.add("GET", "/agenda.ics", Need.CALENDAR)
async def get_agenda_feed(service: Service, caller: Caller, query: FeedQuery) -> web.Response:
    """The agenda as iCalendar, up to 1,000 entries."""
    body = await service.planning.feed.ical(caller, query)
    headers = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    return web.Response(body=body, content_type="text/calendar", charset="utf-8", headers=headers)


@routes.add("POST", "/tasks/{id}/skip", Need.WRITE)
async def skip_next_run(service: Service, caller: Caller, id: str) -> TaskView:
    """Leave out the next run. It goes on record as skipped at its time."""
    return await service.tasks.skip_next(caller, id)


@routes.add("DELETE", "/tasks/{id}/skip", Need.WRITE)
async def undo_skip(service: Service, caller: Caller, id: str) -> TaskView:
    return await service.tasks.unskip(caller, id)


@routes.add("POST", "/tasks/{id}/copy", Need.WRITE, 201)
async def copy_task(service: Service, caller: Caller, id: str, body: CopyRequest) -> TaskView:
    """Create the same task for other devices."""
    return await service.planning.copies.copy(caller, id, body)


@routes.add("POST", "/tasks/pause", Need.WRITE)
async def pause_tasks(service: Service, caller: Caller, body: PauseMany) -> SwitchedView:
    """Pause many tasks. Those that are paused already stay as they are."""
    return await service.planning.pauses.pause_many(caller, body)


@routes.add("POST", "/tasks/resume", Need.WRITE)
async def resume_tasks(service: Service, caller: Caller, body: Selection) -> SwitchedView:
    return await service.planning.pauses.resume_many(caller, body)


@routes.add("GET", "/holidays", Need.READ)
async def list_holidays(service: Service, caller: Caller, query: PageQuery) -> Page[HolidayView]:
    return await service.planning.pauses.holidays(caller, query)


@routes.add("POST", "/holidays", Need.WRITE)
async def start_holiday(service: Service, caller: Caller, body: NewHoliday) -> SwitchedView:
    """Pause tasks under a name. The same name again moves the end."""
    return await service.planning.pauses.start_holiday(caller, body)


@routes.add("DELETE", "/holidays/{name}", Need.WRITE)
async def end_holiday(service: Service, caller: Caller, name: str) -> SwitchedView:
    """Resume the tasks that the holiday paused. Weekly programmes apply their current slot."""
    return await service.planning.pauses.end_holiday(caller, name)


@routes.add("POST", "/devices/{id}/sync", Need.WRITE)
async def sync_device(service: Service, caller: Caller, id: str, query: SyncQuery) -> SyncView:
    """Send a device the settings that its schedules would have left it with."""
    return await service.planning.sync.device(caller, id, query)
