"""Older claims that a newer claim of the same memory speaks against."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from sieve.history.disputes import Statement
from sieve.history.neighbours import Neighbours
from sieve.history.states import distinct
from sieve.records.history import AgedClaim, Retraction
from sieve.records.judging import Judge
from sieve.system.console import Progress

MOST_JUDGED = 100
"""The judge reads so many claims, the newest first, each beside its nearest older ones."""

_NEIGHBOURS = 4
_MOST_COMPARED = 200

Disputed = dict[int, dict[int, float]]
"""For each claim, by position: the older ones that it speaks against, and how squarely."""


def find_retractions(
    claims: Sequence[AgedClaim], judge: Judge | None, progress: Progress
) -> tuple[Retraction, ...]:
    """Return each claim that disputes older ones, the clearest first. A judge finds more."""
    statements = distinct(claim for claim in claims if claim.form not in ("heading", "code"))
    claims = sorted(statements, key=lambda claim: claim.age)
    newer = [at for at, claim in enumerate(claims) if claim.age < claims[-1].age]
    if not newer:
        return ()
    worded = _by_words(claims, newer)
    judged = _by_judge(claims, newer[:MOST_JUDGED], judge, progress) if judge else {}
    found = []
    for at in newer:
        rivals = Counter[int]()
        rivals.update(worded.get(at, {}))
        rivals.update(judged.get(at, {}))
        if ranked := rivals.most_common():
            disputes = tuple(claims[rival].id for rival, _ in ranked)
            retraction = Retraction(claim=claims[at].id, disputes=disputes, judged=at in judged)
            found.append((ranked[0][1], retraction))
    return tuple(retraction for _, retraction in sorted(found, key=lambda pair: -pair[0]))


def _by_words(claims: Sequence[AgedClaim], newer: Sequence[int]) -> Disputed:
    statements = [Statement.read(claim.text) for claim in claims]
    holders: dict[str, list[int]] = {}
    for at, statement in enumerate(statements):
        for key in statement.terms:
            holders.setdefault(key, []).append(at)
    found: Disputed = {}
    for at in newer:
        shared = Counter(chain.from_iterable(holders[key] for key in statements[at].terms))
        older = [o for o, count in shared.items() if count > 1 and claims[o].age > claims[at].age]
        for rival in sorted(older, key=lambda o: (-shared[o], o))[:_MOST_COMPARED]:
            if squarely := statements[at].against(statements[rival]):
                found.setdefault(at, {})[rival] = squarely
    return found


def _by_judge(
    claims: Sequence[AgedClaim], newer: Sequence[int], judge: Judge, progress: Progress
) -> Disputed:
    neighbours = Neighbours(claims, judge)
    found: Disputed = {}
    for done, at in enumerate(newer, 1):
        older = [o for o, each in enumerate(claims) if each.age > claims[at].age]
        for rival, support in neighbours.judge(claims[at], _NEIGHBOURS, among=older):
            if support == "contradicted":
                found.setdefault(at, {})[rival] = 0.5
        progress("Looking for retractions", done, len(newer))
    return found
