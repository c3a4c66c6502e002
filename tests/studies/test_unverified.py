"""Unverified counts are marked in an export, and a comparison does not analyse them."""

import json

import pytest

from sieve.records.exports import ExportedJudge, ExportedRound, Report
from sieve.reports import compare as pages
from sieve.reports.study import what_leaves
from sieve.sealing.keys import Identity
from sieve.studies import files
from sieve.studies.compare import compare
from sieve.studies.evidence import gather
from sieve.studies.export import opened, signed, to_text
from tests.support.reports import open_round, printed, words_of
from tests.support.studies import study

KEY = Identity.generate()


def exported(*marks, links=1):
    """Export one round for each mark: half survives, or everything in an unverified one."""
    rounds = tuple(
        ExportedRound(
            being="being-0123abcd",
            prompt="prompt-1",
            replicate=number // links + 1,
            link=number % links + 1,
            status="scored",
            compromised=False,
            amended=False,
            unverified=unverified,
            protocol="study",
            judge=ExportedJudge(kind="lexical", version="1"),
            assurance=open_round().assurance,
            mesh={"rule": {"kept": 10} if unverified else {"kept": 5, "lost": 5}},
        )
        for number, unverified in enumerate(marks)
    )
    plan = files.outline(study(rounds=len(marks) // links, links=links))
    return signed(Report(study=plan, rounds=rounds), KEY)


def compared(*exports):
    return compare(gather(exports, [], None, pool=False))


def test_the_mark_is_written_only_where_it_is_true():
    export = exported(False, True)
    text = to_text(export)
    ordinary, marked = json.loads(text)["report"]["rounds"]
    assert "unverified" not in ordinary
    assert marked["unverified"] is True
    assert opened(text, "r.json") == export


def test_the_keeper_is_told_of_the_mark():
    assert "Marked as unverified: 1." in printed(what_leaves(exported(False, True), {}))
    assert "unverified" not in printed(what_leaves(exported(False), {}))


@pytest.mark.parametrize(
    ("marks", "links"),
    [((False, True), 1), ((False, False, False, True), 2)],
    ids=["round", "chain"],
)
def test_it_is_counted_but_not_analysed(marks, links):
    (cell,) = compared(exported(*marks, links=links)).cells
    assert (cell.rounds, cell.left_out, cell.level.value) == (1, {"unverified": 1}, 0.5)


def test_every_form_of_the_comparison_says_so():
    result = compared(exported(False, True))
    forms = printed(pages.terminal(result)), words_of(pages.html(result)), pages.markdown(result)
    for text in forms:
        assert "counted but not analysed: 1 unverified." in text
        assert "nobody countersigned its counts" in text
    assert len(pages.tidy(result).splitlines()) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_report_from_after_the_erasure_is_the_later_one(order):
    (cell,) = compared(*[exported(False, False), exported(False, True)][::order]).cells
    assert cell.left_out == {"unverified": 1}
