"""What was done to a task, as log lines. The lines of its runs come from the runs themselves."""

import orjson
from sqlalchemy import Connection, delete, insert, select

from gateway.domain.run_log import Line
from gateway.store.tables import task_log

LINES_PER_TASK = 200


def append(connection: Connection, task: int, line: Line) -> None:
    connection.execute(insert(task_log).values(task_id=task, line=orjson.dumps(line).decode()))
    mine = task_log.c.task_id == task
    oldest_kept = select(task_log.c.id).where(mine).order_by(task_log.c.id.desc()).offset(LINES_PER_TASK - 1).limit(1)
    connection.execute(delete(task_log).where(mine, task_log.c.id < oldest_kept.scalar_subquery()))


def lines(connection: Connection, task: int) -> list[tuple[int, Line]]:
    """Newest first, each with its number."""
    query = select(task_log.c.id, task_log.c.line).where(task_log.c.task_id == task).order_by(task_log.c.id.desc())
    return [(row.id, orjson.loads(row.line)) for row in connection.execute(query)]
