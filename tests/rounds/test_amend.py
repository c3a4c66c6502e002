import pytest

from sieve.judging.lexical import LexicalJudge
from sieve.records.controls import ControlSettings
from sieve.records.errors import InputError
from sieve.rounds.register import register
from sieve.rounds.report import report_of
from sieve.rounds.round import Round
from sieve.rounds.run import amend_round, close_rounds
from sieve.rounds.verify import verify_household


def test_an_amendment_after_the_results_says_so_and_scores_again(keeper):
    first = keeper.run()
    assert (first.exploratory, first.hypotheses[1].outcome) == (False, "inconclusive")
    lenient = keeper.protocol.hypotheses[1].replace(at_most=0.9)
    audited = Round(keeper.household, first.round)
    amend_round(
        audited,
        keeper.protocol.replace(hypotheses=(lenient,), analysis={"least_count": 1}),
        "The bound was too strict.",
    )
    report = report_of(audited.records)
    assert (report.exploratory, report.amendments[0].results_seen) == (True, True)
    assert [each.outcome for each in report.hypotheses] == ["confirmed"]
    assert verify_household(keeper.household).scored_again == 1


def test_an_amendment_is_the_open_way_to_another_judge(keeper, monkeypatch):
    standing = register(keeper.household, keeper.being, keeper.protocol)
    monkeypatch.setattr(LexicalJudge, "info", LexicalJudge().info.replace(version="next"))
    assert not amend_round(standing, keeper.protocol, "Sieve was upgraded.").results_seen
    keeper.consolidate()
    [report] = close_rounds(keeper.household, keeper.being)
    assert (report.judge.version, report.exploratory, report.compromised) == ("next", True, False)
    assert verify_household(keeper.household).ok


def test_what_is_committed_or_locked_cannot_be_amended(keeper):
    audited = Round(keeper.household, keeper.run().round)
    with pytest.raises(InputError, match="has committed to them"):
        amend_round(audited, keeper.protocol.replace(controls=ControlSettings(held=1)), "Fewer.")
    with pytest.raises(InputError, match="verdicts are locked"):
        amend_round(audited, keeper.protocol.judged_by("local"), "A second opinion.")
