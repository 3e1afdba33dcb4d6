"""Listing and managing tasks in conversation."""

import re
from collections.abc import Sequence

from pydantic import ValidationError

from gateway.domain.errors import Conflict, Refused, Unclear, listed, quoted
from gateway.domain.tasks import FINISHED, TaskStatus
from gateway.language.management.requests import By, Request, Verb, spellings, unquoted
from gateway.service.chat import finding, wording
from gateway.service.chat.changing import edit_for
from gateway.service.chat.finding import MAX_AT_ONCE, OPEN, Found
from gateway.service.chat.instructing import Instructing
from gateway.service.chat.memory import Answer, Turn, choice, confirmation
from gateway.service.chat.planning import Planning
from gateway.service.core import Core
from gateway.service.fields import MAX_NAME_LENGTH
from gateway.service.history import RunQuery
from gateway.service.parts import Parts
from gateway.service.task_requests import TaskChange
from gateway.service.task_views import TaskView

LISTS = {Verb.LIST: OPEN, Verb.LIST_PAUSED: (TaskStatus.PAUSED,), Verb.LIST_FINISHED: FINISHED}

ANY_TASK = "timer-000"  # stands for the answer in a question about which task is meant

_UNDOABLE = (Verb.PAUSE, Verb.PAUSE_UNTIL, Verb.RESUME, Verb.SKIP, Verb.UNSKIP)
_HARMLESS = (Verb.SHOW, Verb.HISTORY, *_UNDOABLE)
_FOR_SEVERAL = (Verb.SHOW, *_UNDOABLE, Verb.CANCEL, Verb.DELETE)
_MAX_CHOICES = 8
_SHOWN_RUNS = 5


class AboutChange(Unclear):
    """The grammar's question or complaint about the words of a change, with the request that they belong to."""

    def __init__(self, cause: Unclear, sentence: str) -> None:
        super().__init__(str(cause))
        self.cause, self.sentence = cause, sentence


def command(request: Request, task_id: str, text: str | None = None) -> str:
    """The request in a form that has only one reading."""
    return f"/schedule {request.verb} {task_id} {request.text if text is None else text}".strip()


class Managing:
    def __init__(self, parts: Parts, core: Core, instructing: Instructing, planning: Planning) -> None:
        self._database = parts.database
        self._core = core
        self._instructing = instructing
        self._planning = planning

    async def list(self, turn: Turn, verb: Verb) -> Answer:
        found = await self._database.read(finding.visible, turn, LISTS[verb], wording.MAX_LINES + 1)
        if not found:
            return Answer(f"There are no {verb.partition('_')[2] or 'active'} tasks.")
        text = wording.bounded([*map(wording.task_line, found)], "There are more; `gateway list` shows them all.")
        shown = [task["id"] for task in found[: wording.MAX_LINES]]
        return Answer(text, shown, focus=shown[0] if len(shown) == 1 else None)

    async def find(self, turn: Turn, request: Request) -> Found:
        assert request.tasks is not None
        return await self._database.read(finding.find, turn, request.tasks)

    async def apply(self, turn: Turn, request: Request, found: Found) -> Answer:
        assert request.tasks is not None
        verb, tasks = request.verb, found.tasks
        several = request.tasks.by in (By.ID, By.ALL) and verb in _FOR_SEVERAL
        if request.tasks.by is By.NAME and not found.exact and re.search(r"(?i)timer-[0-9]", request.tasks.words[0]):
            raise Refused(
                f"I did not understand {quoted(request.tasks.words[0])}, and nothing was changed. "
                f"Say just '{verb} timer-…', which takes effect at once."
            )
        if not tasks:
            if not (known := await self._database.read(finding.visible, turn, OPEN, _MAX_CHOICES + 1)):
                return Answer("There are no active tasks.")
            return self.which("No active task fits that. Which one is meant?", request, known)
        if len(tasks) > 1 and not several and not turn.confirmed:
            return self.which("Which task is meant?", request, tasks)
        if len(tasks) > MAX_AT_ONCE:
            raise Refused(f"That is more than {MAX_AT_ONCE} tasks; name some, or use the command line.")
        if verb is Verb.PAUSE_UNTIL and request.tasks.by is By.ALL:
            # One that was paused for good must not come back on with the others.
            tasks = [task for task in tasks if task["status"] != TaskStatus.PAUSED]
            if not tasks:
                return Answer("Every task is paused already, so nothing was changed.")
        task_ids = [task["id"] for task in tasks]
        if not turn.confirmed and (verb is Verb.DELETE or not (found.exact or verb in _HARMLESS)):
            what = listed(map(wording.label, tasks), wording.MAX_LINES)
            more = ", with all history" if verb is Verb.DELETE else f" to “{request.text}”" if request.text else ""
            if verb is Verb.CHANGE:
                return choice("Is this the task to change?", "", {what: command(request, task_ids[0])})
            return confirmation(f"{verb.capitalize()} {what}{more}?", command(request, task_ids[0]), tasks=task_ids)
        if verb is Verb.CHANGE:
            return await self._change(turn, request, tasks[0])
        if verb is Verb.COPY:
            copy = await self._planning.copy(turn, tasks[0], spellings(request.text))
            return Answer(wording.described("Created", copy), [copy["id"]], focus=copy["id"])
        if verb is Verb.RUN:
            run, _ = await self._core.tasks.run_now(turn.caller, task_ids[0])
            answer = await self._instructing.outcome(turn, f"Running {wording.label(tasks[0])}.", task_ids[0], run.id)
            return answer._replace(focus=task_ids[0])
        lines = [await self._one(turn, request, task) for task in tasks]
        done = [task_id for task_id, (_, succeeded) in zip(task_ids, lines, strict=True) if succeeded]
        focus = task_ids[0] if len(tasks) == 1 and verb is not Verb.DELETE else None
        return Answer("\n".join(line for line, _ in lines), done, focus=focus)

    def which(self, question: str, request: Request, tasks: Sequence[TaskView]) -> Answer:
        shown = {f"{wording.label(task)}, {task['schedule_summary']}": task["id"] for task in tasks[:_MAX_CHOICES]}
        more = " There are more than these; any id will do." if len(tasks) > _MAX_CHOICES else ""
        choices = {label: command(request, task_id) for label, task_id in shown.items()}
        return choice(question + more, command(request, ANY_TASK), choices)

    async def _one(self, turn: Turn, request: Request, task: TaskView) -> tuple[str, bool]:
        """What became of it, and whether that is what was asked."""
        tasks, caller, task_id, label = self._core.tasks, turn.caller, task["id"], wording.label(task)
        try:
            match request.verb:
                case Verb.PAUSE:
                    paused = await tasks.pause(caller, task_id)
                    text = f"Paused {label}. It will not run until it is resumed.{_left(paused)}"
                case Verb.PAUSE_UNTIL:
                    text = await self._planning.pause_until(turn, task, request.text)
                case Verb.SKIP:
                    text = f"Skipping one run of {label}. {wording.next_runs(await tasks.skip_next(caller, task_id))}"
                case Verb.UNSKIP:
                    text = f"No longer skipping {label}. {wording.next_runs(await tasks.unskip(caller, task_id))}"
                case Verb.RESUME:
                    text = f"Resumed {label}. {wording.next_runs(await tasks.resume(caller, task_id))}"
                case Verb.CANCEL:
                    text = f"Cancelled {label}. It will not run again.{_left(await tasks.cancel(caller, task_id))}"
                case Verb.DELETE:
                    await tasks.delete(caller, task_id)
                    text = f"Deleted {label} and its history."
                case Verb.RENAME:
                    renamed = await tasks.edit(caller, task_id, _renaming(request.text))
                    text = f"Renamed {task_id} to “{renamed['name']}”."
                case Verb.HISTORY:
                    runs = (await self._core.history.runs(caller, RunQuery(limit=_SHOWN_RUNS), task_id))["items"]
                    text = "\n".join([f"{label}, latest first:", *map(wording.run_line, runs)])
                    text = text if runs else f"{label} has not run yet. {wording.next_runs(task)}"
                case _:
                    error = f"\nThe last run failed: {task['last_error']}" if task["last_error"] else ""
                    text = wording.described(f"{task['status'].capitalize()} task", task) + error
        except Conflict as problem:
            return str(problem), False
        return text, True

    async def _change(self, turn: Turn, request: Request, task: TaskView) -> Answer:
        task_id, sentence = task["id"], command(request, task["id"])
        if task["status"] in FINISHED:
            raise Conflict(f"Task {task_id} is {task['status']} and read-only; create a new task.")
        try:
            with self._instructing.discreet(turn, request.text):
                edit = edit_for(task, request.text, self._core.agents.directory(task["agent"]), turn.now)
        except Unclear as problem:
            raise AboutChange(problem, sentence) from None
        if edit.doubt and not turn.confirmed:
            return confirmation(f"{edit.doubt}\nChange {task_id} anyway?", sentence)
        if edit.change.instruction:
            self._instructing.require_plain(turn, edit.change.instruction)
        changed = await self._core.tasks.edit(turn.caller, task_id, edit.change)
        return Answer(wording.described("Changed", changed), [task_id], focus=task_id)


def _renaming(name: str) -> TaskChange:
    try:
        return TaskChange(name=unquoted(name))
    except ValidationError:
        raise Refused(f"A name is one line of up to {MAX_NAME_LENGTH} characters; choose another.") from None


def _left(task: TaskView) -> str:
    if not task["follow_ups"]:
        return ""
    return f" Its temporary change will still be put back, on {wording.moment(task['follow_ups'][0]['due_at'])}."
