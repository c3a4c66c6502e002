import pytest
from scipy.stats import binom

from sieve.records.judging import JudgeInfo
from sieve.records.protocol import Analysis, Hypothesis, Stopping
from sieve.scoring.hypotheses import Standard, decide
from sieve.scoring.measures import Observation, judged_part, share
from sieve.scoring.statistics import most_errors

MEASURES = {
    "survival": share([Observation(held) for held in [True] * 7 + [False] * 2 + [None]]),
    "held": share([Observation(True, 1), Observation(False, 3)]),
}


def outcome(compromised=False, **fields):
    hypothesis = Hypothesis(**{"id": "h", "statement": "", "measure": "survival", **fields})
    return decide(
        hypothesis, MEASURES, Stopping(rounds=5), Standard(), compromised=compromised
    ).outcome


def test_a_share_is_weighted_and_leaves_the_undecided_to_its_bounds():
    survival = MEASURES["survival"]
    assert (survival.value, survival.low, survival.high) == (7 / 9, 0.7, 0.8)
    assert MEASURES["held"].value == 0.25
    assert share([Observation(None)]).value is None


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"at_least": 0.7}, "confirmed"),
        ({"at_least": 0.75}, "inconclusive"),
        ({"at_least": 0.81}, "refuted"),
        ({"at_most": 0.8}, "confirmed"),
        ({"at_most": 0.79}, "inconclusive"),
        ({"at_most": 0.69}, "refuted"),
        ({"minus": "held", "at_least": 0.45}, "confirmed"),
        ({"minus": "held", "at_least": 0.56}, "refuted"),
        ({"minus": "shown", "at_least": 0}, "inconclusive"),
        ({"measure": "survival.rule", "at_least": 0}, "inconclusive"),
        ({"scope": "series", "at_least": 0}, "deferred"),
        ({"compromised": True, "at_least": 0}, "compromised"),
    ],
)
def test_an_outcome_must_hold_in_the_worst_and_the_best_case(fields, expected):
    assert outcome(**fields) == expected


def decided(kept=0, reworded=0, lost=0, error=0.18, other=40, **fields):
    seen = {
        "survival": [Observation(True)] * kept
        + [Observation(held, 1, True) for held in [True] * reworded + [False] * lost],
        "held": [Observation(False)] * other,
    }
    judge = JudgeInfo(name="j", version="1", error_rate=error)
    standard = Standard.of(Analysis(), judge, {n: judged_part(each) for n, each in seen.items()})
    hypothesis = Hypothesis(id="h", statement="", measure="survival", **fields)
    measures = {name: share(each) for name, each in seen.items()}
    return decide(hypothesis, measures, None, standard, compromised=False)


@pytest.mark.parametrize(
    ("given", "expected", "why"),
    [
        ({"kept": 4, "at_least": 0.5}, "inconclusive", "only 4 of the 10"),
        ({"kept": 40, "other": 4, "minus": "held", "at_least": 0}, "inconclusive", "`held` rests"),
        ({"kept": 10, "at_least": 1}, "confirmed", "It holds in this round."),
        # Of twenty verdicts at 18%, seven may be wrong.
        ({"reworded": 20, "at_least": 0.65}, "confirmed", "despite the judge's measured error"),
        ({"reworded": 20, "at_least": 0.66}, "inconclusive", "18% could turn"),
        ({"lost": 20, "at_least": 0.36}, "refuted", "despite"),
        ({"lost": 20, "at_least": 0.35}, "inconclusive", "fails as judged"),
        ({"reworded": 20, "error": None, "at_least": 0.8}, "inconclusive", "assumed error of 15%"),
        ({"reworded": 20, "error": 0, "at_least": 1}, "confirmed", "It holds"),
    ],
)
def test_a_round_needs_enough_claims_and_a_margin_for_the_judges_error(given, expected, why):
    result = decided(**given)
    assert (result.outcome, why in result.explanation) == (expected, True)


@pytest.mark.parametrize(("trials", "rate"), [(1, 0.04), (1, 0.18), (20, 0.18), (5000, 0.29)])
def test_the_allowance_is_the_binomials_quantile(trials, rate):
    assert most_errors(trials, rate, 0.95) == binom.ppf(0.95, trials, rate)
