"""The words of a sentence that carry its meaning, in a form that survives rewording."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

import snowballstemmer

from sieve.records.memory import Passage
from sieve.text.values import MONTHS, WEEKDAYS, normalise
from sieve.text.words import NEGATION_REACH, NEGATIONS, words_and_breaks

Kind = Literal["word", "name", "number", "day"]


class Term(NamedTuple):
    """A word's stem, or a value in its one spelling."""

    key: str
    kind: Kind
    negated: bool
    """Whether it is among the first words after a negation."""
    link: str
    """The preposition or conjunction just before it, if any."""


SURELY_A_PAIR = 0.5
"""From this overlap, one claim is plainly a rewording of the other."""

_LINKS = frozenset(str.split("to from by than before after for with of in on at into over under"))
_FILLERS = _LINKS | frozenset(
    str.split(
        "a an the and or but as is are was were be been being am do does did has have had having"
        " it its this that these those there here i me my we us our you your he him his she her"
        " they them their who whom whose which what when where how so such then also just very"
        " will would shall about up out s t d ll re ve m get gets got"
    )
)
_CLAUSE_ENDS = frozenset(str.split(", ; : . ( ) — – but and because while although unless if so"))
_LONGEST_WORD = 40
_DAYS = frozenset([*MONTHS, *WEEKDAYS])


@lru_cache(maxsize=1 << 16)
def read_terms(text: str) -> tuple[Term, ...]:
    """Return a text's terms, in order."""
    terms: list[Term] = []
    reach, link, opening = 0, "", True
    for token in words_and_breaks(normalise(unicodedata.normalize("NFKC", text))):
        word = token.lower()
        if word in NEGATIONS:
            reach = NEGATION_REACH
        elif word in _CLAUSE_ENDS:
            reach, link = 0, ""
        elif word in _LINKS:
            link = word
        elif word not in _FILLERS:
            terms.append(Term(*_classify(token, opening), reach > 0, link))
            reach, link = max(reach - 1, 0), ""
        opening = word in ".:"
    return tuple(terms)


def spoken(passage: Passage) -> str:
    """Return a passage's words with its speaker, who is part of what it says."""
    return f"{passage.speaker}: {passage.text}" if passage.speaker else passage.text


def keys(text: str) -> frozenset[str]:
    """Return the keys of a text's terms."""
    return frozenset(term.key for term in read_terms(text))


def overlap(one: str, other: str) -> float:
    """Return the share of two texts' terms that they have in common (Dice's coefficient)."""
    ours, theirs = keys(one), keys(other)
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def _classify(token: str, opening: bool) -> tuple[str, Kind]:
    word = token.lower()
    if re.match(r"v?\d", word):
        return re.sub(r"^v|^0+(?=\d+$)|(?<=\d)\.0+$", "", word), "number"
    if word.removesuffix("s") in _DAYS and (token[0].isupper() or word not in ("may", "march")):
        return word.removesuffix("s"), "day"
    named = not token[1:].islower() and len(token) > 1 if opening else not token.islower()
    return _stem(word), "name" if named and token != word else "word"


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    if len(word) > _LONGEST_WORD:
        return word
    # A stemmer keeps state, so threads must not share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))
