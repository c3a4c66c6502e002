"""Check items are made of the text's own matter, and their answers are what they say."""

import pytest

from sieve.judging.checks import is_right, make_checks
from sieve.records.judging import Text
from sieve.records.memory import Passage
from sieve.text.sentences import wording

SEEDS = [f"{number:064x}" for number in range(12)]
TEXTS = {
    "English": [
        "The nightly backup keeps 30 copies on the archive disk.",
        "Invoices go to Priya on the last working day.",
        "If the build is red on Friday, do not deploy the storefront.",
        "The greenhouse sensor was replaced by Tomas in spring.",
        "We chose the smaller venue because parking there costs nothing.",
        "The mailing list moved because its old host closed down.",
    ],
    "German": [
        "Die Sicherung behält jede Nacht 30 Kopien.",
        "Rechnungen gehen am Monatsende an Priya.",
        "Der Sensor im Gewächshaus wurde von Tomas ersetzt.",
        "Wir haben den kleineren Saal gewählt.",
    ],
    "Chinese": [
        "夜间备份在归档磁盘上保留30份副本。",
        "发票每月最后一个工作日寄给财务。",
        "温室的传感器已于春天更换完毕。",
        "我们选了较小的会场因为停车免费。",
    ],
    "Hebrew": [
        "הגיבוי הלילי שומר 30 עותקים בדיסק הארכיון.",
        "החשבוניות נשלחות להנהלה ביום האחרון.",
        "החיישן בחממה הוחלף באביב שעבר.",
        "בחרנו באולם הקטן בגלל החניה החינמית.",
    ],
}


def text_of(sentences):
    return Text(passages=tuple(Passage(text=each, context="Notes") for each in sentences))


@pytest.mark.parametrize("language", TEXTS)
def test_checks_are_of_both_kinds_and_none_is_a_copy(language):
    sentences = TEXTS[language]
    for seed in SEEDS:
        checks = make_checks(text_of(sentences), 2, seed)
        assert sorted(check.carried for check in checks) == [False, True]
        for claim, _ in checks:
            assert claim.context == "Notes"
            assert wording(claim.text) not in map(wording, sentences)


@pytest.mark.parametrize("language", ["German", "Chinese", "Hebrew"])
def test_outside_english_a_carried_check_only_joins_sentences(language):
    said = {wording(each.rstrip("。")) for each in TEXTS[language]}
    for seed in SEEDS:
        for claim, carried in make_checks(text_of(TEXTS[language]), 3, seed):
            parts = claim.text.rstrip("。").replace("；", "; ").split("; ")
            assert ({wording(part) for part in parts} <= said) == carried


def test_the_seed_alone_decides_and_more_checks_extend_fewer():
    text = text_of(TEXTS["English"])
    assert make_checks(text, 4, SEEDS[0])[:2] == make_checks(text, 2, SEEDS[0])
    assert {make_checks(text, 1, seed)[0].carried for seed in SEEDS} == {True, False}


def test_a_bound_is_not_loosened_and_a_number_that_the_text_also_gives_is_not_used():
    bound = ["The queue usually holds more than 80 jobs."]
    also = [f"The queue usually holds {count} jobs." for count in (90, 45, 30)]
    for seed in SEEDS:
        assert all(carried for _, carried in make_checks(text_of(bound), 2, seed))
        for claim, carried in make_checks(text_of(also), 3, seed):
            assert any(f" {count} " in claim.text for count in (90, 45, 30)) == carried


@pytest.mark.parametrize(
    "sentences", [[], ["Notes"], ["Is the backup usually run at night?", "x = {1: 2}", "ok"]]
)
def test_a_text_without_statements_gives_no_checks(sentences):
    assert make_checks(text_of(sentences), 4, SEEDS[0]) == []


def test_a_changed_claim_may_fail_in_any_way_but_must_be_answered():
    supports = ("present", "partial", "contradicted", "absent", "unsure", "unscored")
    assert [each for each in supports if is_right(each, carried=True)] == ["present"]
    assert [each for each in supports if is_right(each, carried=False)] == list(supports[1:5])


def test_a_sentence_is_denied_only_if_the_text_does_not_also_deny_it():
    rule = "The side gate is usually locked at night."
    checks = [check for seed in SEEDS for check in make_checks(text_of([rule]), 1, seed)]
    denied = {claim.text for claim, carried in checks if not carried}
    assert denied == {"The side gate is not normally locked at night."}
    both = text_of([rule, "Ask first?", "The side gate is not locked at night."])
    for seed in SEEDS:
        assert all(carried for _, carried in make_checks(both, 2, seed))


def test_in_a_long_list_a_changed_line_is_not_another_of_its_lines():
    lines = [f"Bed {number} is planted with the blue kind of hyacinth." for number in range(60)]
    for seed in SEEDS:
        for claim, carried in make_checks(text_of(lines), 4, seed):
            parts = {wording(part) for part in claim.text.split("; ")}
            assert (parts <= set(map(wording, lines))) == carried
