"""Find the passages of a text that are nearest to a claim."""

import math
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sieve.records.judging import Text
from sieve.records.memory import Passage
from sieve.text.terms import keys, spoken

Scores = NDArray[np.float32]
T = TypeVar("T")

Embed = Callable[[Sequence[str]], Scores]
"""Gives one unit row for each text."""

_BY_WORDS, _BY_MEANING = 3, 2
_CONTEXT_WORTH = 0.7
_TEXTS_KEPT = 8
# Rarity means little in a text of a few passages, so each is counted as if it had this many more.
_PRIOR_PASSAGES = 20


class Near(NamedTuple):
    """A passage that has some of the wanted terms."""

    position: int
    recall: float
    """The weighted share of the wanted terms that it holds."""
    precision: float
    """The weighted share of its own terms that they are."""


def nearest_passages(claim: Passage, text: Text, embed: Embed | None = None) -> tuple[int, ...]:
    """Return the positions of the few nearest passages: by words, and with `embed` by meaning."""
    index, wanted = index_of(text), keys(claim.text)
    heading, _ = index.overlap(keys(claim.context))
    prefer = (index.overlap(wanted)[1] + heading) / 4
    found = [near.position for near in index.nearest(wanted, _BY_WORDS, prefer=prefer)]
    if embed and text.passages:
        found += best(index.cosines(claim.text, embed), _BY_MEANING)
    return tuple(dict.fromkeys(found))


class WordIndex:
    """Finds the passages that hold a claim's rarer terms."""

    def __init__(self, text: Text, terms: Callable[[str], frozenset[str]] = keys) -> None:
        self.passages = text.passages
        self.keys = [terms(spoken(passage)) for passage in text.passages]
        self._in_words = _postings(self.keys)
        self._in_context = _postings(terms(passage.context) for passage in text.passages)
        self._sizes = np.array([sum(map(self.weight, sorted(own))) for own in self.keys])
        self._vectors: Scores | None = None

    def __contains__(self, key: object) -> bool:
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

    def nearest(
        self, wanted: frozenset[str], count: int, *, prefer: Scores | float | None = None
    ) -> list[Near]:
        """Return the passages that hold most of some terms, best first.

        `prefer` is added to each passage's share. By default it favours those with little else.
        """
        recall, precision = self.overlap(wanted)
        found = best(recall + (precision / 4 if prefer is None else prefer), count)
        return [Near(at, float(recall[at]), float(precision[at])) for at in found if recall[at]]

    def cosines(self, words: str, embed: Embed) -> Scores:
        """Return how near each passage is to some words in meaning."""
        if self._vectors is None:
            self._vectors = embed([passage.text for passage in self.passages])
        cosines: Scores = self._vectors @ embed([words])[0]
        return cosines


class Holders:
    """Finds which of many sets share members with another, where weights would cost too much."""

    def __init__(self, sets: Iterable[frozenset[str]]) -> None:
        self._holders = _holders(sets)

    def sharing(self, wanted: frozenset[str], commonest: float = math.inf) -> dict[int, int]:
        """Return how many members each set shares, if two or more; commoner ones do not count."""
        found = (at for key in wanted if len(at := self._holders.get(key, ())) <= commonest)
        return {at: count for at, count in Counter(chain.from_iterable(found)).items() if count > 1}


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


index_of = PerText(WordIndex)


def best(scores: NDArray[np.floating], count: int) -> list[int]:
    """Return the positions of the highest scores; of equals, the earliest."""
    if len(scores) > count:
        contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    else:
        contenders = np.arange(len(scores))
    return [int(at) for at in contenders[np.argsort(-scores[contenders], kind="stable")[:count]]]


def _postings(passages: Iterable[frozenset[str]]) -> dict[str, NDArray[np.intp]]:
    return {key: np.array(positions) for key, positions in _holders(passages).items()}


def _holders(passages: Iterable[frozenset[str]]) -> dict[str, list[int]]:
    holders = defaultdict(list)
    for position, own in enumerate(passages):
        for key in own:
            holders[key].append(position)
    return holders
