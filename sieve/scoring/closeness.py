"""How far a finding about a pair of claims can be believed, going by the pair's words."""

from sieve.judging.local.terms import keys
from sieve.records.findings import JudgedClaim

_SURELY_A_PAIR = 0.5
"""From this share of terms in common, one claim is plainly a rewording of the other."""


def closeness(claim: JudgedClaim) -> float:
    """Return a factor for harm, from 0.5 to 1. Judges err most where a pair shares few words."""
    if not claim.evidence:
        return 1
    own, other = keys(claim.text), keys(claim.evidence[0].text)
    shared = 2 * len(own & other) / max(len(own) + len(other), 1)
    is_question = claim.text.endswith("?") or claim.evidence[0].text.endswith("?")
    # An answer does not contradict its question, and need not repeat its terms.
    return 0.5 if is_question else 0.5 + 0.5 * min(shared / _SURELY_A_PAIR, 1)
