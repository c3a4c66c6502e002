"""Examine a consolidation: all that needs a model or reads text happens here.

`examine` finds the changed claims (`scope`), labels them (`labels`), puts them to a judge
(`asking`; `local`, `lexical` or `model`) and adds signatures to the verdicts (`annotate`).
`readings` then decides fates and origins (`fates`) and records the rest that scoring needs.
"""
