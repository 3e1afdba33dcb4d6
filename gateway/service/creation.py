"""Creating tasks. Requests that arrive together share one transaction, and so one sync to disk."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple

import structlog

from gateway.domain import ids
from gateway.domain.errors import Conflict, Forbidden, NotUnderstood, Refused
from gateway.domain.run_log import Line
from gateway.domain.tasks import Task
from gateway.domain.time import Instant
from gateway.service import drafting
from gateway.service.access import Caller
from gateway.service.agents import Agents
from gateway.service.parts import Parts
from gateway.service.task_requests import NewTask
from gateway.service.task_views import TaskView, task_view, with_activity
from gateway.store import tasks
from gateway.store.tasks import Draft, Saved

_SLICE_SECONDS = 0.005

log = structlog.get_logger()

TaskListener = Callable[[Sequence[Task]], None]  # told once a change is on disk
Adviser = Callable[[Sequence[Draft]], Awaitable[Iterable[tuple[int, str]]]]  # warnings, by their draft's index


class Created(NamedTuple):
    task: TaskView
    is_new: bool  # false when its key had been used before, with the same body


def created_line(task: Task) -> Line:
    return {"at": task.created_at, "level": "info", "event": "task.created", "task_id": ids.task_id(task.id)}


class Creation:
    def __init__(self, parts: Parts, agents: Agents) -> None:
        self._parts = parts
        self._agents = agents
        self.listeners: list[TaskListener] = []
        self.advisers: list[Adviser] = []
        self._waiting: list[tuple[Sequence[Draft], asyncio.Future[list[Saved]]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def create(
        self,
        caller: Caller,
        requests: Sequence[NewTask],
        conversation_id: str | None = None,
        *,
        batch: bool = False,
        at_once: bool = False,
    ) -> list[Created]:
        """All or none. With `at_once`, a request without timing is due now."""
        drafts, warnings, now = [], [], self._parts.clock.now()
        pause_at = time.perf_counter() + _SLICE_SECONDS
        for index, request in enumerate(requests):
            try:
                draft, notes = await self._draft(caller, request, conversation_id, at_once, now)
            except (Refused, Conflict, Forbidden) as problem:
                if batch:
                    raise type(problem)(f"items[{index}]: {problem} Nothing was stored.") from None
                raise
            drafts.append(draft)
            warnings.append(notes)
            if time.perf_counter() > pause_at:
                await asyncio.sleep(0)
                pause_at = time.perf_counter() + _SLICE_SECONDS
        for adviser in self.advisers:
            for index, note in await adviser(drafts):
                warnings[index].append(note)
        saved = await self.store(drafts)
        repeated = [task for task, is_new in saved if not is_new]
        activity = dict(await self._parts.database.read(with_activity, repeated)) if repeated else {}
        return [
            Created({**task_view(task, () if is_new else activity[task]), "warnings": notes}, is_new)
            for (task, is_new), notes in zip(saved, warnings, strict=True)
        ]

    async def _draft(
        self, caller: Caller, request: NewTask, conversation_id: str | None, at_once: bool, now: Instant
    ) -> tuple[Draft, list[str]]:
        agent = self._agents.acting_for(caller, request.agent)
        try:
            directory = self._agents.directory(agent)
            meaning = drafting.interpret(request, directory, now, self._parts.timezone)
            draft = drafting.draft(request, meaning, agent, directory, now, conversation_id, at_once=at_once)
            assert meaning.plan is not None
            drafting.require_permitted(caller, meaning.plan)
            drafting.require_audience(meaning.plan, meaning.devices, conversation_id, directory)
        except Refused as problem:
            # A repeated request is answered as before, even if its time has passed since.
            existing = (
                (await self._parts.database.read(tasks.by_keys, [request.key])).get(request.key)
                if request.key
                else None
            )
            if existing is None and isinstance(problem, NotUnderstood):
                raise drafting.with_way_out(problem, self._agents.directory(agent)) from None
            if existing is None:
                raise
            return Draft(tasks.same_request(existing, request.digest(), agent), (), ""), []
        return draft, list(drafting.warnings(meaning))

    async def store(self, drafts: Sequence[Draft]) -> list[Saved]:
        saved: asyncio.Future[list[Saved]] = asyncio.get_running_loop().create_future()
        self._waiting.append((drafts, saved))
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_waiting())
        return await asyncio.shield(saved)

    async def _write_waiting(self) -> None:
        while self._waiting:
            waiting, self._waiting = self._waiting, []
            results: Sequence[list[Saved] | Exception]
            try:
                await self._parts.hub.saver.save_descriptions()
                results = await self._parts.database.write(tasks.create, [drafts for drafts, _ in waiting])
            except Exception as problem:
                results = [problem] * len(waiting)
            for (_, saved), result in zip(waiting, results, strict=True):
                if isinstance(result, Exception):
                    saved.set_exception(result)
                else:
                    self._announce([task for task, is_new in result if is_new])
                    saved.set_result(result)

    def _announce(self, new: Sequence[Task]) -> None:
        self._parts.scheduler.created(new)
        for task in new:
            log.info("task.created", at=task.created_at, task_id=ids.task_id(task.id))
        for listener in self.listeners if new else ():
            listener(new)
