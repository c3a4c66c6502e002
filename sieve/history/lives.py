"""Follow every claim from its birth. Only the living are held, so a long history streams."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from sieve.history.changes import Changes
from sieve.history.states import State
from sieve.judging.labels import label_claims
from sieve.memory.sentences import wording
from sieve.records.history import Wording
from sieve.records.memory import Claim, Version
from sieve.records.words import Genre

Spans = Counter[tuple[int, bool]]
"""How many claims were followed for so many steps, and whether the last step ended them."""


@dataclass(frozen=True)
class Life:
    """A living claim."""

    lineage: tuple[Wording, ...]
    genre: Genre
    """Its genre at birth, under which its lifetime counts."""
    counted: bool
    """False for a heading, and for the second half of a claim that was split in two."""


class Lives:
    """The claims that are alive, by wording, and the lifetimes of those that are not."""

    def __init__(self) -> None:
        self.living: dict[str, Life] = {}
        self._spans: defaultdict[Genre, Spans] = defaultdict(Counter)

    def advance(self, version: Version, before: State, after: State, changes: Changes) -> None:
        """Take one step; `changes` names claims by their ids in `before` and `after`."""
        gone = {words: life for words, life in self.living.items() if words not in after.claims}
        old = {claim.id: words for words, claim in before.claims.items() if words in gone}
        come = [claim for words, claim in after.claims.items() if words not in self.living]
        continued: set[str] = set()
        born = []
        for claim in come:
            if (words := old.get(changes.parents.get(claim.id, ""))) is None:
                born.append(claim)
                continue
            parent = gone[words]
            lineage = (*parent.lineage, _wording(version, claim))
            counted = parent.counted and words not in continued
            self.living[wording(claim.text)] = Life(lineage, parent.genre, counted)
            continued.add(words)
        for claim, label in zip(born, label_claims(born), strict=True):
            life = Life((_wording(version, claim),), label.genre, claim.form != "heading")
            self.living[wording(claim.text)] = life
        lost = {old.get(key) for key in changes.lost}
        for words, life in gone.items():
            del self.living[words]
            if life.counted and words not in continued:
                # A claim that was superseded or undecided is known only to have reached this step.
                steps = version.number - life.lineage[0].version - (words not in lost)
                self._spans[life.genre][steps, words in lost] += 1

    def spans(self, last: int) -> dict[Genre, Spans]:
        """Return every lifetime by genre, those of the living cut off at the last version."""
        spans = defaultdict(Counter, {genre: each.copy() for genre, each in self._spans.items()})
        for life in self.living.values():
            if life.counted:
                spans[life.genre][last - life.lineage[0].version, False] += 1
        return dict(spans)


def _wording(version: Version, claim: Claim) -> Wording:
    return Wording(version=version.number, label=version.label, date=version.date, text=claim.text)
