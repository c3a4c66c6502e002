"""The arithmetic of a self-probe: shares, calibration and blinding."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from sieve.records.probes import CONFIDENT, Bin, Calibration, Difference, Share
from sieve.scoring.intervals import newcombe

_BIN_EDGES = (0.25, 0.5, CONFIDENT, 0.9)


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
