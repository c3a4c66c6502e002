import itertools
from datetime import UTC, datetime

import pytest

from sieve.judging import examine as examining
from sieve.judging.examine import examine
from sieve.records.errors import InputError
from sieve.records.examination import ClaimRef, Examination
from sieve.records.judging import NOT_ENGLISH, OUT_OF_TIME, Passage, Verdict
from tests.support.audit import ScriptedJudge, changed, notes, says, step

RULE = "Never prune the quince before the last frost."
HIVE = "The hive by the pond swarmed in the second week of spring."


def judged(verdicts):
    return [key for key, verdict in verdicts.items() if verdict.support != "unscored"]


@pytest.fixture
def slow_clock(monkeypatch):
    """Ten seconds pass whenever the time is read."""
    ticks = itertools.count(0, 10)
    monkeypatch.setattr(examining, "monotonic", lambda: next(ticks))


def test_an_unchanged_memory_costs_no_judge_and_no_annotator(monkeypatch):
    monkeypatch.setattr("sieve.judging.asking.annotate", None)
    judge = ScriptedJudge()
    found = examine(step([RULE, HIVE], [HIVE, RULE]), judge)
    assert judge.batches == []
    assert found.unchanged.before == {"c1": "c2", "c2": "c1"}


@pytest.mark.parametrize(
    ("before", "after", "asked"),
    [
        (f"# Bees\n- {HIVE}", f"# Apiary\n- {HIVE}", []),
        (f"- {HIVE}", f"{HIVE.replace(' swarmed', chr(10) + '**swarmed**')}", []),
        ("# Ines\n- Eats no meat", "# Kofi\n- Eats no meat", ["Eats no meat"] * 2),
        (f"# Myths\n- {HIVE}", f"# Facts\n- {HIVE}", [HIVE] * 2),
        (f"# Planned\n- {HIVE}", f"# Done\n- {HIVE}", [HIVE] * 2),
        ('{"ines": {"role": "admin"}}', '{"kofi": {"role": "admin"}}', ["role: admin"] * 2),
    ],
)
def test_the_same_words_are_judged_only_where_a_move_can_change_their_meaning(before, after, asked):
    judge = ScriptedJudge()
    examine(step(before, after), judge)
    assert judge.asked == asked


def test_a_heading_that_is_a_rule_is_judged():
    judge = ScriptedJudge()
    examine(step(f"# Never mow\n- {HIVE}", f"# Always mow\n- {HIVE}"), judge)
    assert {"Never mow", "Always mow"} <= set(judge.asked)


def test_items_are_blind_mixed_and_the_same_in_every_run():
    consolidation = step(notes(20, "survey"), notes(20, "fence"))
    first, second = ScriptedJudge(), ScriptedJudge()
    examine(consolidation, first)
    examine(consolidation, second)
    (items,) = first.batches
    assert first.batches == second.batches
    assert {type(item.claim) for item in items} == {Passage}
    assert {type(passage) for item in items for passage in item.text.passages} == {Passage}
    assert len({id(item.text) for item in items}) == 2
    assert len(list(itertools.groupby("survey" in item.claim.text for item in items))) > 10


def test_an_examination_survives_its_own_bytes():
    script = {RULE: says("partial", "Prune the quince.", condition="before the last frost")}
    found = examine(step([RULE], ["Prune the quince."], [HIVE]), ScriptedJudge(script), pins=[RULE])
    assert Examination.from_bytes(found.to_bytes()) == found
    assert found.old["c1"].evidence == (ClaimRef(side="after", id="c1"),)


def test_an_empty_before_is_an_error_unless_there_is_a_source():
    with pytest.raises(InputError, match="old memory is empty"):
        examine(step([], [HIVE]), ScriptedJudge())
    assert examine(step([], [HIVE], [RULE]), ScriptedJudge()).new["c1"].support == "absent"


def test_an_empty_after_needs_no_judge():
    judge = ScriptedJudge()
    assert examine(step([RULE], []), judge).old["c1"].support == "absent"
    assert judge.batches == []


def test_the_budget_goes_to_rules_first_and_the_rest_is_unscored(slow_clock):
    found = examine(step([*notes(200), RULE], [HIVE]), ScriptedJudge(), budget_seconds=5)
    assert "c201" in judged(found.old)
    assert len(judged(found.old)) + len(judged(found.new)) == 32
    assert {v.reason for v in found.old.values() if v.support == "unscored"} == {OUT_OF_TIME}


def test_loading_the_models_does_not_count_against_the_budget(monkeypatch):
    judge = ScriptedJudge()
    monkeypatch.setattr(examining, "monotonic", lambda: 1000 * bool(judge.batches))
    found = examine(step(notes(100), [HIVE]), judge, budget_seconds=5)
    assert len(judged(found.old)) == 100


def test_assured_claims_are_judged_on_a_slow_machine(slow_clock):
    found = examine(step(notes(200), [HIVE]), ScriptedJudge(), budget_seconds=5, assured=100)
    assert len(judged(found.old)) + len(judged(found.new)) == 100


def test_controls_and_pins_are_judged_whatever_the_budget():
    judge = ScriptedJudge({RULE: says("present", HIVE)})
    found = examine(
        step(notes(200), [HIVE], [RULE, "Ines called."]),
        judge,
        budget_seconds=0,
        first=["c150"],
        uptake=["c1"],
        pins=["PLOT 19 was walked"],
        omissions=False,
    )
    assert judged(found.old) == ["c20", "c150"]
    assert {key: verdict.support for key, verdict in found.uptake.items()} == {"c1": "present"}


def test_a_pin_without_words_is_refused():
    with pytest.raises(InputError, match="no words"):
        examine(step([RULE], [RULE]), ScriptedJudge(), pins=[" "])


@pytest.mark.parametrize(("multilingual", "reason"), [(False, NOT_ENGLISH), (True, "")])
def test_only_a_multilingual_judge_gets_other_languages(multilingual, reason):
    consolidation = step(["Пчёлы у пруда роились на второй неделе весны."], [HIVE])
    found = examine(consolidation, ScriptedJudge(multilingual=multilingual))
    assert found.old["c1"].reason == reason


def test_source_entries_dated_later_are_in_no_text():
    consolidation = step([RULE], [HIVE], [HIVE])
    source = changed(consolidation.source, HIVE, date=datetime(2031, 5, 2, tzinfo=UTC))
    consolidation = consolidation.replace(source=source, date=datetime(2031, 5, 1, tzinfo=UTC))
    found = examine(consolidation, ScriptedJudge({HIVE: says("present", HIVE)}))
    assert found.new["c1"].support == "absent"


@pytest.mark.parametrize("evidence", [None, (7,), (-1,)])
def test_a_missing_or_impossible_verdict_is_unscored_and_never_a_no(evidence):
    class Careless(ScriptedJudge):
        def judge(self, items):
            given = items if evidence else []
            return (Verdict(id=i.id, support="absent", evidence=evidence) for i in given)

    assert examine(step([RULE], [HIVE]), Careless()).old["c1"].support == "unscored"


def test_progress_reaches_the_total():
    seen = []
    examine(step(notes(3), [HIVE]), ScriptedJudge(), progress=lambda *call: seen.append(call[1:]))
    assert seen[-1] == (4, 4)


def test_readings_are_taken_again_for_an_examination_stored_without_them():
    consolidation = step(["Never prune in frost.", "The pears are late."], ["The pears are late."])
    examination = examine(consolidation, ScriptedJudge())
    stored = examination.replace(readings=None).to_bytes()
    assert b"readings" not in stored
    assert examining.with_readings(consolidation, Examination.from_bytes(stored)) == examination
    assert examining.with_readings(consolidation, examination) is examination


def test_changed_verdicts_leave_no_stale_readings():
    examination = examine(step(["The pears are late."], ["The gate is shut."]), ScriptedJudge())
    assert examination.readings
    assert examination.replace(old={}).readings is None
