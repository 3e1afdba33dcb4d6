"""Links between recreated tasks, and the history of readings."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "task_lineage",
        sa.Column(
            "task_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True, autoincrement=False
        ),
        sa.Column("replaced_id", sa.BigInteger(), nullable=False),
    )
    op.create_index("task_lineage_by_replaced", "task_lineage", ["replaced_id"], unique=True)
    op.create_table(
        "readings",
        sa.Column("length", sa.Integer(), primary_key=True),
        sa.Column("start", sa.BigInteger(), primary_key=True),
        sa.Column("device_id", sa.Text(), primary_key=True),
        sa.Column("property", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.Float(), nullable=False) for name in ("mean", "low", "high", "last")),
        sqlite_with_rowid=False,
    )
