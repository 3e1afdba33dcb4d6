"""Live events. Changes are only noted on the hot path; a loop sends the latest state of each, a few times a second."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection

from gateway.devices.device import Device
from gateway.devices.hub import DeviceEvent
from gateway.domain import ids
from gateway.domain.errors import Unavailable
from gateway.domain.runs import Run
from gateway.domain.tasks import Task
from gateway.service.access import Caller
from gateway.service.approvals import ApprovalView
from gateway.service.chat.results import Results
from gateway.service.chat.views import message_view
from gateway.service.core import Core
from gateway.service.parts import Parts
from gateway.service.task_views import task_view, with_activity
from gateway.store import conversations, tasks
from gateway.store.conversations import Message

KINDS = ("task", "run", "device", "message", "approval")
MAX_STREAMS_PER_AGENT = 100
MAX_EVENTS_PER_KIND = 50  # in one round; more become one `resync`
MAX_UNREAD_BYTES = 2**20
MAX_ACTIONS = 20

_ROUND_SECONDS = 0.25
_BUSY_ROUND_SECONDS = 1


def frame(event: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (event.encode(), orjson.dumps(data))


def _resync(kinds: Iterable[str], reason: str) -> bytes:
    return frame("resync", {"kinds": list(kinds), "reason": reason})


class Interest(NamedTuple):
    agent: str | None
    kinds: tuple[str, ...]
    conversation: str | None


class Stream:
    def __init__(self, interest: Interest) -> None:
        self.interest = interest
        self.closed = False
        self.ready = asyncio.Event()
        self._unread: deque[bytes] = deque()
        self._size = 0

    def put(self, frames: bytes) -> None:
        if self._size > MAX_UNREAD_BYTES:
            self.take()
            frames = _resync(self.interest.kinds, "slow_consumer")
        self._unread.append(frames)
        self._size += len(frames)
        self.ready.set()

    def take(self) -> bytes:
        unread, self._unread, self._size = self._unread, deque(), 0
        self.ready.clear()
        return b"".join(unread)


class _Changes:
    def __init__(self) -> None:
        self.tasks: dict[int, str] = {}  # each with its agent, which a deleted task can no longer tell
        self.runs: dict[int, Run] = {}
        self.devices: dict[str, Device] = {}
        self.messages: list[Message] = []
        self.approvals: dict[str, ApprovalView] = {}


class Events:
    def __init__(self, parts: Parts, core: Core, results: Results) -> None:
        self._parts = parts
        self._core = core
        self._results = results
        self._streams: list[Stream] = []
        self._hooks = ExitStack()
        self._changes = _Changes()
        self._wake = asyncio.Event()

    @contextmanager
    def subscribe(
        self, caller: Caller, kinds: Sequence[str] = KINDS, conversation: str | None = None
    ) -> Iterator[Stream]:
        if sum(stream.interest.agent == caller.agent for stream in self._streams) >= MAX_STREAMS_PER_AGENT:
            raise Unavailable(f"{MAX_STREAMS_PER_AGENT} event streams are already open; close one and try again.")
        stream = Stream(Interest(caller.agent, tuple(kinds), conversation))
        self._streams.append(stream)
        self._rehook()
        try:
            yield stream
        finally:
            self._streams.remove(stream)
            self._rehook()

    def _rehook(self) -> None:
        """Listen for just what some stream wants."""
        self._hooks.close()
        wanted = {kind for stream in self._streams for kind in stream.interest.kinds}
        hooks: list[tuple[set[str], list[Any], Callable[..., None]]] = [
            ({"task", "run"}, self._parts.scheduler.recorder.listeners, self._runs_changed),
            ({"task"}, self._core.creation.listeners, self._tasks_changed),
            ({"task"}, self._core.tasks.listeners, self._tasks_changed),
            ({"device"}, self._parts.hub.watchers, self._device_changed),
            ({"message"}, self._results.listeners, self._messages_added),
            ({"approval"}, self._core.approvals.listeners, self._approval_changed),
        ]
        for kinds, listeners, listener in hooks:
            if kinds & wanted:
                listeners.append(listener)
                self._hooks.callback(listeners.remove, listener)

    def _runs_changed(self, changes: Sequence[tuple[str | None, Run]]) -> None:
        self._changes.runs.update((run.id, run) for _, run in changes)
        self._wake.set()

    def _tasks_changed(self, changed: Sequence[Task]) -> None:
        self._changes.tasks.update((task.id, task.agent) for task in changed)
        self._wake.set()

    def _device_changed(self, device: Device, _event: DeviceEvent) -> None:
        self._changes.devices[device.id] = device
        self._wake.set()

    def _messages_added(self, messages: Sequence[Message]) -> None:
        self._changes.messages += messages
        self._wake.set()

    def _approval_changed(self, approval: ApprovalView) -> None:
        self._changes.approvals[approval["id"]] = approval
        self._wake.set()

    async def run(self) -> None:
        try:
            while True:
                await self._wake.wait()
                self._wake.clear()
                changes, self._changes = self._changes, _Changes()
                busy = await self._send(changes)
                await asyncio.sleep(_BUSY_ROUND_SECONDS if busy else _ROUND_SECONDS)
        finally:
            for stream in self._streams:
                stream.closed = True
                stream.ready.set()

    async def _send(self, changes: _Changes) -> bool:
        """Says whether there was too much to send."""
        agents = changes.tasks
        owners: dict[str, str | None] = {}
        if changes.runs or changes.messages:
            found, owners = await self._parts.database.read(_owners, changes)
            agents = agents | found
        busy = False
        for interest in {stream.interest for stream in self._streams}:
            due: dict[str, Sequence[Any]] = {
                kind: self._visible(kind, interest, changes, agents, owners) for kind in interest.kinds
            }
            flooded = [kind for kind, items in due.items() if len(items) > MAX_EVENTS_PER_KIND]
            frames = await self._frames({kind: items for kind, items in due.items() if kind not in flooded})
            frames += _resync(flooded, "burst") if flooded else b""
            busy |= bool(flooded)
            for stream in self._streams if frames else ():
                if stream.interest == interest:
                    stream.put(frames)
        return busy

    def _visible(
        self, kind: str, interest: Interest, changes: _Changes, agents: dict[int, str], owners: dict[str, str | None]
    ) -> Sequence[Any]:
        agent = interest.agent
        if kind == "task":
            return [number for number, its_agent in agents.items() if agent in (None, its_agent)]
        if kind == "run":
            return [run for run in changes.runs.values() if agent in (None, agents.get(run.task_id))]
        if kind == "approval":
            return [approval for approval in changes.approvals.values() if agent in (None, approval["agent"])]
        if kind == "device":
            profile = self._parts.agents.get(agent or "")
            return [d for d in changes.devices.values() if agent is None or (profile and profile.may_use(d))]
        return [
            message
            for message in changes.messages
            if agent in (None, owners.get(message.conversation_id))
            and interest.conversation in (None, message.conversation_id)
        ]

    async def _frames(self, due: dict[str, Sequence[Any]]) -> bytes:
        numbers = {*due.get("task", ()), *(run.task_id for run in due.get("run", ()))}
        found = await self._parts.database.read(_task_summaries, numbers) if numbers else {}
        frames = [
            frame("task", found.get(number) or {"id": ids.task_id(number), "deleted": True})
            for number in due.get("task", ())
        ]
        for run in due.get("run", ()):
            if task := found.get(run.task_id):
                short = run._replace(actions=run.actions[:MAX_ACTIONS], transcript=())
                frames.append(frame("run", self._core.history.view(short, task["timezone"])))
        frames += (frame("device", self._device_summary(device)) for device in due.get("device", ()))
        frames += (frame("message", message_view(message)) for message in due.get("message", ()))
        frames += (
            frame("approval", {**one, "actions": one["actions"][:MAX_ACTIONS]}) for one in due.get("approval", ())
        )
        return b"".join(frames)

    def _device_summary(self, device: Device) -> dict[str, Any]:
        if self._parts.hub.registry.get(device.id) is None:
            return {"id": device.id, "deleted": True}
        return {name: value for name, value in self._core.devices.view(device).items() if name != "capabilities"}


def _owners(connection: Connection, changes: _Changes) -> tuple[dict[int, str], dict[str, str | None]]:
    """The agent of each changed run's task, and the owner of each message's conversation."""
    spoken_in = conversations.by_ids(connection, {message.conversation_id for message in changes.messages})
    agents = conversations.agents_of_tasks(connection, {run.task_id for run in changes.runs.values()})
    return agents, {key: conversation.owner for key, conversation in spoken_in.items()}


def _task_summaries(connection: Connection, numbers: Iterable[int]) -> dict[int, dict[str, Any]]:
    """Without plan and scope, which can be as large as a fleet."""
    summaries = {}
    for task, activity in with_activity(connection, tasks.by_ids(connection, numbers)):
        view = task_view(task._replace(plan="", scope=""), activity)
        summaries[task.id] = {name: value for name, value in view.items() if name not in ("plan", "scope")}
    return summaries
