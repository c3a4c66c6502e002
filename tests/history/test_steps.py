import random
from collections import Counter
from itertools import pairwise
from statistics import fmean

import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from sieve.history import ages
from sieve.history.ages import lifetimes
from sieve.history.changes import Changes
from sieve.history.states import State
from sieve.history.steps import SIGNIFICANCE, Steps, evenness
from sieve.history.trace import trace
from sieve.memory.read import read_text
from sieve.memory.versions import read_versions
from sieve.records.memory import DeclaredLoss, Version
from tests.support.histories import bullets, history_of

LONG = bullets(*(f"Tree number {n} in the lower orchard was grafted long ago." for n in range(40)))
SHORT = bullets("Sell the cider.")


def tensor(text=SHORT, **fields):
    return read_text(text).replace(**{"instructed": True} | fields)


def test_survival_of_words_and_of_structure():
    history = history_of(
        "# Yard\n\nRed hens lay brown eggs.\n\n# Barn\n", "# Yard\n\nRed hens lay.\n"
    )
    assert history.summary.trigram_survival == 2 / 5
    assert history.summary.structure_survival == 1 / 2


def test_an_empty_version_has_no_share_and_is_left_out_of_the_mean():
    history = history_of("", SHORT, SHORT)
    assert [step.trigram_survival for step in history.steps] == [None, 1]
    assert history.summary.trigram_survival == 1


def test_consolidations_are_told_from_edits_and_a_collapse_recovers():
    steps = history_of(LONG, LONG + SHORT, SHORT, SHORT * 2, LONG, "").steps
    assert [(step.version, step.alarms, step.recovered) for step in steps if step.alarms] == [
        (3, ("collapse",), {"collapse": 5}),
        (6, ("collapse",), {}),
    ]
    assert [step.kind for step in steps[:3]] == ["edit", "consolidation", "edit"]


def test_a_shed_empties_fields_that_were_filled():
    empty = tensor(instructed=False)
    steps = history_of(empty, empty, tensor(), empty.replace(truncated=True), empty, tensor()).steps
    assert [(step.version, step.alarms, step.recovered) for step in steps if step.alarms] == [
        (4, ("truncated", "shed"), {"truncated": 5, "shed": 6}),
        (5, ("shed",), {"shed": 6}),
    ]


def test_losses_are_declared_or_silent_and_a_counter_is_neither():
    before = bullets("Bees swarmed at the willow.", "Ines owns the press.", "Crate count: 12")
    declared = (DeclaredLoss(text="The swarm of bees"), DeclaredLoss(text="Tractor insurance"))
    (step,) = history_of(before, tensor("- Crate count: 13", declared_losses=declared)).steps
    assert (step.declared_losses, step.silent_losses) == (1, 1)
    assert (step.declarations, step.grounded_declarations) == (2, 1)


def test_a_step_starts_from_the_context_that_it_was_given():
    first = Version(number=1, snapshot=read_text(SHORT))
    history = trace([first, first.replace(before=read_text(SHORT + LONG))])
    assert (history.steps[0].silent_losses, history.claims[0].age) == (40, 2)


def test_the_living_are_censored_and_a_rewording_ends_no_life():
    noon, frost = "Never spray the pear trees at noon.", "Never prune during a frost."
    states = bullets(noon, frost), bullets(noon), bullets("Never spray pear trees at noon.")
    rules = history_of(*states).lifetimes["rule"]
    assert (rules.claims, rules.ended, rules.curve) == (2, 1, ((0, 1), (1, 0.5), (2, 0.5)))


def test_lifetimes_from_a_sample_say_so(monkeypatch):
    monkeypatch.setattr(ages, "SAMPLE", 10)
    monkeypatch.setattr("sieve.history.trace.SAMPLE", 10)
    history = history_of(LONG, SHORT)
    assert sum(each.claims for each in history.lifetimes.values()) == 10
    assert any("10 of the 41 claims" in caveat for caveat in history.caveats)


def test_kaplan_meier_agrees_with_statsmodels():
    chance = random.Random(1)
    spans = [(chance.randint(1, 12), chance.random() < 0.6) for _ in range(200)]
    oracle, found = SurvfuncRight(*zip(*spans, strict=True)), lifetimes(Counter(spans))
    assert [dict(found.curve)[t] for t in oracle.surv_times] == pytest.approx(oracle.surv_prob)
    assert found.median == oracle.quantile(0.5)


@pytest.mark.parametrize(("sheds", "period"), [(range(6, 50, 6), 6), (range(20, 28), None)])
def test_a_rhythm_is_shown_only_if_it_passes_the_test(sheds, period):
    (rhythm,) = history_of(*(tensor(instructed=n not in sheds) for n in range(1, 50))).rhythms
    assert (rhythm.events, rhythm.count, rhythm.period) == ("sheds", 8, period)


def test_random_events_seldom_pass_for_a_rhythm():
    chance = random.Random(2)
    p_values = [evenness(sorted(chance.sample(range(60), 6)), 60) for _ in range(40)]
    assert sum(p <= SIGNIFICANCE for p in p_values) <= 3


def test_the_published_figures_of_a_real_log(shared_data):
    log = read_versions(shared_data / "memories/hamutay/projector.jsonl")
    steps = Steps()
    for (_, before), (version, after) in pairwise((each, State(each.snapshot)) for each in log):
        steps.add(version, before, after, Changes())
    assert round(fmean(step.trigram_survival for step in steps.taken), 3) == 0.095
    assert round(fmean(step.structure_survival for step in steps.taken), 3) == 0.119
    sheds = dict.fromkeys((27, 34, 46, 51, 52, 68, 78, 83, 92, 100), ("shed",))
    alarms = {step.version: step.alarms for step in steps.taken if step.alarms}
    assert alarms == {15: ("truncated", "shed"), **sheds}
