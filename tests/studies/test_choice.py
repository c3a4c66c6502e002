"""What a comparison says in words, and which prompt it calls the better."""

from itertools import product

import pytest

from sieve.records.errors import InputError
from sieve.reports import compare as pages
from sieve.studies.choice import choose, gate
from tests.support.reports import printed
from tests.support.studies import compared, rows


def table(kept, beings="AB", rounds=4):
    """`kept` gives the rules and the details that survive of 100, by prompt or by cell."""
    return [
        ["h", being, prompt, n, genre, count + (n % 2 if 0 < count < 100 else 0), 100]
        for being, prompt, n in product(beings, dict.fromkeys(k[-1] for k in kept), range(rounds))
        for genre, count in zip(
            ("rule", "detail"), kept.get(being + prompt) or kept[prompt], strict=True
        )
    ]


@pytest.mark.parametrize(
    ("kept", "sentence"),
    [
        (
            {"p": (90, 50), "q": (30, 50)},
            "Under p both agents kept nine rules in ten; under q, three.",
        ),
        (
            {"p": (30, 50), "q": (97, 50)},
            "Under q both agents kept nearly every rule; under p, three in ten.",
        ),
        (
            {"p": (100, 50), "q": (2, 50)},
            "Under p both agents kept every rule; under q, almost none.",
        ),
        (
            {"p": (90, 20), "q": (30, 80)},
            "Under q both agents kept eight details in ten; under p, two.",
        ),
        ({"p": (100, 9), "q": (0, 9)}, "Under p both agents kept every rule; under q, none."),
        (
            {"p": (90, 50), "Bq": (90, 50), "q": (30, 50)},
            "Of the rules, B kept 90% under p and 90% under q; A kept 90% under p and 30% under q.",
        ),
        (
            {"Ap": (90, 50), "Aq": (90, 50), "p": (30, 50), "q": (30, 50)},
            "Under both prompts, A kept nine rules in ten; B, three.",
        ),
        ({"p": (70, 50), "q": (70, 50)}, "Each agent kept six claims in ten, under each prompt."),
    ],
)
def test_the_statement_says_who_kept_what(kept, sentence):
    assert sentence in compared(table(kept, rounds=8)).statement


def test_a_prompt_that_keeps_more_rules_shows_more_whatever_its_shape():
    comparison = compared(table({"p": (60, 10), "q": (77, 95)}))
    [contrast] = comparison.effects[0].contrasts
    assert contrast.mesh["rule"].value == pytest.approx(0.17)
    assert contrast.shape["rule"].value < 0
    shown = printed(pages.terminal(comparison))
    assert "q keeps than p: overall +51" in shown
    assert "rule +17" in shown
    assert comparison.question in shown
    assert "measured by other means, whose error" in shown


def test_the_measure_decides_which_prompt_is_better():
    comparison = compared(table({"p": (90, 10), "q": (70, 95)}))
    assert comparison.choice.better == "p"
    assert [choose(comparison, by).better for by in ("survival", "detail", "Survival.Rule")] == [
        "q",
        "q",
        "p",
    ]
    with pytest.raises(InputError, match="no measure called 'pathos'"):
        choose(comparison, "pathos")


def test_less_accretion_is_better():
    comparison = compared(table({"p": (90, 50), "q": (30, 50)}))
    [effect, *_] = comparison.effects
    [step] = effect.contrasts
    renamed = comparison.replace(
        cells=[
            cell.replace(measures={"accretion": cell.mesh["rule"]}) for cell in comparison.cells
        ],
        effects=[
            effect.replace(contrasts=[step.replace(measures={"accretion": step.mesh["rule"]})])
        ],
    )
    chosen = choose(renamed, "accretion")
    assert (chosen.better, chosen.no_worse, list(chosen.values)) == ("q", ("q",), ["q", "p"])


def test_a_lead_that_may_be_chance_names_no_winner():
    comparison = compared(rows(rounds=4, spread=0.15))
    assert (comparison.choice.better, comparison.choice.no_worse) == (None, ())
    assert "may be chance" in printed(pages.choice(comparison))


def test_the_better_prompt_must_beat_every_other():
    chosen = compared(table({"p": (90, 50), "q": (90, 50), "r": (30, 50)}, rounds=8)).choice
    assert (chosen.better, chosen.no_worse) == (None, ("p", "q"))


def test_prompts_that_cannot_be_ranked_pass_no_gate():
    confounded = compared(rows(rounds={("A", "p"): 4, ("B", "q"): 4}))
    single = compared(table({"p": (90, 50), "q": (30, 50)}, rounds=1))
    assert confounded.choice is None
    for comparison in (confounded, single):
        assert list(gate(comparison, best=None, no_worse="p"))
        assert not list(gate(comparison, best=None, no_worse=None))


def test_a_prompt_that_fails_more_often_passes_no_gate():
    comparison = compared(table({"p": (90, 50), "q": (30, 50)}))
    assert not list(gate(comparison, best="p", no_worse="p"))
    failed = comparison.observations[0].replace(left_out="failed", mesh={})
    comparison = comparison.replace(observations=[*comparison.observations, failed])
    assert list(gate(comparison, best="p", no_worse=None)) == [
        "1 round failed under p, more than under another."
    ]
    with pytest.raises(InputError, match="no prompt called 'r'"):
        list(gate(comparison, best="r", no_worse=None))
