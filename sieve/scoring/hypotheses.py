"""The outcomes of hypotheses: about one round, which they only describe, or about a series.

A series is decided once, when its stopping rule says so, with the round as the unit. Nothing is
tested before or after, so looking every morning raises no false alarms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import sqrt
from statistics import fmean, variance
from typing import Self

from sieve.records.judging import JudgeInfo
from sieve.records.protocol import Analysis, Hypothesis, Protocol, Stopping
from sieve.records.rounds import (
    HypothesisResult,
    Judged,
    Measure,
    Outcome,
    RoundSummary,
    SeriesResult,
)
from sieve.scoring.statistics import most_errors

_WHOLE = ("named.", "noticed")
"""These measures are no samples: each is all that there is to see."""
_ROUNDING = 1e-9
_FEWEST_ROUNDS = 2
_DEPENDENCE = 0.4, 0.8
"""Bounds on how much a round resembles the last. A short series cannot show that it does not."""


@dataclass(frozen=True)
class Standard:
    """What it takes to decide a hypothesis about a round. The default is the first release's."""

    least_count: int = 1
    error_rate: float = 0
    measured: bool = True
    confidence: float = 0.95
    judged: Mapping[str, Judged] = field(default_factory=dict)

    @classmethod
    def of(cls, analysis: Analysis, judge: JudgeInfo, judged: Mapping[str, Judged]) -> Self:
        """Return the standard for a round of this protocol and judge."""
        measured = judge.error_rate is not None
        error = analysis.judge_error if judge.error_rate is None else judge.error_rate
        return cls(analysis.least_count, error, measured, analysis.confidence, judged)

    def widened(self, name: str, measure: Measure) -> Measure:
        """Move a measure's bounds by as many verdicts as the judge may have got wrong each way."""
        part = self.judged.get(name, Judged())
        return measure.replace(
            low=measure.low - part.yes_share * self._doubted(part.yes),
            high=measure.high + part.no_share * self._doubted(part.no),
        )

    def _doubted(self, verdicts: int) -> float:
        if not (verdicts and self.error_rate):
            return 0
        return most_errors(verdicts, self.error_rate, self.confidence) / verdicts


def decide(
    hypothesis: Hypothesis,
    measures: Mapping[str, Measure],
    stopping: Stopping | None,
    standard: Standard,
    *,
    compromised: bool,
) -> HypothesisResult:
    """Confirm or refute only what rests on enough claims, and holds despite the doubt on them."""
    seen = observed(hypothesis, measures)
    outcome: Outcome
    if compromised:
        outcome, why = "compromised", "The round is compromised."
    elif hypothesis.scope == "series" and stopping:
        outcome, why = "deferred", f"It is decided once, after {stopping.rounds} scored rounds."
    elif seen is None:
        outcome, why = "inconclusive", "The round has nothing to measure it on."
    else:
        outcome, why = _about_a_round(hypothesis, seen, measures, standard)
    result = HypothesisResult(hypothesis=hypothesis, outcome=outcome, explanation=why)
    return result.replace(value=seen.value, low=seen.low, high=seen.high) if seen else result


def observed(hypothesis: Hypothesis, measures: Mapping[str, Measure]) -> Measure | None:
    """Return the measure or difference that a hypothesis bounds, if the round has it."""
    first = measures.get(hypothesis.subject)
    if first is None or hypothesis.minus is None:
        return first
    second = measures.get(hypothesis.minus)
    if second is None:
        return None
    return Measure(
        value=None if first.value is None or second.value is None else first.value - second.value,
        low=first.low - second.high,
        high=first.high - second.low,
        count=first.count + second.count,
    )


def outcome_within(hypothesis: Hypothesis, low: float, high: float) -> Outcome:
    """Say whether the bound holds across a whole range of values, in none of it, or in part."""
    if hypothesis.at_least is not None:
        margins = low - hypothesis.at_least, high - hypothesis.at_least
    else:
        assert hypothesis.at_most is not None
        margins = hypothesis.at_most - high, hypothesis.at_most - low
    if margins[0] >= -_ROUNDING:
        return "confirmed"
    return "refuted" if margins[1] < -_ROUNDING else "inconclusive"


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


def _about_a_round(
    hypothesis: Hypothesis, seen: Measure, measures: Mapping[str, Measure], standard: Standard
) -> tuple[Outcome, str]:
    sides = {name: measures[name] for name in (hypothesis.subject, hypothesis.minus) if name}
    for name, measure in sides.items():
        if measure.count < standard.least_count and not name.startswith(_WHOLE):
            few = f"{measure.count} of the {standard.least_count} claims or answers that it needs"
            return "inconclusive", f"`{name}` rests on only {few}."
    outcome = outcome_within(hypothesis, seen.low, seen.high)
    why = _explanation(hypothesis, outcome, undecided=seen.low != seen.high)
    wide = observed(
        hypothesis, {name: standard.widened(name, each) for name, each in sides.items()}
    )
    if outcome == "inconclusive" or wide is None or wide == seen:
        return outcome, why
    sort = "measured" if standard.measured else "assumed"
    error = f"the judge's {sort} error of {standard.error_rate:.0%}"
    if outcome_within(hypothesis, wide.low, wide.high) != outcome:
        verb = "holds" if outcome == "confirmed" else "fails"
        return "inconclusive", f"It {verb} as judged, but {error} could turn that."
    return outcome, f"{why} That stands despite {error}."


def _explanation(hypothesis: Hypothesis, outcome: Outcome, *, undecided: bool) -> str:
    doubt = "claims that are unsure or unscored"
    throughout = "however the unsure and unscored claims would have gone"
    if "corrected." in f"{hypothesis.measure} {hypothesis.minus}":
        doubt, throughout = "claims that no person decided", "across the sample's interval"
    if outcome == "inconclusive":
        return f"It depends on {doubt}."
    verb = "holds" if outcome == "confirmed" else "fails"
    return f"It {verb} in this round" + (f", {throughout}." if undecided else ".")


def _is_sound(summary: RoundSummary) -> bool:
    ended = summary.status in ("failed", "abandoned")
    return not (ended or summary.compromised or summary.unchanged or summary.only_appended)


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
