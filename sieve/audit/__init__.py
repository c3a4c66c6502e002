"""Audits without a round: read the texts, examine them and score them (`diff`, `check`).

`following` knows a finding again in a later memory, and `accepted` passes over known ones.
"""
