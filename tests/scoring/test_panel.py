import random

import pytest
from scipy.stats import hypergeom

from sieve.records.panels import Assignment, plurality
from sieve.scoring.panel import correct
from sieve.scoring.statistics import Stratum, estimate, kappa

MEANING = {"present": True, "absent": False}


def assigned(said, *, sampled=True):
    return {
        claim: Assignment(
            direction="old", claim=claim, sampled=sampled, machine="unsure", people=(one,)
        )
        for claim, one in said.items()
    }


def test_kappa_has_its_known_answer():
    assert kappa([[0, 4, 1], [0, 8, 0], [0, 1, 5]]) == pytest.approx(0.4842, abs=5e-5)
    assert kappa([[3, 0], [0, 2]]) == 1
    assert kappa([[5, 0], [0, 0]]) is None


@pytest.mark.parametrize(
    ("votes", "verdict"),
    [
        ("present present absent", "present"),
        ("present absent", "unsure"),
        ("unsure unsure absent", "absent"),
        ("unscored unsure", "unsure"),
        ("unscored unscored", "unscored"),
    ],
)
def test_most_decided_votes_win(votes, verdict):
    assert plurality(votes.split()) == verdict


def test_one_stratum_has_exact_hypergeometric_limits():
    plausible = [
        held
        for held in range(201)
        if min(hypergeom.sf(6, 200, held, 10), hypergeom.cdf(7, 200, held, 10)) > 0.025
    ]
    assert estimate([Stratum(200, yes=7, no=3)], 0.95) == (140, plausible[0], plausible[-1])


def test_a_census_is_exact_and_doubt_counts_both_ways():
    assert estimate([Stratum(5, yes=3, no=2)], 0.95) == (3, 3, 3)
    assert estimate([Stratum(5, yes=2, no=2, unsure=1)], 0.95) == (2.5, 2, 3)
    assert estimate([Stratum(40, guess=1.0)], 0.95) == (40, 0, 40)


def test_the_sample_corrects_each_kind_of_the_machines_outcome():
    changed = {f"kept{n}": True for n in range(40)} | {f"lost{n}": False for n in range(40)}
    outcomes = changed | {f"same{n}": True for n in range(19)} | {"asked": False}
    said = {"kept0": "present", "kept1": "present", "lost0": "present", "lost1": "absent"}
    people = assigned(said) | assigned({"asked": "present"}, sampled=False)
    rate = correct(outcomes, {*changed, "asked"}, people, MEANING, 0.95, alone=False)
    assert (rate.machine, rate.value, rate.sampled, rate.claims) == (0.59, 0.8, 4, 100)
    assert 0.2 < rate.low < 0.5
    assert correct(outcomes, changed, {}, MEANING, 0.95, alone=False) is None


@pytest.mark.parametrize("alone", [False, True])
@pytest.mark.parametrize(
    ("claims", "sample", "survive", "misses", "false_alarms"),
    [
        (100, 10, 0.7, 0.3, 0.02),
        (100, 10, 0.9, 0.1, 0.1),
        (40, 4, 0.5, 0.2, 0.2),
        (90, 30, 0.3, 0, 0.4),
    ],
)
def test_intervals_cover_the_truth_at_small_samples(
    claims, sample, survive, misses, false_alarms, alone
):
    chance, rounds = random.Random(claims + sample), 100
    covered = error = width = 0
    for _ in range(rounds):
        truth = {str(n): chance.random() < survive for n in range(claims)}
        machine = {
            claim: None
            if chance.random() < 0.1
            else held != (chance.random() < (misses if held else false_alarms))
            for claim, held in truth.items()
        }
        drawn = chance.sample(sorted(truth), sample)
        said = assigned({claim: "present" if truth[claim] else "absent" for claim in drawn})
        rate = correct(machine, truth, said, MEANING, 0.95, alone=alone)
        true_rate = sum(truth.values()) / claims
        covered += rate.low - 1e-6 <= true_rate <= rate.high + 1e-6
        error += rate.value - true_rate
        width += rate.high - rate.low
    assert covered / rounds >= 0.95
    assert abs(error / rounds) < 0.05
    assert width / rounds < 2 / sample**0.5
