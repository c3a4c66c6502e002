"""How closely two claims pair, and so how far a finding about them can be believed."""

from sieve.records.findings import JudgedClaim
from sieve.text.terms import keys, read_terms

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


def sureness(claim: JudgedClaim) -> float:
    """Return a factor for harm, from 0.6 to 1: how sure the judge is that a claim is missing."""
    return 1 - 0.4 * (claim.p_present or 0)


def gives_change(told: str, was: str, now: str) -> bool:
    """Tell whether a statement on the same subject gives every figure by which a claim changed."""
    terms, kept = read_terms(now), keys(was) & keys(now)
    said = {term.key for term in read_terms(told) if not term.negated}
    changed = [
        at for at, t in enumerate(terms) if t.kind in ("number", "day") and t.key not in kept
    ]
    # The word after a figure says what it counts.
    wanted = {term.key for at in changed for term in terms[at : at + 2]}
    on_subject = len(kept & said) >= min(2, len(kept)) and not told.endswith("?")
    denials = {any(term.negated for term in read_terms(text)) for text in (was, now)}
    return bool(wanted) and wanted <= said and on_subject and len(denials) == 1
