"""History as a spreadsheet's CSV: a row to a run, newest first."""

import csv
import io
from collections.abc import AsyncIterator, Iterable, Sequence

from pydantic import Field
from sqlalchemy import Connection

from gateway.domain import ids
from gateway.domain.runs import Run, RunStatus, tally
from gateway.domain.spreadsheet import as_text
from gateway.service.access import Caller
from gateway.service.fields import Name, Request
from gateway.service.task_views import timestamp
from gateway.store import runs, tasks
from gateway.store.database import Database

_PAGE = 200
_COLUMNS = [
    "run",
    "task",
    "name",
    "status",
    "reason",
    "trigger",
    "due_at",
    "started_at",
    "finished_at",
    "duration_ms",
    "missed",
]
_COLUMNS += ["instruction", "devices", "outcomes", "result", "error"]


class HistoryQuery(Request):
    task_id: Name | None = Field(None, description="By default every task.")
    status: RunStatus | None = None


async def history_csv(database: Database, caller: Caller, query: HistoryQuery) -> AsyncIterator[bytes]:
    """A bad query is refused before the first piece."""

    def read(connection: Connection, before: int | None) -> tuple[int | None, str]:
        task = tasks.get(connection, ids.task_number(query.task_id), caller.agent).id if query.task_id else None
        found = runs.page(connection, before=before, limit=_PAGE, task=task, status=query.status, agent=caller.agent)
        owners = {task.id: task for task in tasks.by_ids(connection, {run.task_id for run in found})}
        rows = (_row(run, owners[run.task_id].name, owners[run.task_id].timezone) for run in found)
        return found[-1].id if len(found) == _PAGE else None, _csv(rows)

    before, text = await database.read(read, None)
    # The mark is how Excel knows UTF-8.
    yield (_csv([_COLUMNS]) + text).encode("utf-8-sig")
    while before is not None:
        before, text = await database.read(read, before)
        yield text.encode()


def _row(run: Run, name: str, zone: str) -> Sequence[object]:
    start, end = run.started_at, run.finished_at
    settled = [action for action in run.actions if action["outcome"]]
    devices = ", ".join(dict.fromkeys(action["device"] for action in run.actions))
    return (
        *(ids.run_id(run.id), ids.task_id(run.task_id), as_text(name), run.status, run.reason, run.trigger),
        *(timestamp(instant, zone) for instant in (run.due_at, start, end)),
        *(None if start is None or end is None else end - start, run.missed),
        *(as_text(text or "") for text in (run.instruction, devices, tally(settled), run.result, run.error)),
    )


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
