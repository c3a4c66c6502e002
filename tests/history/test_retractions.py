import shutil

import pytest

from sieve.audit.diff import audit
from sieve.history.trace import trace
from sieve.judging.lexical import LexicalJudge
from sieve.memory.versions import read_versions
from tests.support.audit import ScriptedJudge, step
from tests.support.histories import bullets, history_of, texts


def disputed(old, new):
    history = history_of(bullets(old), bullets(old, new))
    return [texts(history, (each.claim, *each.disputes)) for each in history.retractions]


def disputes_in_diff(old, new, judge=None):
    found = audit(step([old], [old, new]), judge or LexicalJudge()).findings
    return [[each.after.text, each.before.text] for each in found if each.group == "dispute"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The survey maps do not exist.", "The survey maps exist."),
        ("The well water is safe to drink.", "The well water isn't safe to drink."),
        ("No spare pump valve was ordered.", "A spare pump valve was ordered."),
        ("Moths caused the leaf damage.", "Correction: I was wrong that moths caused leaf damage."),
        ("The market stall opens at 8.", "The market stall now opens at 9."),
        ("Ines blames a faulty pressure gauge.", "It was never a faulty pressure gauge at all."),
    ],
)
def test_history_and_diff_set_a_newer_claim_beside_what_it_retracts(old, new):
    assert disputed(old, new) == [[new, old]]
    assert disputes_in_diff(old, new) == [[new, old]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The well water is safe to drink.", "Is the well water not safe to drink?"),
        ("Pick the pears when they are ripe.", "Do not pick the pears if they are wet."),
        ("Day 3: picked 40 crates of pears.", "Day 4: picked 55 crates of pears."),
        ("Picked: 2031-06-24; pears.", "No fresh apple orders since 2031-06-24."),
        ("A failure stops the cider pump.", "A non-zero exit stops the cider pump."),
        ("We sell cider.", "We do not just sell cider."),
        ("The gate does not lock.", "The gate does not lock in winter either."),
        (
            "The well water is safe to drink.",
            "The pond water is not safe for the geese to swim in.",
        ),
    ],
)
def test_other_claims_retract_nothing(old, new):
    assert disputed(old, new) == []
    assert disputes_in_diff(old, new, ScriptedJudge()) == []


def test_claims_of_one_age_retract_nothing():
    assert not history_of(bullets("The maps exist.", "The maps do not exist.")).retractions


def test_a_real_retraction_stands_beside_its_accusations(shared_data, tmp_path):
    for state in (shared_data / "memories/hamutay").glob("state_cycle_*.json"):
        shutil.copy(state, tmp_path)
    history = trace(read_versions(tmp_path))
    assert sum(claim.age == 2 for claim in history.claims) > 0.98 * len(history.claims)
    first = history.retractions[0]
    assert all("exist" in text for text in texts(history, (first.claim, *first.disputes)))


def reasons(*states):
    return [(each.reason, each.times) for each in history_of(*states).deferrals]


def test_a_reason_is_inherited_the_third_time_running():
    week = "Week {}: put off the fence again because the ground is too hard.".format
    assert reasons(week(1), week(2)) == []
    assert reasons(week(1), week(2), week(3)) == [("the ground is too hard", 3)]
    assert reasons(bullets(week(1), week(2), week(3))) == [("the ground is too hard", 3)]
    assert reasons(week(1), week(2), "Deferred the fence because posts are dear.", week(4)) == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Postponed the roof: no slates in stock.", "no slates in stock"),
        ("# Deferred\n- The roof (no slates in stock)", "no slates in stock"),
        ('{"deferred": [{"task": "roof", "reason": "no slates in stock"}]}', "no slates in stock"),
        ("We mended the roof because it leaked badly.", None),
        ("Deferred the roof.", None),
    ],
)
def test_only_reasons_for_putting_off_are_followed(text, reason):
    assert reasons(text, text, text) == ([(reason, 3)] if reason else [])
