"""Find the few passages of a text that bear on a claim, and measure how near they come."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sieve.judging.local.embedder import Embedder, Vectors, unit
from sieve.records.judging import Text
from sieve.records.memory import Passage
from sieve.text.flips import find_flips
from sieve.text.search import Scores, best, index_of
from sieve.text.sentences import wording
from sieve.text.terms import keys, read_terms, spoken
from sieve.text.values import normalise
from sieve.text.words import NEGATING_HEADING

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
# The embedding model's vocabulary lists single characters first, then tokens from common to rare.
_DIGITS = range(1014, 1024)
_FIRST_WORD = 1996
_CENTRING = 0.8
_FEWEST_TERMS_ALONE = 3
_MARKUP = re.compile(r"\*\*|`")
_REFERS_BACK = re.compile(r"\W*(he|she|they|his|her|their|it|its|this|these|that)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(I|[Mm]y|me|[Ww]e|[Oo]ur)\b")
_LONGEST_FORBIDDING_HEADING = 5
_HEDGE = re.compile(
    r"\?|\b(might|may(be)?|could|perhaps|possibl[ey]|probably|likely|seems?|suspects?|guess|"
    r"think|plan(s|ned|ning)?|intends?|hop(es?|ing)|propos(es?|ed)|consider(ing)?|whether)\b"
)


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
            self._by_wording.setdefault(wording(passage.text), []).append(position)
            self._by_context.setdefault(passage.context, []).append(position)
        self.text = text

    def twins(self, claim: Passage) -> list[int]:
        """Return the passages in the claim's very words, whatever their heading or speaker."""
        return self._by_wording.get(wording(claim.text), [])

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
                _heading(claim) == _heading(passage)
                or not (claim.context or _needs_heading(passage))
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
        return Embedder().embed([statement(self.passages[at]) for at in positions])


def gather(claim: Passage, library: Library, present: Sequence[str] = ()) -> Evidence:
    """Return the evidence on a claim from a text that has at least one passage."""
    search = _Search(_as_claim(claim), library)
    chosen = search.choose()
    passages = {at: named(library.passages[at], present) for at in chosen}
    # Where the words are the same, only the headings can make a difference.
    moved = bool(claim.context) and chosen[0] in library.twins(claim)
    headed = moved or search.heading_helps(chosen)
    said = {
        at: statement(passage, headed=headed and at == chosen[0])
        for at, passage in passages.items()
    }
    return Evidence(
        positions=tuple(dict.fromkeys([*chosen, *search.ranked[:3]])),
        claim=statement(search.claim, headed=moved),
        nearest=_joined([said[chosen[0]]]),
        premise=_joined([said[at] for at in sorted(said)]),
        measures=search.measure(chosen),
    )


class _Search:
    """One claim against one text."""

    def __init__(self, claim: Passage, library: Library) -> None:
        self.claim = claim
        self._passages, self._index = library.passages, index_of(library.text)
        said = statement(claim)
        self._terms, self._keys, self._tokens = read_terms(said), keys(said), _Tokens(said)
        self._recall, self._precision = self._index.overlap(self._keys)
        self._cosines = library.closeness(Embedder().embed([said])[0], self._recall)

        rough = self._recall + self._cosines + _SAME_PLACE * library.under(claim.context)
        found = best(rough, _CANDIDATES)
        beside = [at for at in (found[0] - 1, found[0] + 1) if 0 <= at < len(self._passages)]
        self._theirs = {at: _Tokens(self._statement(at)) for at in [*found, *beside]}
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
        leans = _refers_back(self._passages[chosen[0]])
        if leans and before in self._matches.keys() - chosen and self._cosines[before] > _RELATED:
            chosen.append(before)
        return chosen

    def heading_helps(self, chosen: list[int]) -> bool:
        """Whether the best passage's heading holds a term that the passages lack."""
        above = keys(_heading(self._passages[chosen[0]]))
        return bool(above & self._keys - self._held(chosen))

    def measure(self, chosen: list[int]) -> dict[str, float]:
        """Describe the evidence in numbers. Most are shares, from 0 to 1."""
        first, nearest = chosen[0], self._theirs[chosen[0]]
        top_three = np.max([self._matches[at] for at in self.ranked[:3]], axis=0)
        held = self._held(chosen) | keys(self._passages[first].context)
        related = int((self._cosines > _RELATED).sum())
        flips = find_flips(self._terms, read_terms(self._statement(first)))
        aligned = max(self._mean(self._tokens.own_matches(self._theirs[at])) for at in self.ranked)
        hedges = {_is_hedged(each.text) for each in (self.claim, self._passages[first])}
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
        return statement(self._passages[at])

    def _length(self, at: int) -> int:
        return len(self._passages[at].text.split())


class _Tokens:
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

    def matches(self, other: "_Tokens") -> Scores:
        """Return each token's similarity to its closest one in the other sentence."""
        return _closest(self._vectors, other._vectors)

    def own_matches(self, other: "_Tokens") -> Scores:
        """Like `matches`, but a topic that both sentences share counts for little."""
        return _closest(self._centred, other._centred)

    @cached_property
    def _centred(self) -> Vectors:
        topic = self._vectors.sum(axis=0) / max(len(self._vectors), 1)
        return unit(self._vectors - _CENTRING * topic)


def _closest(ours: Vectors, theirs: Vectors) -> Scores:
    closest: Scores = (ours @ theirs.T).max(axis=1, initial=0)
    return closest


def _plain(text: str) -> str:
    """Return a text on one line, without emphasis marks."""
    return " ".join(_MARKUP.sub("", text).split())


def _heading(passage: Passage) -> str:
    """Return the nearest heading or key above a passage, as words."""
    return _plain(passage.context.rpartition(" > ")[2].replace("_", " ")).rstrip(":")


def _refers_back(passage: Passage) -> bool:
    """Whether a passage opens with a word that points to something before it."""
    return bool(_REFERS_BACK.match(passage.text))


def _is_hedged(text: str) -> bool:
    """Whether a sentence is a guess, a plan or a question."""
    return bool(_HEDGE.search(text[:1].lower() + text[1:]))


def _needs_heading(passage: Passage) -> bool:
    """Whether a passage is too short to stand alone, or stands under a heading like `Never`."""
    above = _heading(passage)
    forbidden = len(above.split()) <= _LONGEST_FORBIDDING_HEADING and NEGATING_HEADING.search(above)
    return bool(above and (forbidden or len(read_terms(passage.text)) < _FEWEST_TERMS_ALONE))


def statement(passage: Passage, *, headed: bool = False) -> str:
    """Return a passage with its speaker, and with its heading if it needs it or is `headed`."""
    words = _plain(spoken(passage))
    above = _heading(passage) if headed or _needs_heading(passage) else ""
    return f"{above}: {words}" if above else words


def _as_claim(claim: Passage) -> Passage:
    """Drop a claim's speaker unless it speaks of them: the rest is true whoever says it."""
    return claim if _FIRST_PERSON.search(claim.text) else claim.replace(speaker=None)


def named(passage: Passage, present: Sequence[str]) -> Passage:
    """Say who `user` is, if only one person was present."""
    if passage.speaker == "user" and len(present) == 1:
        return passage.replace(speaker=f"{present[0]} (the user)")
    return passage


def _joined(statements: Sequence[str]) -> str:
    """Return statements as one paragraph."""
    return " ".join(each if each.endswith((*".!?:", '."')) else f"{each}." for each in statements)


def in_one_notation(premise: str, hypothesis: str) -> tuple[str, str]:
    """Spell values alike where both have the same ones: models take 3 pm and 15:00 for a flip."""
    values = {term.key for term in read_terms(hypothesis) if term.kind == "number"}
    digits = set(re.findall(r"\d+", hypothesis))
    spelled_alike = digits and digits <= set(re.findall(r"\d+", premise))
    if spelled_alike or not values or not values <= {term.key for term in read_terms(premise)}:
        return premise, hypothesis
    return normalise(premise).replace("~", " "), normalise(hypothesis).replace("~", " ")
