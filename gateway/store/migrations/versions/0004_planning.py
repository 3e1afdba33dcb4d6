"""A task's skipped occurrence, and how its pause ends."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("tasks", sa.Column("skip_at", sa.BigInteger()))
    op.add_column("tasks", sa.Column("resume_at", sa.BigInteger()))
    op.add_column("tasks", sa.Column("holiday", sa.Text()))
    op.create_index("tasks_by_resume", "tasks", ["resume_at"], sqlite_where=sa.text("resume_at IS NOT NULL"))
