"""Audits without a round: read the texts, examine them and score them (`diff`, `check`)."""
