"""Puts the results of a conversation's tasks into it. They come from the run records, so a crash loses none."""

import asyncio
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from gateway.domain import ids
from gateway.domain.errors import Unavailable
from gateway.domain.runs import Outcome, Run, RunStatus
from gateway.domain.tasks import FINISHED, Task
from gateway.service.approvals import ApprovalView
from gateway.service.chat.approving import approval_line
from gateway.service.parts import Parts
from gateway.store import conversations, runs
from gateway.store.conversations import Message, Role

MAX_RESULT_LENGTH = 4000
# These pace our own work and mean nothing to a schedule, so they are real time.
REPLY_WAIT_SECONDS = 3.0
_PAUSE_SECONDS = 0.1
_RETRY_SECONDS = 2
_LONGEST_YIELD_PAUSES = 20

_LONG_WAIT = re.compile("come online|approval")
_SPEECH = "step.message"
_NO_NEWS = ("The condition was not met", "Nothing to do")


def outcome_text(run: Run) -> str:
    failure = f"Failed: {run.error}" if run.status == RunStatus.FAILED else None
    return "\n".join(filter(None, (failure, run.result)))[:MAX_RESULT_LENGTH]


def _is_routine(run: Run) -> bool:
    """A check that found nothing to change and has nothing to say."""
    if run.status != RunStatus.SUCCEEDED or any(action["outcome"] != Outcome.UNCHANGED for action in run.actions):
        return False
    if run.actions:
        return all(entry["event"] == "step.condition" for entry in run.transcript)
    return all(line.startswith(_NO_NEWS) for line in (run.result or "").splitlines())


def _worded(run: Run, task: Task) -> Message | None:
    assert task.conversation_id is not None and run.finished_at is not None
    if task.status not in FINISHED and _is_routine(run):
        return None
    task_id, spoke = ids.task_id(task.id), any(entry["event"] == _SPEECH for entry in run.transcript)
    role, text = Role.REMINDER if spoke else Role.RESULT, outcome_text(run)
    text = text if spoke else f"{task_id} ({task.name}): {text}"
    return Message(0, task.conversation_id, role, run.finished_at, text, run_id=run.id, task_ids=[task_id])


class Results:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._database = parts.database
        self.listeners: list[Callable[[Sequence[Message]], None]] = []  # of every stored message
        self._held: set[str] = set()
        self._notices: list[Message] = []
        self._waiting: dict[int, list[asyncio.Event]] = {}  # by task
        self._wake = asyncio.Event()
        self._collecting = asyncio.Lock()

    def start(self) -> None:
        """Runs cost nothing here until there is a conversation."""
        if self._recorded not in self._parts.scheduler.recorder.listeners:
            self._parts.scheduler.recorder.listeners.append(self._recorded)
            self._wake.set()

    def announce(self, messages: Sequence[Message]) -> None:
        for listener in self.listeners if messages else ():
            listener(messages)

    def _recorded(self, changes: Sequence[tuple[str | None, Run]]) -> None:
        self._wake.set()
        if self._waiting:
            for _, run in changes:
                for changed in self._waiting.get(run.task_id, ()):
                    changed.set()

    async def run(self) -> None:
        while True:
            await self._wake.wait()
            # Commands go first, though a gateway that is never idle must still tell its results.
            for _ in range(_LONGEST_YIELD_PAUSES):
                if not self._parts.scheduler.recorder.starting:
                    break
                await asyncio.sleep(_PAUSE_SECONDS)
            self._wake.clear()
            try:
                await self.collect()
            except Unavailable:
                self._wake.set()
                await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_PAUSE_SECONDS)

    async def collect(self) -> None:
        async with self._collecting:
            if self._notices:
                notices, self._notices = self._notices, []
                self.announce(await self._database.write(conversations.add_where_alive, notices))
            more = await self._database.read(conversations.has_untold, self._held)
            while more:
                # The set itself, so that the writer sees a hold that began after this write was queued.
                told, more = await self._database.write(conversations.tell, self._held, _worded)
                self.announce(told)

    async def catch_up(self) -> None:
        """For a reader, who is still served while the disk is full."""
        with suppress(Unavailable):
            await self.collect()

    def hold(self, conversation_id: str) -> None:
        """Results wait for a reply that is being made, which may itself give one of them."""
        self._held.add(conversation_id)

    def release(self, conversation_id: str) -> None:
        if conversation_id in self._held:
            self._held.remove(conversation_id)
            self._wake.set()

    def approval_changed(self, approval: ApprovalView) -> None:
        """A request for approval does not outlive its run, so its notice need not outlive a crash."""
        if approval["status"] == "pending" and (conversation_id := approval["conversation_id"]):
            choices = [f"/{verb} {approval['id']}" for verb in ("approve", "deny")]
            notice = Message(0, conversation_id, Role.APPROVAL, self._parts.clock.now(), approval_line(approval))
            self._notices.append(notice._replace(task_ids=[approval["task_id"]], choices=choices))
            self._wake.set()

    async def progress(self, task: int, run_id: int | None = None) -> Run | None:
        """This run, or the task's first, once it has ended, waits for someone, or a few seconds are up."""
        changed, run = asyncio.Event(), None
        self._waiting.setdefault(task, []).append(changed)
        try:
            async with asyncio.timeout(REPLY_WAIT_SECONDS):
                while self._parts.hub.link.connected:
                    changed.clear()
                    found = await self._database.read(runs.page, before=run_id and run_id + 1, limit=10, task=task)
                    run = found[0 if run_id else -1] if found else None
                    if run and (run.finished_at is not None or _LONG_WAIT.search(run.waiting_for or "")):
                        break
                    await changed.wait()
        except TimeoutError:
            pass
        finally:
            self._waiting[task].remove(changed)
            if not self._waiting[task]:
                del self._waiting[task]
        return run
