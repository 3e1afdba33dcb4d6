"""Carries out a file's changes in one transaction. It runs on the database thread."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain import tasks as rules
from gateway.domain.errors import Conflict, Refused, quoted
from gateway.domain.run_log import Line
from gateway.domain.runs import SCHEDULED, Run, RunStatus, Trigger
from gateway.domain.scope import dump_scope, load_scope
from gateway.domain.tasks import Task, TaskStatus
from gateway.domain.time import Instant
from gateway.service.task_files.comparing import Action, Change
from gateway.service.task_files.entries import Wanted, is_enabled
from gateway.store import changesets, documents, ledger, lineage, runs, tasks
from gateway.store.tasks import Draft

TIMED_AT = "timed_at"  # documents: by task, when the words for its timing were read, if not at its creation

_AGAIN = "so nothing was changed; apply the file again"
_TIMING = ("schedule", "armed_at", "runs_left", "skip_at")
_WORDING = ("name", "instruction", "policies")


class Done(NamedTuple):
    created: list[Task]
    changed: list[Task]
    dropped: dict[int, list[Run]]  # by task
    lines: list[tuple[int, Line]]


class Commit:
    def __init__(self, changes: Sequence[Change], timed_at: dict[str, Instant], read_at: Instant, now: Instant) -> None:
        self._changes = changes
        self._timed_at = timed_at  # by key
        self._read_at = read_at
        self._now = now

    def __call__(self, connection: Connection) -> Done:
        self._require_as_seen(connection)
        dropped = self._drop_queued(connection)
        # Read now, since dropping a run gives its occurrence back.
        current = {task.id: task for task in tasks.by_ids(connection, [c.old.id for c in self._changes if c.old])}
        changed: list[Task] = []
        drafts: list[Draft] = []
        for change in self._changes:
            old = change.old and current[change.old.id]
            try:
                if old:
                    changed.append(self._changed(change, old)._replace(version=old.version + 1))
                if change.action in (Action.CREATE, Action.REPLACE):
                    drafts.append(self._new(change, old, dropped.get(old.id, ()) if old else ()))
            except Refused as problem:
                raise Conflict(f"{quoted(change.key)}: {problem} Nothing was changed.") from None
        changesets.overwrite(connection, changed)
        changesets.free_keys(connection, [draft.task.key for draft in drafts])
        (saved,) = tasks.create(connection, [drafts])
        if isinstance(saved, Conflict) or not all(is_new for _, is_new in saved):
            raise Conflict(f"A task with one of the file's keys was created meanwhile, {_AGAIN}.")
        done = Done([task for task, _ in saved], changed, dropped, [])
        self._record(connection, done)
        return done

    def _require_as_seen(self, connection: Connection) -> None:
        seen = {change.old.id: change.old for change in self._changes if change.old}
        present = {task.id: (task.version, task.status) for task in tasks.by_ids(connection, seen)}
        for number, task in seen.items():
            if present.get(number) != (task.version, task.status):
                raise Conflict(f"Task {ids.task_id(number)} has changed since the file was compared, {_AGAIN}.")

    def _drop_queued(self, connection: Connection) -> dict[int, list[Run]]:
        by_task = {change.old.id: change for change in self._changes if change.old}
        statuses: dict[int, set[str]] = defaultdict(set)
        for number, _, status, trigger, _ in runs.activity(connection, by_task):
            if trigger != Trigger.FOLLOW_UP:
                statuses[number].add(status)
        dropped = {}
        for number, active in statuses.items():
            change = by_task[number]
            if change.action is Action.UPDATE and change.retimed:
                raise Conflict(
                    f"The schedule of {ids.task_id(number)} cannot change while a run is under way, "
                    f"{_AGAIN} when that has ended."
                )
            pauses = change.wanted is not None and change.wanted.enabled is False
            why = "cancelled" if change.action is not Action.UPDATE else "paused" if pauses else None
            if why and RunStatus.QUEUED in active:
                dropped[number] = ledger.drop_queued(connection, number, self._now, why, f"the task was {why}")
        return dropped

    def _changed(self, change: Change, old: Task) -> Task:
        if change.action is not Action.UPDATE:
            return old._replace(**rules.cancel(old))
        assert change.wanted is not None
        new, meaning = change.wanted.draft.task, change.wanted.meaning
        fields = _WORDING if new.plan == old.plan else (*_WORDING, "plan", "summary")
        task = old._replace(**{field: getattr(new, field) for field in fields})
        if any(one["field"] == "chosen_by" for one in change.differences):
            scope = load_scope(old.scope)._replace(tags=meaning.tags, zone=meaning.local_zone)
            task = task._replace(scope=dump_scope(scope))
        return self._switched(self._armed(task, change.wanted) if change.retimed else task, change.wanted)

    def _new(self, change: Change, old: Task | None, dropped: Sequence[Run]) -> Draft:
        wanted = change.wanted
        assert wanted is not None
        task = wanted.draft.task._replace(created_at=self._now)
        if old:
            task = task._replace(status=old.status, resume_at=old.resume_at, holiday=old.holiday)
        if old is None or change.retimed:
            task = self._armed(task, wanted)
        elif old.runs_left == 0:
            raise Refused(f"{ids.task_id(old.id)} is in its last run; apply the file again when that has ended.")
        else:
            # A run that was still waiting has sent nothing, so its occurrence passes to the new task.
            due = max((run.due_at for run in dropped if run.trigger in SCHEDULED), default=old.next_run_at)
            task = task._replace(next_run_at=due, **{field: getattr(old, field) for field in _TIMING})
        return wanted.draft._replace(task=self._switched(task, wanted))

    def _armed(self, task: Task, wanted: Wanted) -> Task:
        paused = task.status == TaskStatus.PAUSED
        return task._replace(**rules.arm(wanted.schedule, wanted.meaning.timezone, self._now, paused=paused))

    def _switched(self, task: Task, wanted: Wanted) -> Task:
        if wanted.enabled in (None, is_enabled(task)):
            return task
        return task._replace(**(rules.resume(task, self._now) if wanted.enabled else rules.pause(task)))

    def _record(self, connection: Connection, done: Done) -> None:
        created, changed = {task.key: task.id for task in done.created}, {task.id: task for task in done.changed}
        links, timed, reworded = [], {}, []
        for change in self._changes:
            old, new = change.old.id if change.old else 0, created.get(change.key, 0)
            if change.action is Action.UPDATE and change.wanted:
                fields = sorted(one["field"] for one in change.differences)
                done.lines.append(self._line(old, "changed", changed=fields))
                reworded.append(change.wanted.draft._replace(task=changed[old]))
            elif change.action is Action.REPLACE:
                links.append((new, old))
                done.lines.append(self._line(old, "cancelled", replaced_by=ids.task_id(new)))
                done.lines.append(self._line(new, "recreated", replaces=ids.task_id(old)))
            elif change.action is Action.REMOVE:
                done.lines.append(self._line(old, "cancelled"))
            if change.wanted and (change.retimed or new):
                timed[str(new or old)] = str(self._read_at if change.retimed else self._timed_at[change.key])
        lineage.link(connection, links)
        changesets.append_lines(connection, done.lines)
        changesets.index_words(connection, reworded)
        documents.save(connection, TIMED_AT, timed)
        changesets.drop_orphans(connection, TIMED_AT)

    def _line(self, task: int, event: str, **fields: object) -> tuple[int, Line]:
        line = {"at": self._now, "level": "info", "event": f"task.{event}", "task_id": ids.task_id(task), "by": "apply"}
        return task, line | fields
