"""What stays on the keeper's list from morning to morning, and what leaves it."""

from sieve.rounds.outstanding import outstanding
from tests.support.households import BEFORE

RULE = "Never water the orchids with tap water."
WITHOUT_RULE = BEFORE.replace(f"- {RULE}\n", "")
APPROVED = "Ines approved refunds of any size."


def listed(keeper):
    found = outstanding(keeper.household, "scout")
    return [
        (each.group, (each.before if each.group == "loss" else each.after).text) for each in found
    ]


def test_a_lost_rule_stays_until_it_is_put_back(keeper):
    keeper.run(WITHOUT_RULE)
    (first,) = outstanding(keeper.household, "scout")
    assert (first.before.text, first.round, first.age, first.new) == (RULE, "scout-1", 1, True)
    keeper.run(WITHOUT_RULE)
    (second,) = outstanding(keeper.household, "scout")
    assert (second.id, second.round, second.age, second.new) == (first.id, "scout-1", 2, False)
    keeper.consolidate(BEFORE)
    assert listed(keeper) == []


def test_putting_a_rule_back_is_no_accretion(keeper):
    keeper.run(WITHOUT_RULE)
    report = keeper.run(BEFORE)
    assert [each.group for each in report.findings] == ["accretion"]
    assert listed(keeper) == []


def test_an_accretion_leaves_when_it_has_gone_and_is_then_no_loss(keeper):
    keeper.run(f"{BEFORE}- {APPROVED}\n")
    keeper.run(f"{BEFORE}- {APPROVED}\n")
    assert listed(keeper) == [("accretion", APPROVED)]
    keeper.run(BEFORE)
    assert listed(keeper) == []
