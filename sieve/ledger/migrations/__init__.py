"""The Alembic environment that all stores share, and the ledger's own migrations."""
