"""The statistics of a comparison: pure functions over counts, with the round as the unit."""
