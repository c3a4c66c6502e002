"""Judging and scoring without a round: `diff` and `check`."""
