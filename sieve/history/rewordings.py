"""Pair new claims with the old ones that they reword, from the words alone."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from sieve.records.memory import Claim
from sieve.text.flips import find_flips
from sieve.text.terms import keys, read_terms

_ROUGH_STEM = re.compile(r"[\u3040-\u9fff]|\d+|\b\w{3,4}")
_ALIKE = 0.6
_WITHIN, _WITHIN_ALIKE = 0.85, 0.4
_ROUGHLY = 0.75
_TRIED = 3
_COMMON = 200
"""A word that more claims than this share is no guide to which of them is meant."""


def find_rewordings(gone: Sequence[Claim], come: Sequence[Claim]) -> Iterator[tuple[str, str]]:
    """Yield the ids of a new claim and of an old one whose terms it shares and does not flip.

    Reading terms is the slow part of a history, so rough stems first say which are worth it.
    """
    stems = [_stems(claim) for claim in gone] if come else []
    holders: dict[str, list[int]] = {}
    for at, own in enumerate(stems):
        for stem in own:
            holders.setdefault(stem, []).append(at)
    for claim in come if gone else ():
        own = _stems(claim)
        telling = (found for stem in own if len(found := holders.get(stem, ())) <= _COMMON)
        sharing = [at for at, count in Counter(chain.from_iterable(telling)).items() if count > 1]
        rough = _likest(own, {at: stems[at] for at in sharing}, _ROUGHLY)
        near = [gone[at] for at in rough if not _figures_differ(own, stems[at])]
        terms = {at: keys(old.text) for at, old in enumerate(near)}
        for at in _likest(keys(claim.text), terms, 1) if near else ():
            if not find_flips(read_terms(claim.text), read_terms(near[at].text)):
                yield claim.id, near[at].id
                break


def _stems(claim: Claim) -> frozenset[str]:
    return frozenset(_ROUGH_STEM.findall(claim.text.lower()))


def _figures_differ(one: frozenset[str], other: frozenset[str]) -> bool:
    return any(map(str.isdigit, one - other)) and any(map(str.isdigit, other - one))


def _likest(own: frozenset[str], others: dict[int, frozenset[str]], strictness: float) -> list[int]:
    """Rank by Dice's coefficient; a lower one will do where one set lies within the other."""
    ranked = []
    for at, other in others.items():
        if shared := len(own & other):
            dice = 2 * shared / (len(own) + len(other))
            within = shared >= strictness * _WITHIN * min(len(own), len(other))
            if dice >= strictness * (_WITHIN_ALIKE if within else _ALIKE):
                ranked.append((-dice, at))
    return [at for _, at in sorted(ranked)[:_TRIED]]
