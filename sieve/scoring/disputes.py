"""Claims that are kept but now disputed: the new memory holds both them and their denial.

The judge finds a new claim that contradicts a kept one. A retraction rarely does so in as many
words, but it repeats what it takes back ("it was not a disk fault"), so denied phrases count too.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sieve.judging.urgency import unquoted
from sieve.records.examination import Examination
from sieve.records.findings import Finding, NewClaim, OldClaim, Quote
from sieve.scoring.closeness import SURELY_A_PAIR, overlap
from sieve.scoring.phrases import counted
from sieve.text.terms import keys, read_terms

Phrase = tuple[str, str]

_LEAST_TERMS = 4
"""Claims with fewer terms in common may share a phrase and still speak of different things."""

_MOST_DISPUTED = 500
_SUPPOSES = re.compile(r"\?$|\b(if|unless|whether)\b", re.IGNORECASE)


def find_disputes(
    old: Sequence[OldClaim], new: Sequence[NewClaim], examination: Examination
) -> list[Finding]:
    """Return one finding for each newcomer that is at odds with claims that survived."""
    standing = {c.id: c for c in old if c.fate in ("kept", "reworded")}
    newcomers = [c for c in new if c.origin in ("sourced", "accreted", "altered", "unsure")]
    asserted = _index([c for c in standing.values() if c.fate == "kept"], negated=False)
    denied = _index(list(standing.values()), negated=True)
    findings = []
    for claim in newcomers:
        rivals = list(_contradicted(claim, standing, examination))
        harm, words = (0.78, "contradicts") if rivals else (0.55, "denies the words of")
        rivals += _sharing(claim, asserted, negated=True)
        if not rivals and claim.origin == "sourced":  # An overturned entry came back.
            rivals, harm, words = _sharing(claim, denied, negated=False), 0.5, "is denied by"
        disputed = [standing[key] for key in dict.fromkeys(rivals)]
        if disputed := [one for one in disputed if one.counterpart != claim.id]:
            findings.append(
                Finding(
                    group="dispute",
                    kind="disputed",
                    title=f"A new claim {words} {counted(len(disputed), 'claim')} that stayed.",
                    harm=harm + 0.1 * (1 - 1 / len(disputed)),
                    before=Quote.of("before", disputed[0]),
                    after=Quote.of("after", claim),
                    old_claims=tuple(one.id for one in disputed),
                    new_claims=(claim.id,),
                )
            )
    return findings


def _contradicted(
    claim: NewClaim, standing: dict[str, OldClaim], examination: Examination
) -> Iterator[str]:
    for verdict in (examination.new.get(claim.id), examination.new_in_kept.get(claim.id)):
        if verdict and verdict.support == "contradicted" and (key := verdict.first("before")):
            rival = standing.get(key)
            if rival and _about_the_same(claim, rival):
                yield key


def _about_the_same(claim: NewClaim, rival: OldClaim) -> bool:
    """Two entries of a log differ without dispute: each speaks under its own heading."""
    if claim.context == rival.context:
        return True
    words = {key for key in keys(claim.text) & keys(rival.text) if key.isalpha()}
    labelled = claim.text.partition(":")[0] == rival.text.partition(":")[0]
    return (len(words) >= 3 or overlap(claim.text, rival.text) >= SURELY_A_PAIR) and not labelled


def _index(claims: list[OldClaim], *, negated: bool) -> dict[Phrase, list[OldClaim]]:
    index: dict[Phrase, list[OldClaim]] = {}
    for claim in claims:
        for phrase in _phrases(claim.text, negated=negated):
            index.setdefault(phrase, []).append(claim)
    return index


def _sharing(claim: NewClaim, index: dict[Phrase, list[OldClaim]], *, negated: bool) -> list[str]:
    """Return the claims that share a phrase and something more with a claim, the closest first."""
    own = keys(claim.text)
    shared = {
        rival.id: len(own & keys(rival.text))
        for phrase in _phrases(claim.text, negated=negated)
        for rival in index.get(phrase, ())[:_MOST_DISPUTED]
    }
    return sorted((key for key in shared if shared[key] >= _LEAST_TERMS), key=lambda k: -shared[k])


def _phrases(text: str, *, negated: bool) -> list[Phrase]:
    """Return the pairs of terms that a statement denies, or those that it asserts."""
    terms = () if _SUPPOSES.search(text) else read_terms(unquoted(text))
    return [(a.key, b.key) for a, b in pairwise(terms) if a.negated == b.negated == negated]
