"""Older claims that a newer claim of the same memory speaks against."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from sieve.history.states import distinct
from sieve.judging.disputes import Statements
from sieve.judging.examine import uses_models
from sieve.judging.local.embedder import Embedder
from sieve.judging.unread import is_readable
from sieve.records.history import AgedClaim, Retraction
from sieve.records.judging import Item, Judge, Text
from sieve.records.memory import Claim
from sieve.records.words import Support
from sieve.system.console import Progress
from sieve.text.search import WordIndex, best
from sieve.text.terms import keys

MOST_JUDGED = 100
"""The judge reads so many claims, the newest first, each beside its nearest older ones."""

_NEIGHBOURS = 4

Disputed = dict[int, dict[int, float]]
"""For each claim, by position: the older ones that it speaks against, and how squarely."""

MOST_EMBEDDED = 20_000
"""Among more passages than this, neighbours are found by their words alone."""

_NEAR = 0.45
_FILLS = 0.25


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
    statements = Statements(claims)

    def older_than(claim: AgedClaim) -> Callable[[int], bool]:
        return lambda at: claims[at].age > claim.age

    return {at: statements.disputed_by(claims[at], older_than(claims[at])) for at in newer}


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


class Neighbours:
    """Some passages, indexed by their words and, if the judge uses models, by their meaning."""

    def __init__(self, passages: Sequence[Claim], judge: Judge) -> None:
        self._judge = judge
        self._text = Text(passages=tuple(claim.passage() for claim in passages))
        self._index = WordIndex(self._text)
        self._embeds = uses_models(judge.info) and len(passages) <= MOST_EMBEDDED

    def judge(
        self, claim: Claim, most: int, among: Sequence[int] | None = None
    ) -> list[tuple[int, Support]]:
        """Return the positions of the nearest passages, and whether each carries the claim."""
        held, filled = self._index.overlap(keys(claim.text))
        # A long passage can hold a short claim's words and be about something else.
        nearness = np.where(filled >= _FILLS, held, 0).astype(np.float32)
        if self._embeds:
            nearness = np.maximum(nearness, self._index.cosines(claim.text, Embedder().embed))
        places = np.arange(len(nearness)) if among is None else np.array(among, np.intp)
        near = [int(places[at]) for at in best(nearness[places], most)]
        items = [
            Item(id=str(at), claim=claim.passage(), text=Text(passages=(self._text.passages[at],)))
            for at in near
            if nearness[at] >= _NEAR
        ]
        asked = [item for item in items if self._judge.info.multilingual or is_readable(item)]
        support = {verdict.id: verdict.support for verdict in self._judge.judge(asked)}
        return [(int(item.id), self._trusted(item, support.get(item.id))) for item in items]

    def _trusted(self, item: Item, support: Support | None) -> Support:
        """Return the support, or `unsure` if it rests on words alone and too few are shared."""
        ours, theirs = keys(item.claim.text), keys(item.text.passages[0].text)
        alike = len(ours & theirs) >= len(ours ^ theirs) or (
            support == "present" and ours <= theirs
        )
        by_meaning = self._judge.info.name != "lexical"
        return (support or "unscored") if alike or by_meaning else "unsure"
