"""The household's side of a round, from registration to a verified report.

`state` derives a round's stage from its ledger entries and decides what is next. `advance` takes
that step, through `register`, `capture` and `probing`, and `run` wraps it for the commands.
`report` scores the records, and `verify` and `recheck` check them.
"""
