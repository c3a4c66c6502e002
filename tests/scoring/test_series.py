import random
from types import SimpleNamespace

import pytest

from sieve.records.protocol import Hypothesis, Protocol, Stopping
from sieve.records.rounds import Measure
from sieve.scoring.hypotheses import decide_series, mean_interval

PROTOCOL = Protocol(
    name="p",
    stopping=Stopping(rounds=4),
    hypotheses=(Hypothesis(id="h", statement="", scope="series", measure="held", at_least=0.5),),
)


def measure(value, count=200):
    return Measure(value=value, low=value, high=value, count=count)


def result(*values, compromised=(), waiting=()):
    rounds = [
        SimpleNamespace(
            round=f"r-{n}",
            status="captured" if n in waiting else "failed" if value is None else "scored",
            unchanged=False,
            only_appended=False,
            compromised=n in compromised,
            exploratory=False,
            measures={} if value is None else {"held": measure(value)},
        )
        for n, value in enumerate(values)
    ]
    return decide_series(PROTOCOL, rounds).hypotheses[0]


def test_nothing_is_decided_or_shown_before_the_planned_round():
    early = result(0.9, 0.9, None, 0.9, 0.9, compromised={0})
    assert (early.outcome, early.value) == ("deferred", None)


def test_an_open_round_keeps_its_place_in_the_series():
    assert result(0, 0.9, 0.9, 0.9, 0.9, waiting={0}).outcome == "deferred"


def test_later_rounds_never_change_the_outcome():
    assert result(0.9, 0.85, 0.95, 0.9) == result(0.9, 0.85, 0.95, 0.9, 0, 0, 0)
    assert result(0.9, 0.85, 0.95, 0.9).outcome == "confirmed"
    assert result(0.1, 0.15, 0.05, 0.1).outcome == "refuted"


def test_many_claims_cannot_make_up_for_rounds_that_differ():
    assert result(0.95, 0.3, 0.9, 0.6).outcome == "inconclusive"


def test_rounds_that_agree_exactly_still_give_an_interval():
    low, high = mean_interval([measure(1, count=3)] * 4, 0.05)
    assert low < 0.7 < 1 <= high


@pytest.mark.parametrize("dependence", [0, 0.5])
def test_the_interval_covers_the_mean_even_when_rounds_resemble_the_last(dependence):
    chance, covered = random.Random(5), 0
    for _ in range(400):
        values = [chance.gauss(0, 0.1)]
        while len(values) < 10:
            values.append(
                dependence * values[-1] + chance.gauss(0, 0.1 * (1 - dependence**2) ** 0.5)
            )
        low, high = mean_interval([measure(0.6 + value) for value in values], 0.05)
        covered += low <= 0.6 <= high
    assert covered / 400 >= 0.92
