"""How closely each token of one sentence is matched by some token of another."""

from functools import cached_property

import numpy as np

from sieve.judging.local.embedder import Embedder, Vectors, unit
from sieve.text.search import Scores

# The embedding model's vocabulary lists single characters first, then tokens from common to rare.
_DIGITS = range(1014, 1024)
_FIRST_WORD = 1996
_CENTRING = 0.8


class Tokens:
    """A sentence's tokens, each with its vector and with how much it tells."""

    def __init__(self, text: str) -> None:
        ids, self._vectors = Embedder().tokens(text)
        self._ids = np.array(ids, dtype=int)

    @cached_property
    def weights(self) -> Scores:
        """Shares that add up to one: little for punctuation and common words."""
        rank = np.maximum(self._ids - _FIRST_WORD, 0) + 6
        worth = np.where(self._ids >= _FIRST_WORD, np.minimum(np.log1p(rank / 40), 5), 0.05)
        worth[np.isin(self._ids, _DIGITS)] = 2
        shares: Scores = (worth / worth.sum()).astype(np.float32)
        return shares

    def matches(self, other: "Tokens") -> Scores:
        """Return each token's similarity to its closest one in the other sentence."""
        return _closest(self._vectors, other._vectors)

    def own_matches(self, other: "Tokens") -> Scores:
        """Like `matches`, but a topic that both sentences share counts for little."""
        return _closest(self._centred, other._centred)

    @cached_property
    def _centred(self) -> Vectors:
        topic = self._vectors.sum(axis=0) / max(len(self._vectors), 1)
        return unit(self._vectors - _CENTRING * topic)


def _closest(ours: Vectors, theirs: Vectors) -> Scores:
    closest: Scores = (ours @ theirs.T).max(axis=1, initial=0)
    return closest
