"""Pair claims with their rewordings, by their words alone."""

import re
from collections.abc import Iterator, Sequence

from sieve.records.memory import Claim
from sieve.text.flips import find_flips
from sieve.text.languages import say_otherwise
from sieve.text.search import Holders
from sieve.text.terms import keys, read_terms

_ROUGH_STEM = re.compile(r"[\u3040-\u9fff]|\d+|\b\w{3,4}")
_ALIKE = 0.6
_WITHIN, _WITHIN_ALIKE = 0.85, 0.4
_ROUGHLY = 0.75
_TRIED = 3
_COMMON = 200
"""A word that more claims than this share is no guide to which of them is meant."""


def rewordings(old: Sequence[Claim], new: Sequence[Claim]) -> Iterator[tuple[Claim, Claim]]:
    """Yield each new claim with the old ones whose terms it shares and does not flip, best first.

    Reading terms is slow, so rough stems first say which are worth it.
    """
    stems = [_rough_stems(claim) for claim in old] if new else []
    holders = Holders(stems)
    for claim in new if old else ():
        own = _rough_stems(claim)
        rough = _likest(own, {at: stems[at] for at in holders.sharing(own, _COMMON)}, _ROUGHLY)
        near = [old[at] for at in rough if not _figures_differ(own, stems[at])]
        terms = {at: keys(each.text) for at, each in enumerate(near)}
        for at in _likest(keys(claim.text), terms, 1) if near else ():
            flips = find_flips(read_terms(claim.text), read_terms(near[at].text))
            if not flips and not say_otherwise(claim.text, near[at].text):
                yield claim, near[at]


def _rough_stems(claim: Claim) -> frozenset[str]:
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
