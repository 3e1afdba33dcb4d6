"""A task, such as a weekly programme, copied to other devices."""

from pydantic import Field

from gateway.domain import ids
from gateway.domain.errors import Refused, listed
from gateway.domain.plan import named_devices
from gateway.service import completion
from gateway.service.access import Caller
from gateway.service.core import Core
from gateway.service.fields import DeviceName, Name, Request
from gateway.service.fleet.plans import for_whole_scope
from gateway.service.parts import Parts
from gateway.service.task_requests import MAX_DEVICES_PER_TASK, NewTask
from gateway.service.task_views import TaskView
from gateway.sessions.job import sound_job
from gateway.store import tasks


class CopyRequest(Request):
    devices: tuple[DeviceName, ...] = Field((), max_length=MAX_DEVICES_PER_TASK)
    tags: tuple[Name, ...] = Field((), max_length=100)
    name: Name | None = None


class Copies:
    def __init__(self, parts: Parts, core: Core) -> None:
        self._parts = parts
        self._core = core

    async def copy(self, caller: Caller, task_id: str, request: CopyRequest) -> TaskView:
        """The copy is a task of its own, and later changes to either leave the other alone."""
        job = sound_job(await self._parts.database.read(tasks.get, ids.task_number(task_id), caller.agent))
        task, known = job.task, self._parts.world.devices
        if not (request.devices or request.tags):
            raise Refused(f"Where should {task_id} be copied to? Give `devices` or `tags`.")
        named = {*named_devices(job.plan), *completion.schedule_devices(job.schedule)}
        if named and len(job.scope.capabilities) > 1:
            raise Refused(
                f"Task {task_id} gives {listed(sorted(named))} a part of its own, so it is unclear which device "
                "should take it; create a new task instead."
            )
        # A label that names the old room would mislead in the new one.
        old_names = [
            name.casefold() for key in job.scope.capabilities if key in known for name in (key, known[key].name)
        ]
        mentions_old = any(name in task.instruction.casefold() for name in old_names)
        asked = NewTask.model_construct(
            plan=for_whole_scope(job.plan),
            schedule=for_whole_scope(job.schedule),
            instruction=None if mentions_old else task.instruction,
            timezone=task.timezone,
            agent=task.agent,
            **dict(request),
            **job.policies.model_dump(exclude_defaults=True),
        )
        (created,) = await self._core.creation.create(caller, [asked], task.conversation_id)
        return created.task
