"""A keeper's folder: its key, ledger and beings, and its connection to the adjudicator."""
