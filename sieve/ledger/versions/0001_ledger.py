"""Create the ledger."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Create the entries, their tallies and the blobs."""
    op.create_table(
        "entries",
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("being", sa.Text),
        sa.Column("round", sa.Text),
        sa.Column("envelope", sa.LargeBinary, nullable=False),
    )
    for columns in (["kind"], ["being"], ["being", "kind"], ["round"], ["round", "kind"]):
        op.create_index(f"entries_by_{'_'.join(columns)}", "entries", [*columns, "seq"])
    op.create_table(
        "tallies",
        sa.Column("being", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("entries", sa.Integer, nullable=False),
    )
    op.create_table(
        "blobs",
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("erased_by", sa.Integer),
        sa.Column("salt", sa.Text),
        sa.Column("data", sa.LargeBinary),
    )
