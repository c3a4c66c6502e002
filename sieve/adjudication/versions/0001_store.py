"""Create the adjudicator's store."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Create the households, their rounds, the vault and the marks on used sentences."""
    op.create_table(
        "households",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("head_seq", sa.BigInteger, nullable=False),
        sa.Column("head_digest", sa.Text, nullable=False),
        sa.Column("rewinds", sa.Integer, nullable=False, server_default="0"),
        sa.Column("name", sa.Text, unique=True),
    )
    op.create_table(
        "cases",
        sa.Column("household", sa.Text, sa.ForeignKey("households.key"), primary_key=True),
        sa.Column("being", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("step", sa.Text, nullable=False),
    )
    op.create_table(
        "vault",
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("shelf", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "marks",
        sa.Column("token", sa.Text, primary_key=True),
        sa.Column("number", sa.Integer, nullable=False),
    )
