"""A claim beside the passages that are about the same matter."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from sieve.judging.extras.lexicon import BREAKS
from sieve.judging.extras.sentence import Sentence, read_sentence, runs
from sieve.judging.local.embedder import Embedder
from sieve.judging.local.index import WordIndex, best
from sieve.judging.local.terms import keys
from sieve.records.judging import Item, Verdict
from sieve.records.memory import Passage

_CANDIDATES = 16
_RIVAL = 0.6
"""A passage with this much of the nearest one's overlap is about the same matter."""
_NO_COINCIDENCE = 3
"""A passage that shares this many terms with a claim vouches for each of them."""
_SAME_MEANING = 0.5
_SAME_MATTER = 0.6


@dataclass(frozen=True)
class Evidence:
    """One passage of the text, as it bears on a claim."""

    position: int
    passage: Passage
    shared: frozenset[str]
    overlap: float
    """The weighted share of the claim's terms that it holds."""

    @property
    def sentence(self) -> Sentence:
        """Its words."""
        return read_sentence(self.passage.text)


class Comparison:
    """What a claim shares with the text, and what each has that the other lacks."""

    def __init__(self, item: Item, verdict: Verdict, index: WordIndex, *, models: bool) -> None:
        self.item, self.index, self.models = item, index, models
        self.support = verdict.support
        self.claim = read_sentence(item.claim.text)
        wanted = self.claim.keys()
        recall, precision = index.overlap(wanted)
        places = dict.fromkeys([*verdict.evidence, *best(recall + precision / 4, _CANDIDATES)])
        self.candidates = [
            Evidence(at, index.passages[at], wanted & index.keys[at], float(recall[at]))
            for at in places
        ]
        cited, closest = self.candidates[0], max(self.candidates, key=lambda one: one.overlap)
        trusted = self.support == "present" or cited.overlap >= _RIVAL * closest.overlap
        self.nearest = cited if trusted else closest
        self.other = self.nearest.sentence

    @cached_property
    def near(self) -> list[Evidence]:
        """The nearest passage, and the others that hold about as much of the same matter."""
        matter = self.nearest.shared
        return [self.nearest] + [
            one
            for one in self.candidates
            if one is not self.nearest
            and len(one.shared) > 1
            and one.overlap >= _RIVAL * self.nearest.overlap
            and (len(one.shared & matter) > 1 or len(one.shared) >= _NO_COINCIDENCE)
        ]

    @cached_property
    def held(self) -> frozenset[str]:
        """The claim's terms that the text holds for this matter."""
        vouched = (one.shared for one in self.candidates if len(one.shared) >= _NO_COINCIDENCE)
        near = (self.index.keys[one.position] | keys(one.passage.context) for one in self.near)
        return self.claim.keys() & frozenset().union(*vouched, *near)

    @cached_property
    def covered(self) -> float:
        """The weighted share of the nearest passage's terms that are in the claim."""
        return self.index.share(self._own_terms, self.claim.keys() | keys(self.item.claim.context))

    @cached_property
    def is_aligned(self) -> bool:
        """Whether the nearest passage is about the claim's matter at all."""
        if self.support in ("present", "partial", "contradicted"):
            return True
        shared = len(self.nearest.shared)
        if shared > 1 and max(self.covered, self.nearest.overlap) >= 0.5:
            return True
        return shared > 0 and self._resembles(self.claim.text, self.other.text, _SAME_MATTER)

    @property
    def is_close(self) -> bool:
        """Whether the claim is that passage said again, rather than a digest of several."""
        return self.is_aligned and (self.covered >= 0.4 or self.nearest.overlap >= 0.75)

    @cached_property
    def gains(self) -> list[range]:
        """The stretches of the claim that hold nothing of the text's."""
        return list(_unmatched(self.claim, self.held))

    @cached_property
    def leftovers(self) -> list[range]:
        """The stretches of the nearest passage that hold nothing of the claim's."""
        speaker = self.other.keys() - self._own_terms
        return list(_unmatched(self.other, self.claim.keys() | speaker))

    def novelty(self, span: range) -> float:
        """Return the share of a span's terms that the text lacks; 1 if it has no terms."""
        terms = self.claim.keys(span)
        return len(terms - self.held) / len(terms) if terms else 1.0

    def spare(self, span: range) -> int:
        """Count the passage's terms that could be a span in other words.

        Terms that the rest of the claim may be rewording are not spare.
        """
        reworded = self.claim.keys() - self.held - self.claim.keys(span)
        return len(self._own_terms - self.claim.keys()) - len(reworded)

    def rest_is_held(self, span: range) -> bool:
        """Whether the text carries the claim apart from one span."""
        rest = self.claim.keys() - self.claim.keys(span)
        if not rest or not self.is_aligned:
            return False
        share = len(rest & self.nearest.shared) / len(rest)
        return share >= (0.6 if self.support == "absent" and self.covered < 0.5 else 0.3)

    def is_cut(self, span: range) -> bool:
        """Whether the nearest passage is just the claim without a span."""
        rest = self.claim.keys() - self.claim.keys(span)
        return self.spare(span) <= 0 and 2 * len(rest & self.nearest.shared) >= len(rest) > 0

    def lacks(self, span: range) -> bool:
        """Whether the text lacks a span, in these words and in others."""
        return self.novelty(span) > 0.5 and not self.is_reworded(span)

    def is_reworded(self, span: range) -> bool:
        """Whether the nearest passage has words of its own that mean what a span does."""
        if self.support == "present" and self.spare(span) > 0:
            return True
        words = self.claim.quote(span)
        return self.spare(span) > 0 and any(
            self._resembles(words, self.other.quote(left), _SAME_MEANING) for left in self.leftovers
        )

    def text_has(self, *names: str) -> bool:
        """Whether a passage about this matter has a phrase of some classes that the claim lacks."""
        if not self.is_aligned:
            return False
        own = {self.claim.quote(span).lower() for span in self.claim.find(*names)}
        return any(
            one.sentence.quote(span).lower() not in own
            for one in self.near
            for span in one.sentence.find(*names)
        )

    def text_says(self, span: range) -> bool:
        """Whether a passage about this matter has a span's terms, or its very words."""
        if (terms := self.claim.keys(span)) and terms <= self.held:
            return True
        words = f" {' '.join(self.claim.words[span.start : span.stop])} "
        return any(words in f" {' '.join(one.sentence.words)} " for one in self.near)

    @cached_property
    def _own_terms(self) -> frozenset[str]:
        """The nearest passage's terms, without a speaker's name that opens it."""
        named = self.other.word(1) == ":" and self.other.is_capitalised(0)
        return self.other.keys(self.other.whole[2:] if named else None)

    def _resembles(self, one: str, other: str, threshold: float) -> bool:
        if not self.models:
            return False
        vectors = Embedder().embed([one, other])
        return float(vectors[0] @ vectors[1]) >= threshold


def _unmatched(sentence: Sentence, matched: frozenset[str]) -> Iterator[range]:
    """Yield the longest stretches within a clause that have terms, and none that is matched."""
    whole = sentence.keys()
    terms = [keys(word) for word in sentence.written]
    free = (
        at
        for at in sentence.whole
        # A term that the whole sentence lacks is part of a value that is spelled otherwise there.
        if sentence.words[at] not in BREAKS and not (terms[at] and terms[at] & whole <= matched)
    )
    for run in runs(free):
        if telling := [at for at in run if terms[at]]:
            start = run.start + (sentence.word(run.start) in ("and", "but", "'s"))
            closes = sentence.word(run.stop) in BREAKS
            yield range(start, run.stop if closes else telling[-1] + 1)
