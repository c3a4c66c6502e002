import pytest

from sieve.records.protocol import Hypothesis, Stopping
from sieve.scoring.hypotheses import decide
from sieve.scoring.measures import share

MEASURES = {
    "survival": share([(True, 1)] * 7 + [(False, 1)] * 2 + [(None, 1)]),
    "held": share([(True, 1), (False, 3)]),
}


def outcome(compromised=False, **fields):
    hypothesis = Hypothesis(**{"id": "h", "statement": "", "measure": "survival", **fields})
    return decide(hypothesis, MEASURES, Stopping(rounds=5), compromised=compromised).outcome


def test_a_share_is_weighted_and_leaves_the_undecided_to_its_bounds():
    survival = MEASURES["survival"]
    assert (survival.value, survival.low, survival.high) == (7 / 9, 0.7, 0.8)
    assert MEASURES["held"].value == 0.25
    assert share([(None, 1)]).value is None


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
