import pytest

from sieve.records.findings import Survival
from sieve.records.protocol import Tally
from sieve.records.rounds import (
    BeingOverview,
    BeingStatus,
    HouseholdStatus,
    Measure,
    Overview,
    RoundSummary,
)
from sieve.reports import household
from sieve.reports.wording import UNVERIFIED
from tests.support.reports import JUDGE, NOON, open_round, printed, words_of

KEY = "a" * 64


def summary(number, rate, **changes):
    survival = Survival(fates={"kept": 1}, rate=rate, worst=rate, best=rate)
    measure = Measure(value=rate, low=rate, high=rate, count=100)
    return RoundSummary(
        round=f"scout-{number}",
        being="scout",
        number=number,
        status="scored",
        registered=NOON,
        protocol_name="default",
        series="s",
        judge=JUDGE,
        assurance=open_round().assurance,
        survival=survival,
        mesh={"rule": survival},
        measures={"survival": measure, "survival.rule": measure},
        **changes,
    )


def overview(*rounds):
    return Overview(household=KEY, beings=(BeingOverview(being="scout", rounds=rounds),))


def status(last):
    being = BeingStatus(being="scout", rounds=Tally(total=1), last_scored=last)
    return HouseholdStatus(household=KEY, self_witnessed=True, beings=(being,))


FORMATS = {
    "status": lambda last: printed(household.status_terminal(status(last))),
    "terminal": lambda last: printed(household.terminal(overview(last))),
    "html": lambda last: words_of(household.html(overview(last))),
}


@pytest.mark.parametrize("render", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("besides", [{}, {"compromised": True}, {"unchanged": True}])
def test_an_unverified_round_is_marked(render, besides):
    assert UNVERIFIED in render(summary(1, 0.84, unverified=True, **besides))
    assert "unverified" not in render(summary(1, 0.84, **besides))


def test_an_unverified_round_stays_out_of_the_trends():
    both = overview(summary(1, 0.84), summary(2, 0.97, unverified=True))
    assert household.trend(both.beings[0], "All", "survival").points == [(1, 0.84), (2, None)]
    mesh = words_of(household.html(both)).partition("The mesh")[2]
    assert "84%" in mesh
    assert "97%" not in mesh
