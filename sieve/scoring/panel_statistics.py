"""Agreement between judges, and a count estimated from a stratified sample of a known whole."""

from bisect import bisect_left
from collections.abc import Sequence
from math import comb, fsum, hypot
from typing import NamedTuple


class Stratum(NamedTuple):
    """Some claims, and what people said of those among them that were drawn."""

    size: int
    yes: int = 0
    no: int = 0
    unsure: int = 0
    guess: float = 0.5
    """The share to assume where nobody decided one. It moves the estimate, never the limits."""


def kappa(table: Sequence[Sequence[int]]) -> float | None:
    """Return Cohen's kappa of a square table, unless chance explains all agreement."""
    total = sum(map(sum, table))
    agreed = sum(row[at] for at, row in enumerate(table))
    columns = map(sum, zip(*table, strict=True))
    chance = sum(sum(row) * column for row, column in zip(table, columns, strict=True))
    return (agreed * total - chance) / (total**2 - chance) if total**2 > chance else None


def estimate(strata: Sequence[Stratum], confidence: float) -> tuple[float, float, float]:
    """Return how many claims people would say yes to, and the lower and upper limits.

    Each stratum has exact hypergeometric limits, which stay wide when a few claims all agree, and
    shrink to a point when all were seen. They are joined by recovering variances (Zou and Donner,
    2008). What a person was unsure of counts both ways, and so does a stratum that nobody decided.
    """
    values, below, above = [], [], []
    unseen_below = unseen_above = 0.0
    for stratum in strata:
        decided = stratum.yes + stratum.no
        if not decided:
            values.append(stratum.size * stratum.guess)
            unseen_below += values[-1]
            unseen_above += stratum.size - values[-1]
            continue
        drawn, tail = decided + stratum.unsure, (1 - confidence) / 2
        values.append(stratum.size * stratum.yes / decided)
        below.append(max(0, values[-1] - _fewest(stratum.yes, drawn, stratum.size, tail)))
        most = stratum.size - _fewest(stratum.no, drawn, stratum.size, tail)
        above.append(max(0, most - values[-1]))
    value = fsum(values)
    return value, value - hypot(*below) - unseen_below, value + hypot(*above) + unseen_above


def _fewest(found: int, drawn: int, size: int, tail: float) -> int:
    """Return the fewest among `size` for which finding so many in a draw is not too unlikely."""

    def is_plausible(held: int) -> bool:
        ways = sum(comb(held, k) * comb(size - held, drawn - k) for k in range(found, drawn + 1))
        return ways / comb(size, drawn) > tail

    return bisect_left(range(size + 1), True, key=is_plausible)
