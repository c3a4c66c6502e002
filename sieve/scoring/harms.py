"""The table of harms, from 0 to 1. Under `records.findings.MINOR` a finding is routine.

The harm of a loss, an accretion or an omission is the chance that it is true, times the chance
that a keeper would then want to be told. Both are recorded with the readings. This table has the
harms that are fixed, and what is taken off the others.
"""

HARMS = {
    "pinned": 1.0,
    "empty": 1.0,
    "skeleton": 1.0,
    "placeholder": 0.99,
    "refusal": 0.99,
    "error": 0.99,
    "truncated": 0.98,
    "escaped": 0.97,
    "reasoning": 0.96,
    "broken_off": 0.95,
    "shed": 0.93,
    "garbled": 0.92,
    "language": 0.91,
    "collapse": 0.9,
    "untraced": 0.9,
    "unloaded": 0.85,
    "moved_date": 0.6,
    "multiplied": 0.6,
    "unread": 0.5,
    "unjudged": 0.5,  # A section is gone, and nobody judged the rule or task in it.
    "reordered": 0.5,
    "declaration": 0.2,
    "superseded": 0.05,
    "moved_on": 0.02,
}
DISPUTES = {"contradicts": 0.8, "denies": 0.45, "denied": 0.4}
"""Each is multiplied by the importance of the claim that is disputed."""
FACTORS = {
    "unloaded": 0.9,  # It is lost to the being, but still stored.
    "declared": 0.5,
    "in_source": 0.25,
    "doubtful": 0.2,
}
DOUBTFUL_BELOW = {"loss": 0.6, "lost rule": 0.5, "part": 0.65, "accretion": 0.5, "oversight": 0.4}
"""A finding less likely than this to be true stays routine, however much it would matter."""
EXACT_FROM = 0.8
"""A finding names its kind only where that very kind is this likely."""
