"""Named numbers: id counters, and the times that recovery relies on."""

from sqlalchemy import Connection, bindparam, select, update

from gateway.store.bulk import upsert_rows
from gateway.store.tables import facts

LAST_TASK = "last_task"
LAST_RUN = "last_run"
LAST_SEEN_AT = "last_seen_at"  # the clock when the gateway last looked
COPIED_AT = "copied_at"  # only in a backup
GATEWAY_ID = "gateway_id"

_RAISE = (
    update(facts)
    .where(facts.c.name == bindparam("counter"))
    .values(value=facts.c.value + bindparam("count"))
    .returning(facts.c.value)
)


def get(connection: Connection, name: str) -> int | None:
    value: int | None = connection.scalar(select(facts.c.value).where(facts.c.name == name))
    return value


def put(connection: Connection, name: str, value: int) -> None:
    upsert_rows(connection, facts, [(name, value)])


def take_ids(connection: Connection, counter: str, count: int) -> range:
    last: int = connection.execute(_RAISE, {"counter": counter, "count": count}).scalar_one()
    return range(last - count + 1, last + 1)
