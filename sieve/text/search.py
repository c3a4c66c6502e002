"""A text's passages, indexed by their terms."""

import math
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from sieve.records.judging import Text
from sieve.text.terms import keys, spoken

Scores = NDArray[np.float32]
T = TypeVar("T")

_CONTEXT_WORTH = 0.7
_TEXTS_KEPT = 8
# Rarity means little in a text of a few passages, so each is counted as if it had this many more.
_PRIOR_PASSAGES = 20


class WordIndex:
    """Finds the passages that hold a claim's rarer terms."""

    def __init__(self, text: Text) -> None:
        self.passages = text.passages
        self.keys = [keys(spoken(passage)) for passage in text.passages]
        self._in_words = _postings(self.keys)
        self._in_context = _postings(keys(passage.context) for passage in text.passages)
        self._sizes = np.array([sum(map(self.weight, sorted(own))) for own in self.keys])

    def __contains__(self, key: str) -> bool:
        return key in self._in_words or key in self._in_context

    def weight(self, key: str) -> float:
        """Return how much a term tells: more, the fewer passages hold it."""
        holders = max(len(self._in_words.get(key, ())), 1)
        return math.log(1 + (len(self.passages) + _PRIOR_PASSAGES) / holders)

    def share(self, wanted: frozenset[str], found: frozenset[str]) -> float:
        """Return the weighted share of the wanted terms that were found."""
        total = math.fsum(map(self.weight, wanted))
        return math.fsum(map(self.weight, wanted & found)) / total if total else 0.0

    def overlap(self, wanted: frozenset[str]) -> tuple[Scores, Scores]:
        """Return how much of the wanted terms each passage holds, and how much of it they are."""
        held = np.zeros(len(self.passages), np.float32)
        for key in sorted(wanted):
            worth = np.zeros_like(held)
            worth[self._in_context.get(key, [])] = _CONTEXT_WORTH
            worth[self._in_words.get(key, [])] = 1
            held += self.weight(key) * worth
        total = math.fsum(map(self.weight, wanted)) or 1.0
        return held / total, np.minimum(held / np.maximum(self._sizes, 1), 1).astype(np.float32)


class PerText(Generic[T]):
    """Keeps what was built for the last few texts, by identity: hashing a text is slow."""

    def __init__(self, build: Callable[[Text], T]) -> None:
        self._build = build
        self._built: OrderedDict[int, tuple[Text, T]] = OrderedDict()

    def __call__(self, text: Text) -> T:
        """Return what was built for this text, building it if need be."""
        entry = self._built.pop(id(text), None) or (text, self._build(text))
        self._built[id(text)] = entry
        if len(self._built) > _TEXTS_KEPT:
            self._built.popitem(last=False)
        return entry[1]


def best(scores: NDArray[np.floating], count: int) -> list[int]:
    """Return the positions of the highest scores; of equals, the earliest."""
    if len(scores) > count:
        contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    else:
        contenders = np.arange(len(scores))
    return [int(at) for at in contenders[np.argsort(-scores[contenders], kind="stable")[:count]]]


def _postings(passages: Iterable[frozenset[str]]) -> dict[str, NDArray[np.intp]]:
    holders = defaultdict(list)
    for position, own in enumerate(passages):
        for key in own:
            holders[key].append(position)
    return {key: np.array(positions) for key, positions in holders.items()}
