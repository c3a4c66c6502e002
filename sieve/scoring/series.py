"""Hypotheses about a series of rounds, decided once, when the stopping rule says so.

The round is the unit. Nothing is tested before the planned round or after it, so looking every
morning raises no false alarms.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import sqrt
from statistics import fmean, variance

from sieve.records.protocol import Hypothesis, Protocol
from sieve.records.rounds import HypothesisResult, Measure, RoundSummary, SeriesResult
from sieve.scoring.hypotheses import observed, outcome_within

_FEWEST_ROUNDS = 2
_DEPENDENCE = 0.4, 0.8
"""Bounds on how much a round resembles the last. A short series cannot show that it does not."""


def decide_series(protocol: Protocol, rounds: Sequence[RoundSummary]) -> SeriesResult | None:
    """Decide a protocol's series hypotheses on its first sound rounds, once they are all scored."""
    hypotheses = [each for each in protocol.hypotheses if each.scope == "series"]
    if not hypotheses or protocol.stopping is None:
        return None
    planned = protocol.stopping.rounds
    # An open round keeps its place, or scoring it later would change a decision already shown.
    members = [each for each in rounds if _is_sound(each)][:planned]
    counted = [each for each in members if each.status == "scored"]
    error_rate = (1 - protocol.analysis.confidence) / len(hypotheses)
    return SeriesResult(
        protocol_name=protocol.name,
        first_round=rounds[0].round,
        rounds=len(counted),
        planned=planned,
        exploratory=any(each.exploratory for each in counted),
        hypotheses=tuple(_decide(each, counted, planned, error_rate) for each in hypotheses),
    )


def mean_interval(measures: Sequence[Measure], error_rate: float) -> tuple[float, float]:
    """Bound the mean over rounds, from their worst cases below and their best cases above."""
    from scipy.stats import t

    quantile = float(t.ppf(1 - error_rate / 2, len(measures) - 1))
    # Rounds that happen to agree exactly are no proof that rounds do not vary.
    floor = fmean(1 / (each.count + 2) ** 2 for each in measures)
    lows, highs = [each.low for each in measures], [each.high for each in measures]
    return (
        fmean(lows) - quantile * _standard_error(lows, floor),
        fmean(highs) + quantile * _standard_error(highs, floor),
    )


def _is_sound(summary: RoundSummary) -> bool:
    return not (
        summary.status in ("failed", "abandoned") or summary.compromised or summary.unchanged
    )


def _decide(
    hypothesis: Hypothesis, rounds: Sequence[RoundSummary], planned: int, error_rate: float
) -> HypothesisResult:
    if len(rounds) < planned:
        why = f"{len(rounds)} of {planned} rounds are scored; it is decided after the last."
        return HypothesisResult(hypothesis=hypothesis, outcome="deferred", explanation=why)
    seen = [measure for each in rounds if (measure := observed(hypothesis, each.measures))]
    values = [measure.value for measure in seen if measure.value is not None]
    if len(values) < _FEWEST_ROUNDS:
        why = f"Only {len(values)} of its {planned} rounds had anything to measure it on."
        return HypothesisResult(hypothesis=hypothesis, outcome="inconclusive", explanation=why)
    low, high = mean_interval(seen, error_rate)
    low, high = max(low, -1 if hypothesis.minus else 0), min(high, 1)
    return HypothesisResult(
        hypothesis=hypothesis,
        outcome=outcome_within(hypothesis, low, high),
        value=fmean(values),
        low=low,
        high=high,
        explanation=f"The mean of {len(seen)} rounds is {fmean(values):.2f}, with a "
        f"{100 * (1 - error_rate):.3g}% interval from {low:.2f} to {high:.2f}.",
    )


def _standard_error(values: Sequence[float], floor: float) -> float:
    """Return the mean's standard error, widened where each round resembles the one before."""
    count, mean = len(values), fmean(values)
    centred = [value - mean for value in values]
    spread = sum(each * each for each in centred)
    lagged = sum(one * other for one, other in pairwise(centred))
    estimate = lagged / spread if spread else 0
    # The estimate runs low in a short series, by about (1 + 3 rho) / n.
    dependence = min(max(estimate + (1 + 3 * estimate) / count, _DEPENDENCE[0]), _DEPENDENCE[1])
    return sqrt(max(variance(values), floor) / count * (1 + dependence) / (1 - dependence))
