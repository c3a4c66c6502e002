"""Find the few passages of a text that bear on a claim, and measure how near they come."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sieve.judging.local import statements
from sieve.judging.local.alignment import Tokens
from sieve.judging.local.embedder import Embedder, Vectors
from sieve.records.judging import Text
from sieve.records.memory import Passage
from sieve.text.flips import find_flips
from sieve.text.search import Scores, WordIndex, best
from sieve.text.sentences import wording
from sieve.text.terms import keys, read_terms

_MOST_EMBEDDED = 2000
_SHORTLIST = 48
_CANDIDATES = 12
_MOST_PASSAGES = 4
_MOST_WORDS = 110
_LEAST_GAIN = 0.04
_SAME_PLACE = 0.1
_RELATED = 0.3
_FULL_CROWD = 20
_MATCHED = 0.5
_ENOUGH_OVERLAP = 0.7


@dataclass(frozen=True)
class Evidence:
    """What a text has to say about one claim."""

    positions: tuple[int, ...]
    """The passages, best first."""
    claim: str
    nearest: str
    """The best passage alone."""
    premise: str
    """All the passages, in the text's order."""
    measures: dict[str, float]


class Library:
    """A text, ready to be searched by words and by meaning."""

    def __init__(self, text: Text) -> None:
        self.passages = text.passages
        self._by_wording: dict[str, list[int]] = {}
        self._by_context: dict[str, list[int]] = {}
        for position, passage in enumerate(text.passages):
            self._by_wording.setdefault(_words(passage), []).append(position)
            self._by_context.setdefault(passage.context, []).append(position)
        self._text = text

    @cached_property
    def words(self) -> WordIndex:
        """The index of its terms."""
        return WordIndex(self._text)

    def twins(self, claim: Passage) -> list[int]:
        """Return the passages in the claim's very words, whatever their heading or speaker."""
        return self._by_wording.get(_words(claim), [])

    def under(self, context: str) -> Scores:
        """Return 1 for each passage under these very headings, and 0 for the others."""
        marks = np.zeros(len(self.passages), np.float32)
        marks[self._by_context.get(context, [])] = bool(context)
        return marks

    def copy_of(self, claim: Passage) -> int | None:
        """Return a passage that says the same in the same words and setting. It needs no model."""
        twins = sorted(self.twins(claim), key=lambda at: self.passages[at].context != claim.context)
        for position in twins:
            passage = self.passages[position]
            if claim.speaker in (None, passage.speaker) and (
                statements.heading(claim) == statements.heading(passage)
                or not (claim.context or statements.needs_heading(passage))
            ):
                return position
        return None

    def closeness(self, vector: Vectors, recall: Scores) -> Scores:
        """Return each passage's cosine; in a huge text, only for those that share most terms."""
        cosines = np.zeros(len(self.passages), np.float32)
        if len(self.passages) <= _MOST_EMBEDDED:
            cosines[:] = self._vectors @ vector
        else:
            shortlist = best(recall, _SHORTLIST)
            cosines[shortlist] = self._embed(shortlist) @ vector
        return cosines

    @cached_property
    def _vectors(self) -> Vectors:
        return self._embed(range(len(self.passages)))

    def _embed(self, positions: Sequence[int]) -> Vectors:
        return Embedder().embed([statements.statement(self.passages[at]) for at in positions])


def gather(claim: Passage, library: Library, present: Sequence[str] = ()) -> Evidence:
    """Return the evidence on a claim from a text that has at least one passage."""
    search = _Search(statements.as_claim(claim), library)
    chosen = search.choose()
    passages = {at: statements.named(library.passages[at], present) for at in chosen}
    # Where the words are the same, only the headings can make a difference.
    moved = bool(claim.context) and chosen[0] in library.twins(claim)
    headed = moved or search.heading_helps(chosen)
    said = {
        at: statements.statement(passage, headed=headed and at == chosen[0])
        for at, passage in passages.items()
    }
    return Evidence(
        positions=tuple(dict.fromkeys([*chosen, *search.ranked[:3]])),
        claim=statements.statement(search.claim, headed=moved),
        nearest=statements.joined([said[chosen[0]]]),
        premise=statements.joined([said[at] for at in sorted(said)]),
        measures=search.measure(chosen),
    )


def _words(passage: Passage) -> str:
    return wording(passage.text)


class _Search:
    """One claim against one text."""

    def __init__(self, claim: Passage, library: Library) -> None:
        self.claim = claim
        self._passages, self._index = library.passages, library.words
        said = statements.statement(claim)
        self._terms, self._keys, self._tokens = read_terms(said), keys(said), Tokens(said)
        self._recall, self._precision = self._index.overlap(self._keys)
        self._cosines = library.closeness(Embedder().embed([said])[0], self._recall)

        rough = self._recall + self._cosines + _SAME_PLACE * library.under(claim.context)
        found = best(rough, _CANDIDATES)
        beside = [at for at in (found[0] - 1, found[0] + 1) if 0 <= at < len(self._passages)]
        self._theirs = {at: Tokens(self._statement(at)) for at in [*found, *beside]}
        self._matches = {at: self._tokens.matches(theirs) for at, theirs in self._theirs.items()}
        self.ranked = sorted(found, key=lambda at: -rough[at] - 2 * self._mean(self._matches[at]))

    def choose(self) -> list[int]:
        """Return the best passage, then each that covers most of what is still uncovered."""
        chosen = self.ranked[:1]
        while len(chosen) < _MOST_PASSAGES:
            room = _MOST_WORDS - sum(map(self._length, chosen))
            gains = {
                at: self._gain(at, chosen)
                for at in self._matches
                if at not in chosen and self._length(at) <= room
            }
            if max(gains.values(), default=0) < _LEAST_GAIN:
                break
            chosen.append(max(gains, key=gains.__getitem__))
        before = chosen[0] - 1
        leans = statements.refers_back(self._passages[chosen[0]])
        if leans and before in self._matches.keys() - chosen and self._cosines[before] > _RELATED:
            chosen.append(before)
        return chosen

    def heading_helps(self, chosen: list[int]) -> bool:
        """Whether the best passage's heading holds a term that the passages lack."""
        above = keys(statements.heading(self._passages[chosen[0]]))
        return bool(above & self._keys - self._held(chosen))

    def measure(self, chosen: list[int]) -> dict[str, float]:
        """Describe the evidence in numbers. Most are shares, from 0 to 1."""
        first, nearest = chosen[0], self._theirs[chosen[0]]
        top_three = np.max([self._matches[at] for at in self.ranked[:3]], axis=0)
        held = self._held(chosen) | keys(self._passages[first].context)
        related = int((self._cosines > _RELATED).sum())
        flips = find_flips(self._terms, read_terms(self._statement(first)))
        aligned = max(self._mean(self._tokens.own_matches(self._theirs[at])) for at in self.ranked)
        hedges = {statements.is_hedged(each.text) for each in (self.claim, self._passages[first])}
        return {
            "cosine": float(self._cosines[first]),
            "recall": float(self._recall[first]),
            "precision": float(self._precision[first]),
            "aligned": aligned,
            # Past this point more overlap is no more support: a flipped copy has the most.
            "overlap": min(aligned, _ENOUGH_OVERLAP),
            "aligned_back": float(nearest.own_matches(self._tokens) @ nearest.weights),
            "unmatched": self._mean(np.maximum(1 - top_three / _MATCHED, 0)),
            "crowd": float(np.log(np.clip(related, 1, _FULL_CROWD)) / np.log(_FULL_CROWD)),
            "words": len(self.claim.text.split()) + sum(map(self._length, chosen)),
            "names": min(sum(term.kind == "name" for term in self._terms) / 4, 1),
            "new_value": any(
                t.kind in ("number", "day") and t.key not in held for t in self._terms
            ),
            "flipped": bool(flips),
            "hedge_differs": len(hedges) > 1,
        }

    def _gain(self, at: int, chosen: list[int]) -> float:
        covered = np.max([self._matches[each] for each in chosen], axis=0)
        tokens = self._mean(np.maximum(self._matches[at] - np.maximum(covered, _RELATED), 0))
        terms = self._index.share(self._keys, self._index.keys[at] - self._held(chosen))
        cosine = max(float(self._cosines[at]), 0)
        return (tokens + terms / 2) * (_RELATED + cosine) + cosine / 20

    def _held(self, chosen: list[int]) -> frozenset[str]:
        return frozenset().union(*(self._index.keys[at] for at in chosen))

    def _mean(self, by_token: Scores) -> float:
        return float(by_token @ self._tokens.weights)

    def _statement(self, at: int) -> str:
        return statements.statement(self._passages[at])

    def _length(self, at: int) -> int:
        return len(self._passages[at].text.split())
