"""A claim beside the passages that are about the same matter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sieve.judging.extras.sentence import Figure, Sentence, Sort, figures, read_sentence, runs
from sieve.judging.local.embedder import Embedder
from sieve.records.judging import Item, Verdict
from sieve.records.memory import Passage
from sieve.text.search import WordIndex
from sieve.text.terms import keys, read_terms
from sieve.text.values import ISO_DATE
from sieve.text.words import BREAKS

_CANDIDATES = 16
_RIVAL = 0.6
"""A passage with this much of the nearest one's overlap is about the same matter."""
_MOST = 0.7
_NEARLY_ALL = 0.69
"""Just under the worth of a term in a heading, so that headings count."""
_FEW = 3
"""So many terms change in a rewording; so many shared are no coincidence."""
_LONGEST_GAIN = 8
_SAME_MEANING = 0.5
_SAME_MATTER = 0.6


@dataclass(frozen=True)
class Candidate:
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
        self._terms = self.claim.keys()
        self._overlaps, _ = index.overlap(self._terms)
        closest = [near.position for near in index.nearest(self._terms, _CANDIDATES)] or [0]
        self.candidates = [self._at(at) for at in dict.fromkeys([*verdict.evidence, *closest])]
        cited, rival = self.candidates[0], self._at(closest[0])
        trusted = self.support == "present" or cited.overlap >= _RIVAL * rival.overlap
        self.nearest = cited if trusted else rival
        self.other = self.nearest.sentence

    @cached_property
    def near(self) -> list[Candidate]:
        """The nearest passage, and the others that hold about as much of the same matter."""
        matter = self.nearest.shared
        return [self.nearest] + [
            one
            for one in self.candidates
            if one.position != self.nearest.position
            and one.overlap >= _RIVAL * self.nearest.overlap
            and (len(one.shared & matter) > 1 or len(one.shared) >= _FEW)
        ]

    @cached_property
    def neighbours(self) -> list[Candidate]:
        """The passages beside the nearest that may be the rest of a thought split in several."""
        here = self.nearest
        around = range(len(self.index.passages))[max(here.position - 2, 0) : here.position + 3]
        return [
            one
            for one in map(self._at, around)
            if one.passage.context == here.passage.context != "" or len(one.shared) > 1
        ]

    @cached_property
    def held(self) -> frozenset[str]:
        """The claim's terms that the text holds for this matter."""
        vouching = [one for one in self.candidates if len(one.shared) >= _FEW]
        passages = [*self.near, *vouching, *self.neighbours]
        headings = (keys(one.passage.context) & self._terms for one in self.near)
        return frozenset().union(*(one.shared for one in passages), *headings)

    @cached_property
    def covered(self) -> float:
        """The weighted share of the nearest passage's terms that are in the claim."""
        return self.index.share(self._its_terms, self._terms | keys(self.item.claim.context))

    @cached_property
    def is_aligned(self) -> bool:
        """Whether the nearest passage is about the claim's matter at all."""
        if self.other.is_fragment and self.support != "present":
            return False
        if self.support in ("present", "partial", "contradicted"):
            return True
        shared = len(self.nearest.shared)
        if shared > 1 and max(self.covered, self.nearest.overlap) >= 0.5:
            return True
        return shared > 0 and self.likeness(self.claim.text, self.other.text) >= _SAME_MATTER

    @cached_property
    def is_close(self) -> bool:
        """Whether the claim is that passage said again, with at most a phrase more."""
        said_again = self.covered >= _MOST or len(self._its_terms - self._terms) <= _FEW
        more = len(self._terms - self.nearest.shared)
        return said_again and more <= _LONGEST_GAIN and self.is_aligned and not self._is_chance

    @cached_property
    def gains(self) -> list[range]:
        """The stretches of the claim that hold nothing of the text's."""
        return list(_unmatched(self.claim, self.held))

    @cached_property
    def leftovers(self) -> list[str]:
        """The stretches of the nearest passage that hold nothing of the claim's."""
        speaker = self.other.keys() - self._its_terms
        return [self.other.quote(left) for left in _unmatched(self.other, self._terms | speaker)]

    def novelty(self, span: range) -> float:
        """Return the share of a span's terms that the text lacks; 1 if it has no terms."""
        terms = self.claim.keys(span)
        return len(terms - self.held) / len(terms) if terms else 1.0

    def spare(self, span: range) -> int:
        """Count the passage's terms that could be a span in other words.

        Terms that the rest of the claim may be rewording are not spare.
        """
        reworded = self._terms - self.held - self.claim.keys(span)
        return len(self._its_terms - self._terms) - len(reworded)

    def rest_is_held(self, span: range) -> bool:
        """Whether the nearest passage is the claim apart from one span."""
        rest = self._rest(span)
        shared = len(rest & self.nearest.shared)
        if not shared or not self.is_aligned:
            return not self.other.is_fragment and self._means_the_rest(span)
        reworded = self.is_close and len(rest) - shared <= _FEW
        shortened = self.covered >= _MOST and shared >= max(_FEW, len(rest) / 3)
        merged = shared >= _MOST * len(rest) and shared >= _FEW
        return reworded or shortened or merged or self._means_the_rest(span)

    def is_cut(self, span: range) -> bool:
        """Whether the nearest passage is just the claim without a span."""
        if self.other.is_fragment:
            return False
        rest = self._rest(span)
        shared = len(rest & self.nearest.shared)
        few_changed = shared > 0 and len(rest) - shared <= min(shared, _FEW)
        same_words = few_changed and self.spare(span) <= 0
        return same_words or (self.support != "present" and self._means_the_rest(span))

    def changed_besides(self, span: range) -> int:
        """Count the claim's terms outside a span that the nearest passage lacks."""
        return len(self._rest(span) - self.nearest.shared)

    def lacks(self, span: range) -> bool:
        """Whether the text lacks a span, in these words and in others."""
        return self.novelty(span) > 0.5 and not self.is_reworded(span)

    def is_reworded(self, span: range) -> bool:
        """Whether the nearest passage has words of its own that mean what a span does."""
        spare = self.spare(span)
        if self.support == "present" and 2 * spare > len(self.claim.keys(span)):
            return True
        return spare > 0 and self.is_echoed(span)

    def is_echoed(self, span: range) -> bool:
        """Whether some of the passage's own words are like a span in meaning."""
        words = self.claim.quote(span)
        return any(self.likeness(words, left) >= _SAME_MEANING for left in self.leftovers)

    def text_has(self, *names: str) -> bool:
        """Whether a passage on this matter has a phrase of some classes that the claim lacks."""
        if not self.is_aligned:
            return False
        own = {self.claim.quote(span).lower() for span in self.claim.find(*names)}
        return any(
            one.sentence.quote(span).lower() not in own
            for one in self.near
            for span in one.sentence.find(*names)
        )

    def text_says(self, span: range) -> bool:
        """Whether a passage on this matter has a span's terms, or its very words."""
        terms = self.claim.keys(span)
        if terms and (terms <= self.held or self._says_elsewhere(terms)):
            return True
        words = f" {' '.join(self.claim.words[span.start : span.stop])} "
        return any(words in f" {' '.join(one.sentence.words)} " for one in self.near)

    def likeness(self, one: str, other: str) -> float:
        """Return the cosine of two wordings; without models, 0."""
        if not self.models:
            return 0.0
        vectors = Embedder().embed([one, other])
        return float(vectors[0] @ vectors[1])

    @property
    def _is_chance(self) -> bool:
        """Whether a short passage may share a word or two with the claim and mean another thing."""
        shared, overlap = len(self.nearest.shared), self.nearest.overlap
        if self.support == "present" or (self.covered >= 0.9 and shared > 1 and overlap >= 0.2):
            return False
        few = shared < 2 or self.support == "absent"
        return overlap < 0.2 or (few and (self.covered < 0.3 or overlap < 0.25))

    def _says_elsewhere(self, terms: frozenset[str]) -> bool:
        """Whether any passage has the terms along with others of the claim's.

        A claim that is one passage said again takes more to show that a second bears on it.
        """
        holders = np.flatnonzero(self.index.overlap(terms)[0] > _NEARLY_ALL)
        others = self._terms - terms - keys(" ".join(self.item.present))
        needed = 2 if self.is_close else 1
        return any(len(self.index.keys[at] & others) >= needed for at in holders)

    def _at(self, position: int) -> Candidate:
        shared = self._terms & self.index.keys[position]
        overlap = float(self._overlaps[position])
        return Candidate(position, self.index.passages[position], shared, overlap)

    @cached_property
    def _its_terms(self) -> frozenset[str]:
        """The nearest passage's terms, without a speaker's name that opens it."""
        named = self.other.word(1) == ":" and self.other.is_capitalised(0)
        return self.other.keys(self.other.whole[2:] if named else None)

    def _rest(self, span: range) -> frozenset[str]:
        """Return the claim's terms outside a span."""
        by_word = self.claim.keys_by_word
        outside = frozenset().union(*by_word[: span.start], *by_word[span.stop :])
        return self._terms - (self.claim.keys(span) - outside)

    def _means_the_rest(self, span: range) -> bool:
        """Whether a short passage is more like the claim without a span than with it."""
        claim, passage = self.claim, self.other.text
        if max(len(self._its_terms - self._terms), self.changed_besides(span)) > _FEW:
            return False
        rest = f"{claim.quote(range(span.start))} {claim.quote(claim.whole[span.stop :])}"
        without = self.likeness(rest.strip(" ,:;()—"), passage)
        return without >= _SAME_MATTER and without > self.likeness(claim.text, passage)


def _unmatched(sentence: Sentence, matched: frozenset[str]) -> Iterator[range]:
    """Yield the longest stretches within a clause that have terms, and none that is matched."""
    whole, terms = sentence.keys(), sentence.keys_by_word
    free = (
        at
        for at in sentence.whole
        if sentence.words[at] not in BREAKS
        and not (terms[at] & whole and terms[at] & whole <= matched)
    )
    for run in runs(free):
        if telling := [at for at in run if terms[at] & whole]:
            start = run.start + (sentence.word(run.start) in ("and", "but", "'s"))
            closes = sentence.word(run.stop) in BREAKS
            yield range(start, run.stop if closes else telling[-1] + 1)


def gained_figures(comparison: Comparison) -> Iterator[Figure]:
    """Yield the claim's figures that the text lacks, and for which it has no other value.

    Another value in the same place is another notation, or else the judge's to call altered.
    """
    claim, other = comparison.claim, comparison.other
    rivals: set[Sort] = set()
    if comparison.is_aligned:
        rivals = {
            figure.sort for figure in figures(other) if not _values(other, figure) <= claim.keys()
        }
        if any(other.word(span[-1]) not in claim.words for span in other.find("detail.value")):
            rivals |= {"number", "date"}
    for figure in figures(claim):
        lacking = _values(claim, figure) & claim.keys() - comparison.held
        if not lacking or figure.sort in rivals or _is_spelled_alike(comparison, figure):
            continue
        if not comparison.text_says(figure.span):
            yield figure


def _values(sentence: Sentence, figure: Figure) -> frozenset[str]:
    terms = read_terms(sentence.quote(figure.span))
    values = frozenset(term.key for term in terms if term.kind in ("number", "day"))
    if figure.sort == "identifier" or not values & sentence.keys():
        # Out of its sentence a value may be spelled otherwise, so take its neighbours along.
        wider = range(figure.span.start, min(figure.span.stop + 3, len(sentence.words)))
        around = read_terms(sentence.quote(wider))[:1] if figure.sort != "identifier" else ()
        return frozenset(term.key for term in (*terms, *around)) & sentence.keys()
    return values


def _is_spelled_alike(comparison: Comparison, figure: Figure) -> bool:
    """Whether the text has the same numerals, day or file name, with less or more around them."""
    claim = comparison.claim
    own = {_core(claim.words[at]) for at in figure.span if not claim.is_a(at, "detail.unit")}
    return any(own <= set(map(_core, one.sentence.words)) for one in comparison.near)


def _core(word: str) -> str:
    word = re.sub(rf"(?<={ISO_DATE})t.*", "", word.strip("`"))
    return word if word[:1].isdigit() else word.rpartition("/")[2]
