"""Omissions with a judge that gives only its verdicts, and what a gate makes of them."""

import pytest

import sieve
from tests.support.audit import ScriptedJudge, notes, says

MEMORY = ["Never book a flight before 08:00.", "The standup is on Monday."]
NUTS = "Remember that I am allergic to nuts."


def gated(source, fail_on="omitted", judge="lexical"):
    return sieve.diff(MEMORY, MEMORY, source=source, fail_on=fail_on, judge=judge)


@pytest.mark.parametrize(("said", "passes"), [(NUTS, False), ("Thanks, that is all.", True)])
def test_a_plain_omission_fails_the_gate(said, passes):
    assert gated([("user", said)]).passed == passes


def test_a_question_overturns_nothing():
    assert gated([("user", "Is the standup on Tuesday?")], "disputed").passed


@pytest.mark.parametrize(
    ("source", "script"), [([notes(21)], {}), ([("user", NUTS)], {NUTS: says("unscored")})]
)
def test_a_gate_that_could_not_look_does_not_pass(source, script):
    result = gated(source, judge=ScriptedJudge(script))
    assert result.failures == (
        "the source was not searched for omissions, so the gate cannot pass",
    )
    assert any(each.startswith("Omissions were not looked for") for each in result.caveats)
    assert gated(source, "lost", ScriptedJudge(script)).passed


@pytest.mark.parametrize(
    ("note", "passes"),
    [("Deployed version 2.3 to staging.", True), ("The user is allergic to peanuts.", False)],
)
def test_the_days_news_need_not_be_remembered(note, passes):
    assert gated([[note]]).passed == passes
