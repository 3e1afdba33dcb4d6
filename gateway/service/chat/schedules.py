"""Tasks that a model makes for itself, as over MCP. They belong to a conversation, and its limits hold here."""

import asyncio
import secrets
from collections.abc import Sequence
from hashlib import sha256
from itertools import islice, pairwise
from typing import Annotated

from pydantic import Field

from gateway.domain import ids
from gateway.domain.errors import NotFound, Refused, quoted
from gateway.domain.plan import Plan, asks_agent, load_plan
from gateway.domain.schedule import Schedule, load_schedule
from gateway.domain.tasks import Task, schedule_name
from gateway.domain.time import span_text
from gateway.domain.triggers import OnEvent, OnFolder, OnPresence, OnState
from gateway.service import drafting
from gateway.service.access import Caller
from gateway.service.chat.conversations import Conversations, within
from gateway.service.chat.finding import OPEN
from gateway.service.core import Core
from gateway.service.fields import Page, Request
from gateway.service.fleet.zones import Zones
from gateway.service.parts import Parts
from gateway.service.task_requests import NewTask, TaskChange
from gateway.service.task_views import TaskView, task_view, with_activity
from gateway.store import conversations, task_log, tasks

# Enough for five days at the usual limit, or for years of anything sparse; a day's pattern then only repeats.
_OCCURRENCES_CHECKED = 1500
_HORIZON_MS = 2 * 366 * 86_400_000

ScheduleId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class NewSchedule(Request):
    schedule_id: ScheduleId | None = Field(None, description="Giving the id of an active schedule replaces that one.")
    task: NewTask


class ScheduleView(TaskView):
    schedule_id: str | None


def _with_id(task: TaskView) -> ScheduleView:
    return {**task, "schedule_id": schedule_name(task["key"], task["conversation_id"])}


class Schedules:
    def __init__(self, parts: Parts, core: Core, talks: Conversations) -> None:
        self._parts = parts
        self._database = parts.database
        self._core = core
        self._talks = talks
        self._zones = Zones(parts, core.agents)

    async def _held(
        self, caller: Caller, conversation_id: str
    ) -> tuple[Caller, conversations.Conversation, list[Task]]:
        conversation = await self._database.read(conversations.get, conversation_id, caller.agent)
        if conversation.device:
            raise Refused(f"{conversation_id} belongs to a device; use another conversation.")
        held = await self._database.read(conversations.tasks_of, conversation_id, OPEN, 10_000)
        return within(caller, conversation), conversation, held

    async def list(self, caller: Caller, conversation_id: str) -> Page[ScheduleView]:
        held = (await self._held(caller, conversation_id))[2]
        found = await self._database.read(with_activity, held)
        return {"items": [_with_id(task_view(*row)) for row in found], "next_cursor": None}

    async def put(self, caller: Caller, conversation_id: str, request: NewSchedule) -> Page[ScheduleView]:
        """Gives one task, or one for each zone if its time is local."""
        async with self._talks.turn_in(conversation_id):
            caller, conversation, held = await self._held(caller, conversation_id)
            wanted, name = request.task, request.schedule_id or f"schedule-{secrets.token_hex(4)}"
            if wanted.key:
                raise Refused("A schedule is told apart by its `schedule_id`; leave `key` out.")
            digest = sha256(wanted.model_dump_json(exclude={"enabled"}).encode()).hexdigest()[:16]
            old = [task for task in held if schedule_name(task.key, conversation_id) == name]
            if old and all(f"/{digest}/" in (task.key or "") for task in old) and not await self._edited(old):
                return await self._switch(caller, [ids.task_id(task.id) for task in old], wanted.enabled)
            fields = {
                "key": f"{conversation_id}/{name}/{digest}/{secrets.token_hex(8)}",
                "agent": wanted.agent or conversation.agent,
                "timezone": wanted.timezone or conversation.timezone,
                # A replacement starts only once the old one has been cancelled, so that no crash leaves both running.
                "enabled": wanted.enabled and not old,
            }
            new = self._zones.split(caller, wanted.model_copy(update=fields))
            await self._check(caller, new, len(held) - len(old))
            created = [task for task, _ in await self._core.creation.create(caller, new, conversation_id)]
            if not old:
                return {"items": [*map(_with_id, created)], "next_cursor": None}
            for task in old:
                await self._core.tasks.cancel(caller, ids.task_id(task.id))
            return await self._switch(caller, [task["id"] for task in created], wanted.enabled)

    async def _edited(self, old: Sequence[Task]) -> bool:
        """Whether they have been changed since, so that the same request no longer describes them."""
        logs = await self._database.read(lambda connection: [task_log.lines(connection, task.id) for task in old])
        return any(line["event"] == "task.changed" for log in logs for _, line in log)

    async def _switch(self, caller: Caller, task_ids: Sequence[str], enabled: bool) -> Page[ScheduleView]:
        act = self._core.tasks.resume if enabled else self._core.tasks.pause
        return {"items": [_with_id(await act(caller, task_id)) for task_id in task_ids], "next_cursor": None}

    async def _check(self, caller: Caller, new: Sequence[NewTask], others: int) -> None:
        limit = self._parts.settings.model_schedules_per_conversation
        if others + len(new) > limit:
            raise Refused(
                f"A model may hold at most {limit} schedules per conversation, and this one has {others}; "
                "remove one first. The setting is model_schedules_per_conversation."
            )
        for request in new:
            directory = self._core.agents.directory(self._core.agents.acting_for(caller, request.agent))
            meaning = drafting.interpret(request, directory, self._parts.clock.now(), self._parts.timezone)
            await self._require_pace(meaning.plan, meaning.schedule, meaning.timezone)

    async def _require_pace(self, plan: Plan | None, schedule: Schedule | None, zone: str) -> None:
        if plan is None or schedule is None or not asks_agent(plan):
            return
        if isinstance(schedule, OnEvent | OnFolder | OnPresence | OnState):
            raise Refused(
                "A model may spawn runs only by the clock, since a trigger can fire at any pace; give a time."
            )
        least, now = self._parts.settings.model_min_interval_seconds, self._parts.clock.now()
        schedule.check(now, zone)
        if (first := schedule.first(now, zone)) is None:
            return
        times = islice(schedule.upcoming(first, zone), _OCCURRENCES_CHECKED)
        for index, (earlier, later) in enumerate(pairwise(times)):
            if index % 50 == 0:
                await asyncio.sleep(0)
            if (gap := (later - earlier) / 1000) < least:
                raise Refused(
                    f"That would start a model run {span_text(gap)} after the one before, and a model may not spawn "
                    f"runs more often than every {span_text(least)}; space them out. "
                    "The setting is model_min_interval_seconds."
                )
            if later - first > _HORIZON_MS:
                return

    async def change(self, caller: Caller, conversation_id: str, task_id: str, change: TaskChange) -> ScheduleView:
        """Any task that the caller may change, as long as the result keeps to the pace."""
        async with self._talks.turn_in(conversation_id):
            caller, now = (await self._held(caller, conversation_id))[0], self._parts.clock.now()
            task = await self._database.read(tasks.get, ids.task_number(task_id), caller.agent)
            seen, directory = await self._core.tasks.get(caller, task_id), self._core.agents.directory(task.agent)
            if seen["scope"] and seen["plan"] and seen["schedule"] and task.status in OPEN:
                if seen["managed"] and change.given_policies().get("managed") is False:
                    raise Refused("A model cannot take a task's need for approval away; a person can.")
                given = {name: getattr(change, name) for name in ("instruction", "ask", "plan", "schedule", "when")}
                request = NewTask(**given, devices=tuple(seen["scope"]["devices"]), timezone=change.timezone)
                meaning = drafting.interpret(request, directory, now, task.timezone)
                if meaning.plan or meaning.schedule:
                    plan, schedule = (
                        meaning.plan or load_plan(task.plan),
                        meaning.schedule or load_schedule(task.schedule),
                    )
                    await self._require_pace(plan, schedule, meaning.timezone)
            return _with_id(await self._core.tasks.edit(caller, task_id, change))

    async def remove(self, caller: Caller, conversation_id: str, schedule_id: str) -> Page[ScheduleView]:
        """Cancels it, so that its history stays."""
        async with self._talks.turn_in(conversation_id):
            caller, _, held = await self._held(caller, conversation_id)
            found = [
                task for task in held if schedule_id in (schedule_name(task.key, conversation_id), ids.task_id(task.id))
            ]
            if not found:
                raise NotFound(f"There is no active schedule {quoted(schedule_id)} in {conversation_id}; list them.")
            cancelled = [await self._core.tasks.cancel(caller, ids.task_id(task.id)) for task in found]
            return {"items": [*map(_with_id, cancelled)], "next_cursor": None}
