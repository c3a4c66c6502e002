"""Follow every claim from its birth, in an amount of memory that a long history does not grow."""

import heapq
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from sieve.history.changes import Changes
from sieve.history.states import State
from sieve.judging.labels import label_claims
from sieve.records.history import Wording
from sieve.records.memory import Claim, Version
from sieve.records.words import Genre

SAMPLE = 2_000
"""Lifetimes are estimated from a random sample of so many claims: finding genres is slow."""

Spans = Counter[tuple[int, bool]]
"""How many claims were followed for so many steps, and whether the last step ended them."""


@dataclass(frozen=True)
class Life:
    """A living claim."""

    lineage: tuple[Wording, ...]
    at_birth: Claim
    counted: bool
    """False for a heading, and for the second half of a claim that was split in two."""


class _Span(NamedTuple):
    lot: float
    steps: int
    ended: bool
    at_birth: Claim


class Lives:
    """The claims that are alive, by wording, and a sample of those that are not."""

    def __init__(self) -> None:
        self.living: dict[str, Life] = {}
        self.born = 0
        self._past: list[_Span] = []
        self._lots = random.Random(0)

    def advance(self, version: Version, before: State, after: State, changes: Changes) -> None:
        """Take one step; `changes` names claims by their ids in `before` and `after`."""
        standing = after.claims
        gone = {words: life for words, life in self.living.items() if words not in standing}
        old = {before.claims[words].id: words for words in gone if words in before.claims}
        continued: set[str] = set()
        for words in [words for words in standing if words not in self.living]:
            claim = standing[words]
            now = Wording(
                version=version.number, label=version.label, date=version.date, text=claim.text
            )
            if (earlier := old.get(changes.parents.get(claim.id, ""))) is None:
                self.living[words] = Life((now,), claim, counted=claim.form != "heading")
                self.born += claim.form != "heading"
            else:
                life = gone[earlier]
                counted = life.counted and earlier not in continued
                self.living[words] = replace(life, lineage=(*life.lineage, now), counted=counted)
                continued.add(earlier)
        lost = {old.get(key) for key in changes.lost}
        for words, life in gone.items():
            del self.living[words]
            if life.counted and words not in continued:
                # A claim that was superseded or undecided is known only to have reached this step.
                last = version.number if words in lost else version.number - 1
                self._past.append(self._span(life, last, ended=words in lost))
        if len(self._past) > 2 * SAMPLE:
            self._past = _sample(self._past)

    def spans(self, last: int) -> dict[Genre, Spans]:
        """Return lifetimes by genre at birth, those of the living cut off at the last version."""
        living = [
            self._span(each, last, ended=False) for each in self.living.values() if each.counted
        ]
        sample = _sample(self._past + living)
        spans: defaultdict[Genre, Spans] = defaultdict(Counter)
        for span, label in zip(sample, label_claims([s.at_birth for s in sample]), strict=True):
            spans[label.genre][span.steps, span.ended] += 1
        return dict(spans)

    def _span(self, life: Life, last: int, *, ended: bool) -> _Span:
        return _Span(self._lots.random(), last - life.lineage[0].version, ended, life.at_birth)


def _sample(spans: list[_Span]) -> list[_Span]:
    return heapq.nsmallest(SAMPLE, spans, key=lambda span: span.lot)
