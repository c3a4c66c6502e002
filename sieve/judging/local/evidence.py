"""Find the few passages of a text that bear on a claim, and measure how well they carry it.

The measures come in three groups: words, meaning (token by token, and clause by clause), and how
the pair fits when the claim's own text and the other are aligned as wholes.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from sieve.judging.local.embedder import Embedder, Vectors, unit
from sieve.judging.statements import heading_of, needs_heading, refers_back, statement
from sieve.judging.wording_changes import compare_words
from sieve.records.judging import Item, Text
from sieve.records.memory import Passage
from sieve.text.search import PerText, Scores, best, index_of
from sieve.text.sentences import wording
from sieve.text.terms import keys

_MOST_EMBEDDED = 600
_SHORTLIST = 16
_CANDIDATES = 8
_MOST_PASSAGES = 3
_MOST_WORDS = 80
_LEAST_GAIN = 0.07
_SAME_PLACE = 0.1
_RELATED = 0.3
_FULL_CROWD = 20
_MATCHED = 0.5
_WINDOW = 4

# The embedding model's vocabulary lists single characters first, then tokens from common to rare.
_DIGITS = range(1014, 1024)
_FIRST_WORD = 1996
_CENTRING = 0.8
_FIRST_PERSON = re.compile(r"\b(I|[Mm]y|me|[Ww]e|[Oo]ur)\b")


@dataclass(frozen=True)
class Evidence:
    """What a text has to say about one claim."""

    positions: tuple[int, ...]
    """The passages, best first."""
    claim: str
    premise: str
    """All the passages that carry some of the claim, in the text's order."""
    measures: dict[str, float]


def copy_of(item: Item) -> int | None:
    """Return a passage that says the same in the same words and setting. It needs no model."""
    claim, passages = item.claim, item.text.passages
    twins = _library(item.text).twins(claim)
    for at in sorted(twins, key=lambda at: passages[at].context != claim.context):
        same_setting = heading_of(claim) == heading_of(passages[at]) or not (
            claim.context or needs_heading(passages[at])
        )
        if same_setting and claim.speaker in (None, passages[at].speaker):
            return at
    return None


def gather(item: Item) -> Evidence:
    """Return the evidence on a claim from a text that has at least one passage."""
    library = _library(item.text)
    # The speaker matters only to a claim that speaks of them: the rest is true whoever says it.
    claim = item.claim
    if not _FIRST_PERSON.search(claim.text):
        claim = claim.replace(speaker=None)
    search = _Search(claim, library)
    chosen = search.choose()
    first, passages = chosen[0], [library.passages[at] for at in chosen]
    # Where the words are the same, only the headings can make a difference.
    moved = bool(claim.context) and first in library.twins(claim)
    headed = moved or search.heading_helps(chosen)
    said = {
        at: statement(library.passages[at], item.present, headed=headed and at == first)
        for at in chosen
    }
    home = index_of(item.home) if item.home else keys(claim.text)
    measures = compare_words(claim, passages, library.index, home) | search.measure(chosen)
    if item.home:
        measures |= _fit_as_wholes(item.claim, _library(item.home), library, first)
    return Evidence(
        positions=tuple(dict.fromkeys([*chosen, *search.ranked[:3]])),
        claim=statement(claim, item.present, headed=moved),
        premise=" ".join(said[at] for at in sorted(said)),
        measures=measures,
    )


class _Library:
    """A text, ready to be searched by words and by meaning."""

    def __init__(self, text: Text) -> None:
        self.passages, self.index = text.passages, index_of(text)
        self._by_wording: dict[str, list[int]] = {}
        self._by_context: dict[str, list[int]] = {}
        for position, passage in enumerate(text.passages):
            self._by_wording.setdefault(wording(passage.text), []).append(position)
            self._by_context.setdefault(passage.context, []).append(position)
        self._anchors: tuple[_Library | None, list[tuple[int, int]]] = None, []

    def twins(self, claim: Passage) -> list[int]:
        """Return the passages in the claim's very words, whatever their heading or speaker."""
        return self._by_wording.get(wording(claim.text), [])

    def nearness(self, claim: Passage) -> tuple[Scores, Scores]:
        """Return each passage's cosine with a claim, and a rough score that counts words too."""
        said = statement(claim)
        recall, _ = self.index.overlap(keys(said))
        vector, cosines = Embedder().embed([said])[0], np.zeros(len(self.passages), np.float32)
        if len(self.passages) <= _MOST_EMBEDDED:
            cosines[:] = self._vectors @ vector
        else:  # In a large text, a paraphrase must share some words with its claim.
            shortlist = best(recall, _SHORTLIST)
            cosines[shortlist] = self._embed(shortlist) @ vector
        rough = recall + cosines
        rough[self._by_context.get(claim.context, [])] += _SAME_PLACE * bool(claim.context)
        return cosines, rough

    def anchors(self, other: "_Library") -> list[tuple[int, int]]:
        """Return the positions, here and there, of the passages that both texts have once."""
        if self._anchors[0] is not other:
            pairs = (
                (ours, other._by_wording.get(key, ())) for key, ours in self._by_wording.items()
            )
            self._anchors = other, sorted((a[0], b[0]) for a, b in pairs if len(a) == len(b) == 1)
        return self._anchors[1]

    @cached_property
    def _vectors(self) -> Vectors:
        return self._embed(range(len(self.passages)))

    def _embed(self, positions: Sequence[int]) -> Vectors:
        return Embedder().embed([statement(self.passages[at]) for at in positions])


_library = PerText(_Library)


class _Search:
    """One claim against one text."""

    def __init__(self, claim: Passage, library: _Library) -> None:
        self._passages, self._index = library.passages, library.index
        said = statement(claim)
        self._keys, self._tokens = keys(said), _tokens(said)
        self._cosines, rough = library.nearness(claim)
        found = best(rough, _CANDIDATES)
        beside = [at for at in (found[0] - 1, found[0] + 1) if 0 <= at < len(self._passages)]
        self._theirs = {at: _tokens(statement(self._passages[at])) for at in [*found, *beside]}
        self._matches = {at: self._tokens.matches(theirs) for at, theirs in self._theirs.items()}
        self.ranked = sorted(found, key=lambda at: -rough[at] - 2 * self._mean(self._matches[at]))

    def choose(self) -> list[int]:
        """Return the best passage, then each that covers most of what is still uncovered."""
        chosen = self.ranked[:1]
        while len(chosen) < _MOST_PASSAGES:
            room = _MOST_WORDS - sum(map(self._length, chosen))
            left = (at for at in self._matches if at not in chosen and self._length(at) <= room)
            gains = {at: self._gain(at, chosen) for at in left}
            if max(gains.values(), default=0) < _LEAST_GAIN:
                break
            chosen.append(max(gains, key=gains.__getitem__))
        before = chosen[0] - 1
        leans = refers_back(self._passages[chosen[0]])
        if leans and before in self._matches.keys() - chosen and self._cosines[before] > _RELATED:
            chosen.append(before)
        return chosen

    def heading_helps(self, chosen: list[int]) -> bool:
        """Tell whether the best passage's heading holds a term that the passages lack."""
        above = keys(heading_of(self._passages[chosen[0]]))
        return bool(above & self._keys - self._held(chosen))

    def measure(self, chosen: list[int]) -> dict[str, float]:
        """Describe in shares, from 0 to 1, how much of the claim's meaning the passages hold."""
        first, nearest = chosen[0], self._theirs[chosen[0]]
        together = np.max([self._matches[at] for at in chosen], axis=0)
        anywhere = np.max(list(self._matches.values()), axis=0)
        back = nearest.matches(self._tokens)
        related = int((self._cosines > _RELATED).sum())
        return {
            "cosine": float(self._cosines[first]),
            "aligned": self._mean(self._matches[first]),
            "aligned_together": self._mean(together),
            "aligned_anywhere": self._mean(anywhere),
            "aligned_back": float(back @ nearest.weights),
            "unmatched": self._mean(np.maximum(1 - together / _MATCHED, 0)),
            "unmatched_anywhere": self._mean(np.maximum(1 - anywhere / _MATCHED, 0)),
            "unmatched_back": float(np.maximum(1 - back / _MATCHED, 0) @ nearest.weights),
            "weakest_stretch": self._tokens.weakest(together),
            "weakest_anywhere": self._tokens.weakest(anywhere),
            "weakest_back": nearest.weakest(back),
            "crowd": math.log(min(max(related, 1), _FULL_CROWD), _FULL_CROWD),
        }

    def _gain(self, at: int, chosen: list[int]) -> float:
        covered = np.max([self._matches[each] for each in chosen], axis=0)
        tokens = self._mean(np.maximum(self._matches[at] - np.maximum(covered, _RELATED), 0))
        terms = self._index.share(self._keys, self._index.keys[at] - self._held(chosen))
        return (tokens + terms / 2) * (_RELATED + max(float(self._cosines[at]), 0))

    def _held(self, chosen: list[int]) -> frozenset[str]:
        return frozenset().union(*(self._index.keys[at] for at in chosen))

    def _mean(self, by_token: Scores) -> float:
        return float(by_token @ self._tokens.weights)

    def _length(self, at: int) -> int:
        return len(self._passages[at].text.split())


def _fit_as_wholes(claim: Passage, home: _Library, other: _Library, at: int) -> dict[str, float]:
    """Measure whether a passage is this claim's own partner, or a lookalike that has another."""
    passage, own = other.passages[at], home.twins(claim)
    _, rough = home.nearness(passage)
    ours = float(rough[own].max(initial=0))
    rough[own] = 0
    # The passages that both texts share fence in the place where the claim's partner would be.
    anchors = home.anchors(other)
    fence = bisect_left(anchors, (own[0] if own else 0, -1))
    low = anchors[fence - 1][1] if fence else -1
    high = anchors[fence][1] if fence < len(anchors) else len(other.passages)
    terms = other.index.keys[at]
    return {
        "whole": 1,
        "rival": min(max(float(rough.max()) - ours, -1), 1),
        "mutual": ours >= float(rough.max()),
        "passage_unchanged": bool(home.twins(passage)),
        "passage_new_terms": sum(key not in home.index for key in terms) / max(len(terms), 1),
        "same_place": 1 / math.sqrt(high - low - 1) if low < at < high else 0,
        "unchanged_share": len(anchors) / len(home.passages),
    }


class _Tokens:
    """A sentence's tokens, each with its vector and with how much it tells."""

    def __init__(self, text: str) -> None:
        listed, vectors = Embedder().tokens(text)
        # Without their mean, a topic that two sentences share counts for little.
        self._vectors = unit(vectors - _CENTRING * vectors.sum(axis=0) / max(len(vectors), 1))
        ids = np.array(listed, dtype=int)
        rank = np.maximum(ids - _FIRST_WORD, 0) + 6
        worth = np.where(ids >= _FIRST_WORD, np.minimum(np.log1p(rank / 40), 5), 0.05)
        worth[np.isin(ids, _DIGITS)] = 2
        self.weights: Scores = (worth / worth.sum()).astype(np.float32)

    def matches(self, other: "_Tokens") -> Scores:
        """Return each token's similarity to its closest one in the other sentence."""
        closest: Scores = (self._vectors @ other._vectors.T).max(axis=1, initial=0)
        return closest

    def weakest(self, matches: Scores) -> float:
        """Return the mean match of the few telling tokens in a row that match least."""
        telling = matches[self.weights > self.weights.max(initial=0) / 8]
        width = min(_WINDOW, len(telling))
        return float(np.convolve(telling, np.ones(width), "valid").min() / width) if width else 1.0


_tokens = lru_cache(maxsize=2048)(_Tokens)
