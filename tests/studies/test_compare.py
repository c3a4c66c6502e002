"""Verdicts on tables of known truth."""

from itertools import product

import pytest
from scipy.special import expit, logit

from sieve.records.errors import InputError
from tests.support.studies import MESH, compared, rows

TILT = {"rule": -0.15, "detail": 0.15, "purpose": 0.15, "voice": -0.15}


def by_prompt(being, prompt, genre):
    return 0.2 * (prompt == "q")


def found(comparison):
    return {effect.factor: effect.found for effect in comparison.effects if effect.found}


@pytest.mark.parametrize(
    ("shift", "verdict", "effects"),
    [
        (lambda b, p, g: 0, "shared", {}),
        (by_prompt, "prompt", {"prompt": ("level",)}),
        (lambda b, p, g: TILT[g] * (p == "q"), "prompt", {"prompt": ("shape",)}),
        (lambda b, p, g: TILT[g] * (b == "B"), "being", {"being": ("shape",)}),
        (
            lambda b, p, g: 0.15 * (p == "q") - 0.15 * (b == "B"),
            "both",
            {"prompt": ("level",), "being": ("level",)},
        ),
        (lambda b, p, g: 0.2 * (b + p in ("Ap", "Bq")), "interaction", {"interaction": ("level",)}),
    ],
)
def test_each_truth_gets_its_verdict_with_level_and_shape_apart(shift, verdict, effects):
    comparison = compared(rows(shift))
    assert (comparison.verdict, found(comparison)) == (verdict, effects)


def test_an_effect_is_estimated_with_its_sign_and_an_interval():
    contrast = compared(rows(by_prompt)).effects[0].contrasts[0]
    assert contrast.prompts == ("p", "q")
    assert 0.15 < contrast.level.low < 0.2 < contrast.level.high < 0.3
    assert contrast.measures["loss"].value == pytest.approx(-contrast.level.value, abs=1e-5)


def test_two_shifts_against_a_ceiling_are_no_interaction():
    def shift(being, prompt, genre):
        return (
            expit(logit(MESH[genre]) + 1.5 * (being == "B") + 1.5 * (prompt == "q")) - MESH[genre]
        )

    comparison = compared(rows(shift, spread=0, claims=2000))
    assert found(comparison) == {"prompt": ("level",), "being": ("level",)}


def test_many_claims_are_no_substitute_for_rounds():
    assert compared(rows(rounds=4, spread=0.15, claims=10**6)).verdict == "undecided"
    single = compared(rows(by_prompt, rounds=1, claims=10**6))
    assert (single.verdict, single.effects) == ("undecided", ())
    assert single.cells[0].level.low is None
    assert "One round a cell" in single.statement[1]


def test_failing_to_differ_is_not_sharing():
    drawn = rows(rounds=6, spread=0.12)
    assert compared(drawn).verdict == "undecided"
    assert compared(drawn, margin=0.3).verdict == "shared"


def test_tiny_rounds_that_agree_by_luck_prove_nothing():
    drawn = [["h", "A", p, n, "rule", int(p == "q"), 1] for p in "pq" for n in (1, 2)]
    assert compared(drawn).verdict == "undecided"


def test_what_never_happened_is_not_ruled_out():
    [cell] = compared([["h", "A", "p", n, "rule", 0, 5] for n in range(4)]).cells
    assert cell.mesh["rule"].high >= 0.1611  # Wilson's bound for none in twenty.


def test_rounds_that_agree_exactly_can_be_shared():
    drawn = [["h", b, p, n, "rule", 40, 40] for b, p, n in product("AB", "pq", range(5))]
    assert compared(drawn).verdict == "shared"


def test_another_mix_of_genres_is_no_other_mesh():
    def weight(row):
        return 9 if (row[2] == "q") == (row[4] == "rule") else 1

    drawn = [[*row[:5], row[5] * weight(row), row[6] * weight(row)] for row in rows()]
    assert compared(drawn).verdict == "shared"


def test_a_slow_drift_is_no_effect():
    starts = {"Ap": 200, "Aq": 350, "Bp": 210, "Bq": 340}
    drawn = [
        ["h", *cell, n, "rule", start + 25 * n + 7 * (n % 3), 1000]
        for cell, start in starts.items()
        for n in range(16)
    ]
    comparison = compared(drawn)
    assert comparison.verdict == "undecided"
    assert any("resemble each other" in caveat for caveat in comparison.caveats)
    assert compared(sorted(drawn, key=lambda row: row[3] * 7 % 16)) == comparison


@pytest.mark.parametrize("cells", ["Ap Bq", "Ap Bp Cq Dq", "Ap Aq Br Bs"])
@pytest.mark.parametrize("rounds", [1, 6])
def test_beings_that_ran_only_their_own_prompts_are_confounded(cells, rounds):
    drawn = rows(by_prompt, rounds={tuple(cell): rounds for cell in cells.split()})
    assert compared(drawn).verdict == "confounded"


def test_the_cells_still_to_run_are_named():
    wanted = compared(rows(rounds={("A", "p"): 6, ("B", "q"): 6})).to_run
    assert [(each.being, each.prompt, each.rounds) for each in wanted] == [
        ("A", "q", 6),
        ("B", "p", 6),
    ]


def test_one_name_in_two_households_is_two_beings():
    drawn = [[row[1], "ada", *row[2:]] for row in rows(lambda b, p, g: 0.2 * (b == "B"))]
    comparison = compared(drawn)
    assert (comparison.verdict, comparison.beings) == ("being", ("A/ada", "B/ada"))
    assert "the being or its material" in " ".join(comparison.statement)


def test_a_grid_with_a_hole_shows_an_effect_but_never_that_all_is_shared():
    sizes = {("A", "p"): 12, ("A", "q"): 5, ("B", "p"): 8, ("B", "q"): 1}
    assert compared(rows(by_prompt, rounds=sizes)).verdict == "prompt"
    assert compared(rows(rounds=sizes, spread=0.01)).verdict == "undecided"


def test_one_being_can_compare_its_two_prompts():
    comparison = compared(rows(by_prompt, rounds={("A", "p"): 6, ("A", "q"): 6}))
    assert (comparison.verdict, len(comparison.effects)) == ("prompt", 1)
    assert "this one being" in comparison.statement[-1]


def test_only_many_beings_speak_for_beings_in_general():
    many = compared(rows(by_prompt, rounds=dict.fromkeys(product("ABCDEF", "pqr"), 4)))
    assert (many.verdict, many.scope) == ("prompt", "beings in general")
    assert [len(effect.contrasts) for effect in many.effects] == [3, 15, 18]
    assert compared(rows(by_prompt, rounds=30)).scope == "these beings"


def test_a_genre_that_a_cell_lacks_is_left_out_and_named():
    drawn = [row for row in rows(by_prompt) if row[1:3] != ["A", "p"] or row[4] != "voice"]
    comparison = compared([row for number, row in enumerate(drawn) if number % 7])
    assert (comparison.verdict, comparison.genres) == ("prompt", ("rule", "detail", "purpose"))
    assert any(caveat.endswith(": voice.") for caveat in comparison.caveats)


def test_cells_with_no_genre_in_common_are_not_compared():
    comparison = compared([row for row in rows() if (row[4] == "rule") == (row[2] == "p")])
    assert (comparison.verdict, comparison.effects) == ("undecided", ())


def test_a_round_with_no_claims_is_counted_apart():
    comparison = compared([*rows(), ["home", "A", "p", 99, "rule", 0, 0]])
    assert (comparison.cells[0].rounds, comparison.cells[0].left_out) == (8, {"empty": 1})


def test_a_grid_beyond_the_limits_is_refused():
    with pytest.raises(InputError, match="101 beings"):
        compared([["h", f"b{n}", "p", 1, "rule", 1, 2] for n in range(101)])
