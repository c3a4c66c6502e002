"""Similarity of meaning between whole versions."""

from collections.abc import Sequence

import numpy as np

from sieve.history.cache import cached
from sieve.history.states import State
from sieve.judging.local.embedder import Embedder, Vectors
from sieve.judging.local.models import EMBEDDING

_NEAREST_DISTANT = 5


def gist(state: State) -> Vectors | None:
    """Return one unit vector for a state: all its claims, each weighted by its length."""
    texts = [claim.text for claim in state.claims.values()]
    if not texts:
        return None

    def pool() -> bytes:
        total = np.array([len(text) for text in texts]) @ Embedder().embed(texts)
        return bytes((total / np.linalg.norm(total)).astype("<f4").tobytes())

    return np.frombuffer(cached(("gist", EMBEDDING.revision, *texts), pool), "<f4")


def similarity(one: Vectors | None, other: Vectors | None) -> float | None:
    """Return the cosine of two gists."""
    return None if one is None or other is None else round(float(one @ other), 4)


def distant_similarity(gists: Sequence[Vectors | None], at: int) -> float | None:
    """Return a version's mean similarity to those at least a third of the history away.

    Any two versions of one memory are alike, so a step's similarity means little without this.
    """
    reach = max(_NEAREST_DISTANT, len(gists) // 3)
    distant = (*gists[: max(0, at - reach + 1)], *gists[at + reach :])
    others = [each for each in distant if each is not None]
    return similarity(gists[at], np.mean(others, axis=0)) if others else None
