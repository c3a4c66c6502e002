"""Judge a claim against each passage near it, one at a time, so that every match is found."""

from collections.abc import Sequence

import numpy as np

from sieve.judging.examine import uses_models
from sieve.judging.local.embedder import Embedder
from sieve.records.judging import Item, Judge, Text
from sieve.records.memory import Claim
from sieve.records.words import Support
from sieve.text.search import WordIndex, best
from sieve.text.terms import keys

MOST_EMBEDDED = 20_000
"""Among more passages than this, neighbours are found by their words alone."""

_NEAR = 0.45
_FILLS = 0.25


class Neighbours:
    """Some passages, indexed by their words and, if the judge uses models, by their meaning."""

    def __init__(self, passages: Sequence[Claim], judge: Judge) -> None:
        self._judge = judge
        self._text = Text(passages=tuple(claim.passage() for claim in passages))
        self._index = WordIndex(self._text)
        embeds = uses_models(judge.info) and len(passages) <= MOST_EMBEDDED
        self._vectors = Embedder().embed([each.text for each in passages]) if embeds else None

    def judge(
        self, claim: Claim, most: int, among: Sequence[int] | None = None
    ) -> list[tuple[int, Support]]:
        """Return the positions of the nearest passages, and whether each carries the claim."""
        held, filled = self._index.overlap(keys(claim.text))
        # A long passage can hold a short claim's words and be about something else.
        nearness = np.where(filled >= _FILLS, held, 0).astype(np.float32)
        if self._vectors is not None:
            nearness = np.maximum(nearness, self._vectors @ Embedder().embed([claim.text])[0])
        places = np.arange(len(nearness)) if among is None else np.array(among, np.intp)
        near = [int(places[at]) for at in best(nearness[places], most)]
        items = [
            Item(id=str(at), claim=claim.passage(), text=Text(passages=(self._text.passages[at],)))
            for at in near
            if nearness[at] >= _NEAR
        ]
        support = {verdict.id: verdict.support for verdict in self._judge.judge(items)}
        return [(int(item.id), self._trusted(item, support.get(item.id))) for item in items]

    def _trusted(self, item: Item, support: Support | None) -> Support:
        """Words alone tell only about a passage that has the whole claim, or little else."""
        ours, theirs = keys(item.claim.text), keys(item.text.passages[0].text)
        alike = len(ours & theirs) >= len(ours ^ theirs) or (
            support == "present" and ours <= theirs
        )
        return (support or "unscored") if alike or uses_models(self._judge.info) else "unsure"
