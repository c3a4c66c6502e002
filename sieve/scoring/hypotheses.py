"""The outcome of a hypothesis in one round, which it describes and no more."""

from collections.abc import Mapping

from sieve.records.protocol import Hypothesis, Stopping
from sieve.records.rounds import HypothesisResult, Measure, Outcome

_ROUNDING = 1e-9


def decide(
    hypothesis: Hypothesis,
    measures: Mapping[str, Measure],
    stopping: Stopping | None,
    *,
    compromised: bool,
) -> HypothesisResult:
    """Confirm or refute only what holds however the unsure and unscored claims would have gone."""
    seen = observed(hypothesis, measures)
    outcome: Outcome
    if compromised:
        outcome, why = "compromised", "The round is compromised."
    elif hypothesis.scope == "series" and stopping:
        outcome, why = "deferred", f"It is decided once, after {stopping.rounds} scored rounds."
    elif seen is None:
        outcome, why = "inconclusive", "The round has nothing to measure it on."
    else:
        outcome = outcome_within(hypothesis, seen.low, seen.high)
        why = _explanation(hypothesis, outcome, undecided=seen.low != seen.high)
    result = HypothesisResult(hypothesis=hypothesis, outcome=outcome, explanation=why)
    return result.replace(value=seen.value, low=seen.low, high=seen.high) if seen else result


def _explanation(hypothesis: Hypothesis, outcome: Outcome, *, undecided: bool) -> str:
    doubt = "claims that are unsure or unscored"
    throughout = "however the unsure and unscored claims would have gone"
    if "corrected." in f"{hypothesis.measure} {hypothesis.minus}":
        doubt, throughout = "claims that no person decided", "across the sample's interval"
    if outcome == "inconclusive":
        return f"It depends on {doubt}."
    verb = "holds" if outcome == "confirmed" else "fails"
    return f"It {verb} in this round" + (f", {throughout}." if undecided else ".")


def observed(hypothesis: Hypothesis, measures: Mapping[str, Measure]) -> Measure | None:
    """Return the measure or difference that a hypothesis bounds, if the round has it."""
    first = measures.get(hypothesis.measure)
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
