"""Conversations and their messages."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "conversations",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("device", sa.Text()),
        sa.Column("title", sa.Text()),
        sa.Column("timezone", sa.Text()),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("memory", sa.Text(), nullable=False),
    )
    op.create_index("conversations_by_number", "conversations", ["number"], unique=True)
    op.create_index("conversations_by_key", "conversations", ["key"])
    op.create_index("conversations_by_device", "conversations", ["device"], unique=True)
    op.create_table(
        "messages",
        sa.Column("id", ID, primary_key=True, autoincrement=False),
        sa.Column("conversation_id", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("key", sa.Text()),
        sa.Column("run_id", sa.BigInteger()),
        sa.Column("task_ids", sa.Text(), nullable=False),
        sa.Column("choices", sa.Text(), nullable=False),
    )
    op.create_index("messages_by_conversation", "messages", ["conversation_id", "id"])
    op.create_table("awaited_runs", sa.Column("id", ID, primary_key=True, autoincrement=False))
    spoken = sa.text("conversation_id IS NOT NULL")
    op.create_index("tasks_by_conversation", "tasks", ["conversation_id"], sqlite_where=spoken)
