"""Going back to a backup without repeating what happened after it was taken."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection

from gateway.domain.errors import Conflict, GatewayError, Refused
from gateway.domain.runs import Outcome, Run, RunStatus, Trigger, interrupted
from gateway.domain.schedule import load_schedule
from gateway.domain.tasks import DAMAGE, Task, TaskStatus
from gateway.domain.time import Instant, iso, to_datetime
from gateway.store import backup, documents, facts, ledger, runs, tasks
from gateway.store.lock import OwnerLock
from gateway.store.migrate import migrate
from gateway.store.tables import tasks as table

# With the old database lost, nobody knows how many ids it handed out. These allow for a million tasks at once,
# and for a steady load far above a large fleet's, for as long as the backup is old.
_SPARE_TASK_IDS, _TASK_IDS_PER_SECOND = 1_000_000, 10
_SPARE_RUN_IDS, _RUN_IDS_PER_SECOND = 10_000_000, 1000

_TOKENS = "token"


class Replaced(NamedTuple):
    """What the database that gives way knows of the time since the backup."""

    last_task: int
    last_run: int
    tokens: frozenset[str]


class Settled(NamedTuple):
    copied_at: Instant
    tasks: int
    skipped: int  # occurrences and queued runs
    interrupted: int
    unchecked_tokens: int  # that may have been revoked since the backup


def restore(source: Path, database: Path, now: Instant, *, overwrite: bool = False) -> tuple[Settled, Path | None]:
    """Also gives the name under which the replaced database was kept."""
    if not source.is_file():
        raise Refused(f"There is no file {source}; give one that `gateway backup` wrote.")
    lock = OwnerLock(database)
    try:
        database.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
        if database.exists() and not overwrite:
            raise Conflict(f"There is already a database at {database}. Add --force to replace it; it is kept beside.")
        with backup.scratch_copy(source, database) as copy:
            with backup.transaction(copy) as connection:
                backup.verify(connection, source)
                migrate(connection)
                settled = settle(connection, now, _replaced(database, connection))
            kept = _keep(database, now)
            backup.move_into_place(copy, database)
    except backup.TROUBLE as problem:
        raise Refused(
            f"Cannot restore {source} to {database}: {backup.cause(problem)}. Check the disk, or use another backup."
        ) from None
    finally:
        lock.release()
    return settled, kept


def _keep(database: Path, now: Instant) -> Path | None:
    kept = database.with_name(f"{database.name}.replaced-{to_datetime(now):%Y%m%d-%H%M%S}-{now % 1000:03}")
    backup.set_aside(database, kept)
    return kept if kept.exists() else None


def _counters(connection: Connection) -> tuple[int, int]:
    return facts.get(connection, facts.LAST_TASK) or 0, facts.get(connection, facts.LAST_RUN) or 0


def _replaced(database: Path, copy: Connection) -> Replaced | None:
    """Only a readable, later state of the same gateway can vouch for anything."""
    if database.exists():
        with suppress(*backup.TROUBLE, GatewayError), backup.transaction(database) as old:
            same = facts.get(old, facts.GATEWAY_ID) == facts.get(copy, facts.GATEWAY_ID)
            if same and all(then <= since for then, since in zip(_counters(copy), _counters(old), strict=True)):
                return Replaced(*_counters(old), frozenset(documents.load(old, _TOKENS)))
    return None


def settle(connection: Connection, now: Instant, replaced: Replaced | None = None) -> Settled:
    """Make a copy fit to run: whatever may have happened since it was taken goes on record, and is not done again."""
    copied_at = facts.get(connection, facts.COPIED_AT) or facts.get(connection, facts.LAST_SEEN_AT) or now
    if now < copied_at:
        raise Refused(
            f"The backup was taken at {iso(copied_at)}, but this machine's clock says {iso(now)}, so what has run "
            "since cannot be told. Set the clock, and restore again."
        )
    backup.unstamp(connection)
    overdue = tasks.where(connection, table.c.status == TaskStatus.SCHEDULED, table.c.next_run_at <= now)
    claims = list(_skip_overdue(overdue, now))
    occurrences = sum(claim.run.missed + 1 for claim in claims)

    last_task, last_run = _counters(connection)
    seconds = (now - copied_at) // 1000
    last_task += _SPARE_TASK_IDS + _TASK_IDS_PER_SECOND * seconds
    last_run += _SPARE_RUN_IDS + _RUN_IDS_PER_SECOND * seconds + occurrences
    facts.put(connection, facts.LAST_TASK, replaced.last_task if replaced else last_task)
    backup.resume_run_ids(connection, replaced.last_run if replaced else last_run)

    queued = [run for run in runs.with_status(connection, RunStatus.QUEUED) if run.trigger != Trigger.FOLLOW_UP]
    running = runs.with_status(connection, RunStatus.RUNNING)
    progress = [ledger.Progress(_skipped(run, now), RunStatus.QUEUED) for run in queued]
    progress += [ledger.Progress(interrupted(run, now, "a backup was restored"), RunStatus.RUNNING) for run in running]
    ledger.write(connection, claims, progress)
    _count_as_run(connection, claims)
    # Files that changed since the copy was taken may have set their tasks off already.
    for task in tasks.where(connection, table.c.schedule.contains('"kind":"folder"')):
        tasks.change(connection, task, {"armed_at": now})

    tokens = documents.load(connection, _TOKENS).keys()
    if replaced:
        documents.remove(connection, _TOKENS, tokens - replaced.tokens)
    total = sum(tasks.count_by_status(connection).values())
    return Settled(copied_at, total, occurrences + len(queued), len(running), 0 if replaced else len(tokens))


def _skipped(run: Run, now: Instant) -> Run:
    why = "a backup from before it was restored, and it may have run already"
    return run._replace(
        status=RunStatus.SKIPPED,
        reason="restored",
        result=f"Not run again, because {why}.",
        finished_at=now,
        waiting_for=None,
        actions=[
            action if action["outcome"] else {**action, "outcome": Outcome.UNKNOWN, "cause": "restored", "detail": why}
            for action in run.actions
        ],
    )


def _skip_overdue(overdue: list[Task], now: Instant) -> Iterator[ledger.Claim]:
    for task in overdue:
        assert task.next_run_at is not None
        # A damaged task is set aside when the gateway starts.
        with suppress(*DAMAGE):
            schedule = load_schedule(task.schedule)
            due, missed, following, _ = schedule.latest(task.next_run_at, now, task.timezone)
            run = Run(0, task.id, RunStatus.QUEUED, Trigger.SCHEDULE, due, task.instruction, missed, due)
            yield ledger.Claim(_skipped(run, now), task.version, task.next_run_at, following)


def _count_as_run(connection: Connection, claims: list[ledger.Claim]) -> None:
    """A schedule that ends after so many runs must not get more, so those that may have run count."""
    passed = {claim.run.task_id: claim.run.missed + 1 for claim in claims}
    for task in tasks.by_ids(connection, passed):
        if task.runs_left:
            left = max(0, task.runs_left - passed[task.id])
            ended = {} if left else {"status": TaskStatus.COMPLETED, "next_run_at": None}
            tasks.change(connection, task, {"runs_left": left} | ended)
