"""Statistics that several parts share: intervals, agreement, calibration and survival curves."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import comb, exp, fsum, hypot, lgamma, log, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

from sieve.records.probes import CONFIDENT, Bin, Calibration, Difference, Share

_BIN_EDGES = (0.25, 0.5, CONFIDENT, 0.9)


def wilson(successes: float, total: float, confidence: float = 0.95) -> tuple[float, float]:
    """Return Wilson's score interval; with no trials, nothing is known, which is (0, 1)."""
    if not 0 <= successes <= total:
        raise ValueError(f"{successes} successes cannot come from {total} trials")
    if total == 0:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = successes + z**2 / 2
    spread = z * sqrt(successes * (total - successes) / total + z**2 / 4)
    low = 0.0 if successes == 0 else (centre - spread) / (total + z**2)
    high = 1.0 if successes == total else (centre + spread) / (total + z**2)
    return low, high


def newcombe(
    s1: float, n1: float, s2: float, n2: float, confidence: float = 0.95
) -> tuple[float, float]:
    """Return Newcombe's hybrid score interval for s1/n1 - s2/n2, from independent samples."""
    low1, high1 = wilson(s1, n1, confidence)
    low2, high2 = wilson(s2, n2, confidence)
    if n1 == 0 or n2 == 0:
        return low1 - high2, high1 - low2
    p1, p2 = s1 / n1, s2 / n2
    return p1 - p2 - hypot(p1 - low1, high2 - p2), p1 - p2 + hypot(high1 - p1, p2 - low2)


def most_errors(trials: int, rate: float, confidence: float) -> int:
    """Return the number of errors that independent trials stay within at this confidence."""
    below = 0.0
    for errors in range(trials):
        ways = lgamma(trials + 1) - lgamma(errors + 1) - lgamma(trials - errors + 1)
        below += exp(ways + errors * log(rate) + (trials - errors) * log(1 - rate))
        if below >= confidence:
            return errors
    return trials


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


def share(values: Iterable[bool | None]) -> Share:
    """Count what is true among what is known; None is missing."""
    counts = Counter(values)
    return Share(count=counts[True], total=counts[True] + counts[False], missing=counts[None])


def difference(first: Share, second: Share) -> Difference | None:
    """Return one share minus another, if both rest on anything."""
    if first.rate is None or second.rate is None:
        return None
    low, high = newcombe(first.count, first.total, second.count, second.total)
    return Difference(
        first=first, second=second, value=first.rate - second.rate, low=low, high=high
    )


def calibrate(forecasts: Iterable[tuple[float, bool]]) -> Calibration | None:
    """Compare probabilities with what came true, overall and in bins."""
    if not (pairs := list(forecasts)):
        return None
    bins = defaultdict(list)
    for probability, outcome in pairs:
        bins[bisect_right(_BIN_EDGES, probability)].append((probability, outcome))
    overall = _bin(pairs)
    return Calibration(
        brier=fmean((probability - outcome) ** 2 for probability, outcome in pairs),
        confidence=overall.confidence,
        came_true=overall.came_true,
        bins=tuple(_bin(bins[edge]) for edge in sorted(bins)),
    )


def bang(right: int, wrong: int, unsure: int) -> float | None:
    """Return Bang's blinding index for the guesses in one arm."""
    total = right + wrong + unsure
    return (right - wrong) / total if total else None


def _bin(pairs: Sequence[tuple[float, bool]]) -> Bin:
    return Bin(
        confidence=fmean(probability for probability, _ in pairs),
        came_true=share(outcome for _, outcome in pairs),
    )


def kaplan_meier(spans: Counter[tuple[int, bool]]) -> dict[int, float]:
    """Estimate the share that survives each number of steps at which some subject was last seen.

    `spans` counts the subjects by the steps that they were followed, and whether they then ended.
    """
    at_risk, left, curve = spans.total(), 1.0, {}
    for steps in sorted({steps for steps, _ in spans}):
        left *= (at_risk - spans[steps, True]) / at_risk
        curve[steps] = left
        at_risk -= spans[steps, True] + spans[steps, False]
    return curve
