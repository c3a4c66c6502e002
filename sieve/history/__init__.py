"""A memory's past: the age of its claims, what each step changed, and what now disputes them.

`trace` reads the versions once. For each pair of `states` it finds the `changes`, measures the step
(`steps`) and counts `ages`. It then checks the last version for `retractions`, and against the
`world` outside. `store` keeps the keeper's acknowledgements and pairs.
"""
