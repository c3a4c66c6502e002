"""Checking a ledger or an exported round, offline."""
