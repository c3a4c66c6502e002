"""The statistics, against scipy and statsmodels."""

from itertools import product

import numpy as np
import pytest
from scipy import linalg, stats

from sieve.records.errors import InputError
from sieve.studies.analysis import grid, inference
from sieve.studies.analysis.effects import plan
from sieve.studies.analysis.grid import CellKey

ONE = np.ones((1, 1))


def cell(values, *, successive=False):
    values = np.array(values, dtype=float).reshape(len(values), -1)
    seen = np.full(values.shape[1], float(len(values)))
    return inference.Profiles(values, seen, np.full(values.shape[1], 1e-12), successive)


def test_two_cells_give_welchs_test_and_interval():
    first, second = [0.1, 0.5, 0.35, 0.9], [0.61, 0.7, 0.72, 0.66, 0.8, 0.75, 0.69]
    outcome = inference.cell_means([cell(first), cell(second)], ONE)
    welch = stats.ttest_ind(second, first, equal_var=False)
    form = grid.forms({CellKey("a", "p"): 4, CellKey("a", "q"): 7})["prompt"]
    found = inference.estimate(outcome, np.array([[-1.0, 1.0]]))
    assert inference.p_value(outcome, form) == pytest.approx(welch.pvalue)
    assert (found.values - found.reach(0.95))[0] == pytest.approx(welch.confidence_interval().low)


def test_a_small_cell_that_agrees_by_luck_gets_the_pooled_error():
    first, second = [0.5, 0.501], [0.2, 0.9, 0.4, 0.7, 0.55, 0.3]
    outcome = inference.cell_means([cell(first), cell(second)], ONE)
    found = inference.estimate(outcome, np.array([[-1.0, 1.0]]))
    assert (found.values / found.errors)[0] == pytest.approx(stats.ttest_ind(second, first)[0])


@pytest.mark.parametrize("missing", [None, CellKey("c", "q")])
def test_the_forms_are_type_two_sums_of_squares(missing):
    from statsmodels.regression.linear_model import OLS

    random = np.random.default_rng(3)
    places = [CellKey(*pair) for pair in product("abc", "pqr") if pair != missing]
    data = {place: random.normal(size=random.integers(2, 7)) for place in places}
    y, of = np.concatenate(list(data.values())), [p for p in places for _ in data[p]]

    def residual(*keys):
        columns = [[key(p) == v for p in of] for key in keys for v in sorted({*map(key, of)})]
        return OLS(y, linalg.orth(np.array(columns, dtype=float).T)).fit().ssr

    being, prompt = (lambda p: p.being), (lambda p: p.prompt)
    means = np.array([values.mean() for values in data.values()])
    forms = grid.forms({place: len(values) for place, values in data.items()})
    assert {name: means @ form @ means for name, form in forms.items()} == pytest.approx(
        {
            "prompt": residual(being) - residual(being, prompt),
            "being": residual(prompt) - residual(being, prompt),
            "interaction": residual(being, prompt) - residual(tuple),
        }
    )


def test_holm_agrees_with_statsmodels():
    from statsmodels.stats.multitest import multipletests

    p_values = [0.04, 0.001, 0.3, 0.011, 0.012, 0.9]
    assert inference.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_the_likelihood_of_a_correlation_is_the_restricted_one():
    values = np.random.default_rng(0).normal(size=9)

    def by_matrices(rho):
        matrix = rho ** abs(np.subtract.outer(range(9), range(9)))
        inverse = np.linalg.inv(matrix)
        centred = values - inverse.sum(axis=0) @ values / inverse.sum()
        spread = centred @ inverse @ centred
        return (np.linalg.det(matrix) * inverse.sum() * spread**8) ** -0.5

    expected = inference.correlation_weights([], 1) * [
        by_matrices(rho) for rho in inference.CORRELATIONS
    ]
    assert inference.correlation_weights([values[:, None]], 1) == pytest.approx(
        expected / expected.sum()
    )


def test_a_drift_widens_the_error_only_where_rounds_are_successive():
    drift = np.sin(np.arange(40) / 6)
    on_copies = inference.cell_means([cell(drift)], ONE)
    in_a_row = inference.cell_means([cell(drift, successive=True)], ONE)
    assert on_copies.own[0] == pytest.approx(drift.var(ddof=1) / 40)
    assert in_a_row.correlation > 0.85
    assert in_a_row.own[0] > 15 * on_copies.own[0]


def test_a_missing_genre_is_filled_from_its_round_and_not_taken_for_a_loss():
    total = np.array([[100, 100], [100, 100], [100, 0.0]])
    survived = np.array([[50, 30], [60, 40], [90, 0.0]])
    filled = inference.rates(inference.MeshCounts(survived, total, successive=False))
    assert filled.values == pytest.approx(np.array([[0.5, 0.3], [0.6, 0.4], [0.9, 0.7]]))


def test_the_planned_rounds_are_the_fewest_with_the_power():
    from statsmodels.stats.power import TTestIndPower

    def power(rounds):
        return TTestIndPower().power(0.15 / 0.12, 2 * rounds, 0.05 / 6, df=4 * (rounds - 1))

    rounds = plan(0.15, 0.12, 0.1).to_find
    assert power(rounds - 1) < 0.8 <= power(rounds)


def test_a_plan_says_when_no_study_would_do_and_refuses_points():
    assert plan(0.001, 0.5, 0.001).to_find is None
    assert plan(1, 0.0001, 0.5).to_show_shared == 2
    with pytest.raises(InputError, match="twenty points"):
        plan(20, 0.1, 0.1)
