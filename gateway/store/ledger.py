"""Writing runs, in batches. Every transition is guarded by the state that it leaves."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import BigInteger, Connection, Integer, Text, and_, case, delete, func, null, or_, select, update

from gateway.domain import ids
from gateway.domain.runs import ACTIVE, SCHEDULED, Run, RunStatus, dropped, follow_up_again
from gateway.domain.tasks import FINISHED, TaskStatus
from gateway.domain.time import Instant
from gateway.store import facts, task_log
from gateway.store.bulk import among, encode, given_rows, insert_rows, rows_of
from gateway.store.runs import active_of
from gateway.store.tables import runs, tasks


class Claim(NamedTuple):
    """A run's first record. It holds only if the task is still as it was read."""

    run: Run
    version: int
    was_due_at: Instant | None
    following: Instant | None
    folded: Sequence[int] = ()  # queued runs that this one stands for
    follow_ups: Sequence[Run] = ()
    task_status: TaskStatus | None = None


class Progress(NamedTuple):
    run: Run
    was: str  # the status on disk
    follow_ups: Sequence[Run] = ()
    task_status: TaskStatus | None = None  # paused or completed, if the run brings that about


class Written(NamedTuple):
    claimed: list[int | None]  # each claim's run id, or None where it did not hold
    refused: set[int]  # runs that were no longer in the status expected
    queued: list[Run]  # new follow-ups and retries
    stopped: dict[int, list[Run]]  # tasks that a run paused or completed, with the queued runs that this dropped


_claims = given_rows(
    task=BigInteger(),
    run=BigInteger(),
    version=Integer(),
    was_due_at=BigInteger(),
    due_at=BigInteger(),
    following=BigInteger(),
    overlapped=Integer(),
    used=Integer(),
).subquery("claim")
_ADVANCE = (
    update(tasks)
    .where(
        tasks.c.id == _claims.c.task,
        tasks.c.version == _claims.c.version,
        # The sum keeps the planner on the id; a whole burst shares one due time.
        tasks.c.next_run_at + 0 == _claims.c.was_due_at,
    )
    .values(
        next_run_at=case((tasks.c.runs_left <= _claims.c.used, null()), else_=_claims.c.following),
        runs_left=tasks.c.runs_left - _claims.c.used,
        last_due_at=case((tasks.c.last_due_at > _claims.c.due_at, tasks.c.last_due_at), else_=_claims.c.due_at),
        last_run_id=_claims.c.run,
        consecutive_skips=(tasks.c.consecutive_skips + 1) * _claims.c.overlapped,
    )
)

_CHANGING = Run._fields[Run._fields.index("started_at") :]
_changed_values = attrgetter("id", "status", *_CHANGING)
_progress = rows_of(runs, ("id", "status", *_CHANGING)).subquery("progress")
_UPDATE = (
    update(runs)
    .where(runs.c.id == _progress.c.id)
    .values({name: _progress.c[name] for name in ("status", *_CHANGING)})
    .values(plan=case((_progress.c.status == RunStatus.QUEUED, runs.c.plan)))
)

_ends = given_rows(
    task=BigInteger(),
    recorded=Integer(),
    ran=Integer(),
    started_at=BigInteger(),
    error=Text(),
    failures=Integer(),
    unbroken=Integer(),
).subquery("ended")
_nothing_left = or_(tasks.c.runs_left == 0, and_(tasks.c.status == TaskStatus.SCHEDULED, tasks.c.next_run_at.is_(None)))
_SUM_UP = (
    update(tasks)
    .where(tasks.c.id == _ends.c.task)
    .values(
        kept_runs=tasks.c.kept_runs + _ends.c.recorded,
        run_count=tasks.c.run_count + _ends.c.ran,
        last_run_at=func.coalesce(_ends.c.started_at, tasks.c.last_run_at),
        last_error=case((_ends.c.unbroken == 1, func.coalesce(_ends.c.error, tasks.c.last_error)), else_=_ends.c.error),
        consecutive_failures=tasks.c.consecutive_failures * _ends.c.unbroken + _ends.c.failures,
    )
)
_COMPLETE = update(tasks).where(_nothing_left, tasks.c.status.not_in(FINISHED)).values(status=TaskStatus.COMPLETED)


def write(connection: Connection, claims: Sequence[Claim], progress: Sequence[Progress]) -> Written:
    claimed = _claim(connection, claims) if claims else []
    refused = _refused(connection, progress)
    held: list[Claim | Progress] = [claim for claim, number in zip(claims, claimed, strict=True) if number]
    if accepted := [step for step in progress if step.run.id not in refused]:
        connection.execute(_UPDATE, encode([_changed_values(step.run) for step in accepted]))
        held += accepted
    follow_ups = [run for entry in held for run in entry.follow_ups]
    # A run that is finished on disk comes again only when late state has raised an outcome.
    ended = [e.run for e in held if e.run.finished_at is not None and (isinstance(e, Claim) or e.was in ACTIVE)]
    if ended:
        _sum_up(connection, ended)
        follow_ups += filter(None, map(follow_up_again, ended))
    stopped = {e.run.task_id: _stop(connection, e.run, e.task_status) for e in held if e.task_status}
    if any(not run.is_follow_up for run in follow_ups):
        # A pause or a cancel lets an active run finish, but starts no new attempt.
        off = tasks.c.status.in_((TaskStatus.PAUSED, TaskStatus.CANCELLED))
        unwanted = set(
            connection.scalars(select(tasks.c.id).where(among(tasks.c.id, [r.task_id for r in follow_ups]), off))
        )
        follow_ups = [run for run in follow_ups if run.is_follow_up or run.task_id not in unwanted]
    return Written(claimed, refused, add(connection, follow_ups), stopped)


def _stop(connection: Connection, run: Run, status: TaskStatus) -> list[Run]:
    scheduled = update(tasks).where(tasks.c.id == run.task_id, tasks.c.status == TaskStatus.SCHEDULED)
    if not connection.execute(scheduled.values(status=status, next_run_at=None, version=tasks.c.version + 1)).rowcount:
        return []
    now = run.finished_at or run.due_at
    line = {"at": now, "level": "info", "event": f"task.{status}", "task_id": ids.task_id(run.task_id)}
    task_log.append(connection, run.task_id, line | {"reason": run.error or run.result})
    return drop_queued(connection, run.task_id, now, status, f"the task was {status}")


def _claim(connection: Connection, claims: Sequence[Claim]) -> list[int | None]:
    numbers = facts.take_ids(connection, facts.LAST_RUN, len(claims))
    occurrences = [
        (
            run.task_id,
            number,
            version,
            was_due_at,
            run.due_at,
            following,
            int(run.reason == "overlap"),
            (run.status != RunStatus.SKIPPED) - len(folded),
        )
        for number, (run, version, was_due_at, following, folded, _, _) in zip(numbers, claims, strict=True)
        if run.occurrence is not None
    ]
    claimed: list[int | None] = list(numbers)
    if not occurrences or connection.execute(_ADVANCE, encode(occurrences)).rowcount < len(claims):
        mine = among(tasks.c.id, (claim.run.task_id for claim in claims))
        found = connection.execute(select(tasks.c.id, tasks.c.status, tasks.c.last_run_id).where(mine)).all()
        won = {task.last_run_id for task in found}
        # A run that something else set off advances no schedule, and needs only a task that is still on.
        enabled = {task.id for task in found if task.status == TaskStatus.SCHEDULED}
        claimed = [
            number if (claim.run.task_id in enabled if claim.run.occurrence is None else number in won) else None
            for number, claim in zip(numbers, claims, strict=True)
        ]
    held = [(number, claim) for number, claim in zip(claimed, claims, strict=True) if number]
    if folded := [number for _, claim in held for number in claim.folded]:
        connection.execute(delete(runs).where(among(runs.c.id, folded), runs.c.finished_at.is_(None)))
    insert_rows(connection, runs, Run._fields, [(number, *claim.run[1:]) for number, claim in held])
    return claimed


def _refused(connection: Connection, progress: Sequence[Progress]) -> set[int]:
    """Only a queued run can be taken from under its session, by a pause or a cancel."""
    queued = {step.run.id for step in progress if step.was == RunStatus.QUEUED}
    if queued:
        still = select(runs.c.id).where(among(runs.c.id, queued), runs.c.status + "" == RunStatus.QUEUED)
        queued.difference_update(connection.scalars(still))
    return queued


def _sum_up(connection: Connection, ended: Sequence[Run]) -> None:
    """Carry finished runs into their tasks' counts, last error and status."""
    totals: dict[int, list[Any]] = {}
    for run in ended:
        _, recorded, ran, started_at, error, failures, unbroken = totals.get(run.task_id) or (0, 0, 0, None, None, 0, 1)
        if run.status != RunStatus.SKIPPED and (run.error or not run.is_follow_up):
            ran, started_at, error = ran + (not run.is_follow_up), run.started_at or run.finished_at, run.error
            failures, unbroken = (failures + 1, unbroken) if error else (0, 0)
        totals[run.task_id] = [run.task_id, recorded + 1, ran, started_at, error, failures, unbroken]
    connection.execute(_SUM_UP, encode(totals.values()))
    # A dropped run gave up its occurrence, so it completes nothing.
    scheduled = [run.task_id for run in ended if run.trigger in SCHEDULED and run.occurrence is not None]
    connection.execute(_COMPLETE.where(among(tasks.c.id, scheduled)))


def add(connection: Connection, new: Sequence[Run]) -> list[Run]:
    """Store runs that no schedule claims."""
    if not new:
        return []
    numbers = facts.take_ids(connection, facts.LAST_RUN, len(new))
    numbered = [run._replace(id=number) for number, run in zip(numbers, new, strict=True)]
    insert_rows(connection, runs, Run._fields, numbered)
    return numbered


def drop_queued(connection: Connection, task: int, now: Instant, reason: str, why: str) -> list[Run]:
    """Record that a task's queued runs will not start, and give their occurrences back to it.

    A follow-up finishes a run that was already active, so it stays.
    """
    queued = [run for run in active_of(connection, task) if run.status == RunStatus.QUEUED and not run.is_follow_up]
    closed = [dropped(run, now, reason, why) for run in queued]
    write(connection, [], [Progress(run._replace(occurrence=None), RunStatus.QUEUED) for run in closed])
    for run in closed:
        if run.occurrence is not None:
            connection.execute(update(runs).where(runs.c.id == run.id).values(occurrence=None))
            connection.execute(update(tasks).where(tasks.c.id == run.task_id).values(runs_left=tasks.c.runs_left + 1))
    return closed
