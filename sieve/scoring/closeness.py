"""What the words of a pair of claims tell about the pair, apart from any verdict."""

from sieve.judging.local.terms import keys, read_terms
from sieve.records.findings import JudgedClaim

SURELY_A_PAIR = 0.5
"""From this share of terms in common, one claim is plainly a rewording of the other."""


def overlap(one: str, other: str) -> float:
    """Return the share of two texts' terms that they have in common."""
    ours, theirs = keys(one), keys(other)
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def closeness(claim: JudgedClaim) -> float:
    """Return a factor for harm, from 0.5 to 1. Judges err most where a pair shares few words."""
    if not claim.evidence:
        return 1
    shared = overlap(claim.text, claim.evidence[0].text)
    is_question = claim.text.endswith("?") or claim.evidence[0].text.endswith("?")
    # An answer does not contradict its question, and need not repeat its terms.
    return 0.5 if is_question else 0.5 + 0.5 * min(shared / SURELY_A_PAIR, 1)


def gives_change(told: str, was: str, now: str) -> bool:
    """Tell whether a statement on the same subject gives every value by which a claim changed."""
    kept, said = keys(was) & keys(now), {t.key for t in read_terms(told) if not t.negated}
    changed = [term for term in read_terms(now) if term.key not in kept]
    values = {term.key for term in changed if term.kind != "word"}
    denials = [any(term.negated for term in read_terms(text)) for text in (was, now)]
    on_subject = len(kept & said) >= min(2, len(kept)) and not told.endswith("?")
    return bool(values) and values <= said and on_subject and denials[0] == denials[1]
