"""Bounds on history. They count runs and not days, so a wrong clock cannot erase anything."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, select, update

from gateway.store.backup import run_id_before
from gateway.store.bulk import among
from gateway.store.tables import runs, tasks

# Each transaction deletes about this many, so that a due run never waits long behind one.
STEP = 500


def oversized_tasks(connection: Connection, runs_per_task: int, actions_per_task: int) -> Sequence[tuple[int, int]]:
    """Each task with too many runs, and how many it may keep. A fleet's runs are large, so it keeps fewer."""
    # A scope takes about 25 characters a device.
    keep = 10 + actions_per_task * 25 // func.length(tasks.c.scope)
    too_many = (tasks.c.kept_runs > runs_per_task) | ((tasks.c.kept_runs > 10) & (tasks.c.kept_runs > keep))
    return [
        (task, min(kept, runs_per_task)) for task, kept in connection.execute(select(tasks.c.id, keep).where(too_many))
    ]


def trim_tasks(connection: Connection, limits: Sequence[tuple[int, int]]) -> int:
    """Trim the first few of these tasks, and say how many are done."""
    deleted = 0
    for done, (task, keep) in enumerate(limits):
        finished = select(runs.c.id).where(runs.c.task_id == task, runs.c.finished_at.is_not(None))
        excess = finished.order_by(runs.c.id.desc()).offset(keep).limit(STEP)
        count = connection.execute(delete(runs).where(runs.c.id.in_(excess))).rowcount
        if count == STEP:
            return done
        connection.execute(update(tasks).where(tasks.c.id == task).values(kept_runs=keep))
        deleted += count + 25
        if deleted >= STEP:
            return done + 1
    return len(limits)


def trim_oldest(connection: Connection, total: int) -> bool:
    """Delete some runs that are older than the newest `total`, and say whether more may remain."""
    old = select(runs.c.id).where(runs.c.id <= run_id_before(connection, total), runs.c.finished_at.is_not(None))
    numbers = connection.scalars(old.order_by(runs.c.id).limit(STEP)).all()
    connection.execute(delete(runs).where(among(runs.c.id, numbers)))
    return len(numbers) == STEP
