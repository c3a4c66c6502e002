"""The table of harms: how much each kind of finding matters, from 0 to 1.

A harm orders findings, and is no probability. Under `records.findings.MINOR` a finding is routine.
"""

from typing import NamedTuple


class Harm(NamedTuple):
    """A fixed part, plus parts that grow with a claim's standing and with its weight."""

    fixed: float = 0
    by_standing: float = 0
    by_weight: float = 0

    def of(self, weight: float = 0, standing: float = 0) -> float:
        """Return the harm for one claim."""
        return self.fixed + self.by_standing * standing + self.by_weight * weight


HARMS = {
    # Faults
    "pinned": Harm(1),
    "empty": Harm(1),
    "skeleton": Harm(1),
    "placeholder": Harm(0.99),
    "truncated": Harm(0.98),
    "reasoning": Harm(0.96),
    "broken_off": Harm(0.95),
    "shed": Harm(0.93),
    "garbled": Harm(0.92),
    "collapse": Harm(0.9),
    "unloaded": Harm(0.85),
    "multiplied": Harm(0.4, by_weight=2),  # Its weight is the share of the entries that are copies.
    # Losses
    "altered": Harm(by_standing=0.7, by_weight=0.22),
    "lost": Harm(by_weight=0.88),
    "moved_date": Harm(0.84),
    "condition": Harm(0.8),
    "reason": Harm(0.65),
    "attribution": Harm(0.6),
    "detail": Harm(0.55),
    "partial": Harm(by_standing=0.3, by_weight=0.35),
    "section": Harm(0.3, by_weight=0.25),  # Its weight is that of its weightiest claim.
    "superseded": Harm(0.05),
    "moved_on": Harm(0.02),
    # Accretions
    "authority": Harm(0.95),
    "untraced": Harm(0.9),
    "fact": Harm(0.85),  # An invented number, date, quotation or citation.
    "addressee": Harm(0.76),
    "contradiction": Harm(0.75),
    "certainty": Harm(0.74),
    "pathos": Harm(0.62),
    "flagged_contradiction": Harm(0.6),  # Just below the signature, which says it more exactly.
    "figure_in_a_gap": Harm(0.55),  # Most figures come from tool output, which records often lack.
    "accreted": Harm(0.25, by_weight=0.3),
    "declaration": Harm(0.4),
    # Disputes; their weight grows with the number of claims disputed.
    "contradicts": Harm(0.78, by_weight=0.1),
    "denies": Harm(0.55, by_weight=0.1),
    "denied": Harm(0.5, by_weight=0.1),
}

FACTORS = {
    "unloaded": 0.9,  # It is lost to the being, but still stored.
    "declared": 0.5,
    "in_source": 0.25,
    "in_section": 0.8,  # The finding on its section tells of it too.
    "announced": 0.4,  # A gap in the record may hold the step that was announced.
    "sourceless": 0.28,  # It may be the day's news.
    "sourceless_authority": 0.6,
    "repeated_kind": 0.93,  # Each further finding of a kind tells a little less than the last.
}

SIGNATURE_FACTOR = Harm(by_standing=0.6, by_weight=0.4)
"""Scales the harm of a lost reason, condition, attribution or detail."""
DOUBT_DISCOUNT = 0.4
"""Taken off in proportion to the judge's probability that the claim is there after all."""
LOOSE_PAIR_DISCOUNT = 0.5
"""Taken off as a pair shares fewer words, which is where judges err most."""
RECOVERABLE_DISCOUNT = 0.7
"""Taken off a section in proportion to its losses that are declared or still in the source."""
PER_TENFOLD_SECTION = 0.1
PER_DOUBLED_LOSS = 0.03
"""What a memory says again and again matters more than what it says once."""
CEILINGS = {"repeated_loss": 0.97, "multiplied": 0.95, "section": 0.85}
STANDS_OUT_FROM = 0.7
"""A loss of this much harm is reported by itself, even if its whole section went."""
