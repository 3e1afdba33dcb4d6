"""The first schema."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "device_states",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("online", sa.Boolean(), nullable=False),
        sa.Column("heartbeat_seconds", sa.Float()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "devices",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("adapter", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "documents",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "id"),
    )
    facts = op.create_table(
        "facts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "runs",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("task_id", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("missed", sa.BigInteger(), nullable=False),
        sa.Column("occurrence", sa.BigInteger()),
        sa.Column("ranked_at", sa.BigInteger()),
        sa.Column("started_at", sa.BigInteger()),
        sa.Column("finished_at", sa.BigInteger()),
        sa.Column("reason", sa.Text()),
        sa.Column("instruction", sa.Text(), nullable=False),
        sa.Column("plan", sa.Text()),
        sa.Column("result", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.Column("waiting_for", sa.Text()),
        sa.Column("cause", sa.Text()),
        sa.Column("usage", sa.Text()),
        sa.Column("actions", sa.Text(), nullable=False),
        sa.Column("transcript", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("runs_by_status", "runs", ["status", "id"])
    op.create_index("runs_by_task", "runs", ["task_id", "id"])
    op.create_index("runs_once_per_occurrence", "runs", ["occurrence", "task_id"], unique=True)
    op.create_table(
        "task_devices",
        sa.Column("device_id", sa.Text(), nullable=False),
        sa.Column("task_id", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("device_id", "task_id"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "task_log",
        sa.Column("id", ID, nullable=False),
        sa.Column("task_id", sa.BigInteger(), nullable=False),
        sa.Column("line", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("task_log_by_task", "task_log", ["task_id", "id"])
    op.create_table(
        "task_words",
        sa.Column("task_id", ID, autoincrement=False, nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("task_id"),
    )
    op.create_table(
        "tasks",
        sa.Column("id", ID, autoincrement=False, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("next_run_at", sa.BigInteger()),
        sa.Column("last_due_at", sa.BigInteger()),
        sa.Column("last_run_id", sa.BigInteger()),
        sa.Column("last_run_at", sa.BigInteger()),
        sa.Column("runs_left", sa.Integer()),
        sa.Column("run_count", sa.Integer(), nullable=False),
        sa.Column("kept_runs", sa.Integer(), server_default="0", nullable=False),
        sa.Column("consecutive_skips", sa.Integer(), nullable=False),
        sa.Column("consecutive_failures", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("armed_at", sa.BigInteger(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("key_digest", sa.Text()),
        sa.Column("conversation_id", sa.Text()),
        sa.Column("last_error", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("instruction", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("schedule", sa.Text(), nullable=False),
        sa.Column("policies", sa.Text(), nullable=False),
        sa.Column("plan", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("tasks_by_key", "tasks", ["key"], unique=True)
    op.create_index("tasks_by_next_run", "tasks", ["next_run_at", "status"])
    op.create_index("tasks_by_status", "tasks", ["status", "id"])
    first = {"last_task": 0, "last_run": 0, "gateway_id": secrets.randbits(48)}
    op.bulk_insert(facts, [{"name": name, "value": value} for name, value in first.items()])
