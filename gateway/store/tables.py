"""The schema. A change here needs a migration; a test compares the two. Instants are Unix milliseconds."""

from sqlalchemy import BigInteger, Boolean, Column, Float, Index, Integer, MetaData, Table, Text, text

metadata = MetaData()

# On SQLite only INTEGER makes the key the row id.
Id = BigInteger().with_variant(Integer, "sqlite")

facts = Table(
    "facts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

tasks = Table(
    "tasks",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("status", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("next_run_at", BigInteger),
    Column("last_due_at", BigInteger),
    Column("last_run_id", BigInteger),
    Column("last_run_at", BigInteger),
    Column("runs_left", Integer),
    Column("run_count", Integer, nullable=False),
    Column("kept_runs", Integer, nullable=False, server_default="0"),
    Column("consecutive_skips", Integer, nullable=False),
    Column("consecutive_failures", Integer, nullable=False),
    Column("created_at", BigInteger, nullable=False),
    Column("armed_at", BigInteger, nullable=False),
    Column("agent", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("key", Text),
    Column("key_digest", Text),
    Column("conversation_id", Text),
    Column("last_error", Text),
    Column("name", Text, nullable=False),
    Column("instruction", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("schedule", Text, nullable=False),
    Column("policies", Text, nullable=False),
    Column("plan", Text, nullable=False),
    Column("scope", Text, nullable=False),
    Column("skip_at", BigInteger),
    Column("resume_at", BigInteger),
    Column("holiday", Text),
    Index("tasks_by_resume", "resume_at", sqlite_where=text("resume_at IS NOT NULL")),
    Index("tasks_by_next_run", "next_run_at", "status"),
    Index("tasks_by_key", "key", unique=True),
    Index("tasks_by_status", "status", "id"),
)

# Apart from `tasks`, so that a search scans a narrow table.
task_words = Table(
    "task_words",
    metadata,
    Column("task_id", Id, primary_key=True, autoincrement=False),
    Column("words", Text, nullable=False),
)

task_devices = Table(
    "task_devices",
    metadata,
    Column("device_id", Text, primary_key=True),
    Column("task_id", BigInteger, primary_key=True),
    sqlite_with_rowid=False,
)

task_log = Table(
    "task_log",
    metadata,
    Column("id", Id, primary_key=True),
    Column("task_id", BigInteger, nullable=False),
    Column("line", Text, nullable=False),
    Index("task_log_by_task", "task_id", "id"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("task_id", BigInteger, nullable=False),
    Column("status", Text, nullable=False),
    Column("trigger", Text, nullable=False),
    Column("due_at", BigInteger, nullable=False),
    Column("missed", BigInteger, nullable=False),
    Column("occurrence", BigInteger),
    Column("ranked_at", BigInteger),
    Column("started_at", BigInteger),
    Column("finished_at", BigInteger),
    Column("reason", Text),
    Column("instruction", Text, nullable=False),
    Column("plan", Text),
    Column("result", Text),
    Column("error", Text),
    Column("waiting_for", Text),
    Column("cause", Text),
    Column("usage", Text),
    Column("actions", Text, nullable=False),
    Column("transcript", Text, nullable=False),
    # Time first, so that a burst appends to the index instead of touching all of it.
    Index("runs_once_per_occurrence", "occurrence", "task_id", unique=True),
    Index("runs_by_task", "task_id", "id"),
    Index("runs_by_status", "status", "id"),
)

# Small JSON records that are read whole at start: products, agents, tokens and the like.
documents = Table(
    "documents",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

devices = Table(
    "devices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("adapter", Text, nullable=False),
    Column("model", Text, nullable=False),  # the id of a `model` document
    Column("description", Text, nullable=False),
)

device_states = Table(
    "device_states",
    metadata,
    Column("id", Text, primary_key=True),
    Column("online", Boolean, nullable=False),
    Column("heartbeat_seconds", Float),
    Column("state", Text, nullable=False),
)
