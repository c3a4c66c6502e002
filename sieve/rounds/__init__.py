"""The household's side of a round, from registration to a verified report.

`state` derives a round's stage from its ledger entries and decides what is next. `advance` takes
that step, through `register`, `capture` and `probing`, and `run` wraps it for the commands.
A checkpoint stores its `changes`, and `appends` judges them; `resume` goes on after a gap, and
`alarms` tells the keeper.
`outstanding` lists the findings that stand: `replay` feeds the ledger to `tracking`, which follows
each to its end in `remedies` or `dismissals`.
`staging` runs a round on a `staged_copy`, and swaps in what passes.
`report` scores the records, and `verify` and `recheck` check them.
"""
