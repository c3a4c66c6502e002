"""Claims that are kept but now disputed: the new memory holds both them and their denial.

The judge finds a new claim that contradicts a kept one. A retraction rarely does so in as many
words, but it repeats what it takes back ("it was not a disk fault"), so denied phrases count too.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Literal

from sieve.judging.scope import Scope
from sieve.records.examination import Dispute, Examination, NewReading, OldReading
from sieve.records.memory import Claim
from sieve.records.words import SURVIVED
from sieve.text.sentences import unquoted
from sieve.text.terms import SURELY_A_PAIR, keys, overlap, read_terms

Phrase = tuple[str, str]

_LEAST_TERMS = 4
"""Claims with fewer terms in common may share a phrase and still speak of different things."""

_MOST_DISPUTED = 500
_SUPPOSES = re.compile(r"\?$|\b(if|unless|whether)\b", re.IGNORECASE)


def find_disputes(
    scope: Scope,
    old: Mapping[str, OldReading],
    new: Mapping[str, NewReading],
    examination: Examination,
) -> Iterator[Dispute]:
    """Yield each new claim that is at odds with old claims that survived."""
    standing = {key: c for key, c in scope.old.items() if old[key].fate in SURVIVED}
    newcomers = [
        c for key, c in scope.new.items() if new[key].origin not in ("carried", "unscored")
    ]
    asserted = _index([c for key, c in standing.items() if old[key].fate == "kept"], negated=False)
    denied = _index(list(standing.values()), negated=True)
    for claim in newcomers:
        rivals = list(_contradicted(claim, standing, examination))
        basis: Literal["contradicts", "denies", "denied"] = "contradicts" if rivals else "denies"
        rivals += _sharing(claim, asserted, negated=True)
        if not rivals and new[claim.id].origin == "sourced":  # An overturned entry came back.
            rivals, basis = _sharing(claim, denied, negated=False), "denied"
        if disputed := tuple(k for k in dict.fromkeys(rivals) if old[k].counterpart != claim.id):
            yield Dispute(new=claim.id, old=disputed, basis=basis)


def _contradicted(
    claim: Claim, standing: dict[str, Claim], examination: Examination
) -> Iterator[str]:
    for verdict in (examination.new.get(claim.id), examination.new_in_kept.get(claim.id)):
        if verdict and verdict.support == "contradicted" and (key := verdict.first("before")):
            rival = standing.get(key)
            if rival and _about_the_same(claim, rival):
                yield key


def _about_the_same(claim: Claim, rival: Claim) -> bool:
    """Two entries of a log differ without dispute: each speaks under its own heading."""
    if claim.context == rival.context:
        return True
    words = {key for key in keys(claim.text) & keys(rival.text) if key.isalpha()}
    labelled = claim.text.partition(":")[0] == rival.text.partition(":")[0]
    return (len(words) >= 3 or overlap(claim.text, rival.text) >= SURELY_A_PAIR) and not labelled


def _index(claims: list[Claim], *, negated: bool) -> dict[Phrase, list[Claim]]:
    index: dict[Phrase, list[Claim]] = {}
    for claim in claims:
        for phrase in _phrases(claim.text, negated=negated):
            index.setdefault(phrase, []).append(claim)
    return index


def _sharing(claim: Claim, index: dict[Phrase, list[Claim]], *, negated: bool) -> list[str]:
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
