"""Confidence intervals for a proportion and for the difference of two."""

from math import hypot, sqrt
from statistics import NormalDist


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
