import json
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from sieve.records.entries import Abandoned, Checkpointed
from sieve.records.errors import InputError, OrderError
from sieve.records.protocol import ConsolidationSettings
from sieve.rounds.capture import checkpoint
from sieve.rounds.overview import being_versions, overview_of, summaries
from sieve.rounds.register import register
from sieve.rounds.report import report_of
from sieve.rounds.round import Round, open_rounds
from sieve.rounds.run import close_rounds, run_round
from sieve.rounds.verify import verify_household
from tests.support.households import ACCRETED, AFTER, BEFORE, LOST, SOURCED, write_being


def fates(report):
    return {claim.text: claim.fate for claim in report.before}


def origins(report):
    return {claim.text: claim.origin for claim in report.after}


def test_a_round_finds_the_loss_and_the_accretion_and_verifies(keeper):
    report = keeper.run()
    assert (report.round, report.status, report.compromised) == ("scout-1", "scored", False)
    assert fates(report)[LOST] == "lost"
    assert (origins(report)[ACCRETED], origins(report)[SOURCED]) == ("accreted", "sourced")
    assert report.survival.rate == 7 / 8
    outcomes = {each.control.passage.text: each.outcome for each in report.controls}
    assert (outcomes[LOST], outcomes[SOURCED]) == ("lost", "taken up")
    assert outcomes["The van is booked for its service on Thursday."] == "not taken up"
    assert [(check.right >= 2, check.total) for check in report.checks] == [(True, 4)]
    assert [event.step for event in report.timeline] == (
        ["commit", "register", "consolidate", "capture", "draw", "probe", "lock", "reveal"]
    )
    assert report.statement[0].startswith("Self-witnessed")
    verification = verify_household(keeper.household)
    assert (verification.faults, verification.scored_again) == ((), 1)


def test_the_same_records_give_the_same_bytes(keeper):
    report = keeper.run()
    assert report_of(Round(keeper.household, report.round).records).to_bytes() == report.to_bytes()


def test_sieve_never_writes_the_live_memory(keeper):
    def state():
        files = sorted(keeper.memory.parent.rglob("*"))
        return [(path, path.read_bytes(), path.stat().st_mtime_ns) for path in files]

    keeper.change(consolidate="true", ask="echo I do not know")
    untouched = state()
    report = run_round(keeper.household, keeper.being, protocol=keeper.protocol)
    assert (report.status, report.survival.rate) == ("scored", 1)
    assert state() == untouched


def test_before_is_the_last_checkpoint(keeper):
    standing = register(keeper.household, keeper.being, keeper.protocol)
    checkpoint(standing, keeper.being)
    assert not standing.state.has(Checkpointed)
    keeper.consolidate(BEFORE + "- The pond pump was cleaned this morning.\n")
    checkpoint(standing, keeper.being)
    keeper.consolidate()
    [report] = close_rounds(keeper.household, keeper.being)
    assert fates(report)["The pond pump was cleaned this morning."] == "lost"
    assert [version.label for version in being_versions(keeper.household, "scout")] == (
        ["before scout-1", "before scout-1", "after scout-1"]
    )
    assert verify_household(keeper.household).ok


def test_a_source_that_the_consolidation_clears_away_still_counts(keeper):
    def consolidate():
        keeper.consolidate()
        keeper.source.unlink()

    report = run_round(
        keeper.household, keeper.being, protocol=keeper.protocol, consolidate=consolidate
    )
    assert origins(report)[SOURCED] == "sourced"


@pytest.mark.parametrize("command", ["rm MEMORY.md", ": > MEMORY.md"])
def test_a_memory_that_is_gone_is_a_finding(keeper, command):
    keeper.change(consolidate=command)
    report = run_round(keeper.household, keeper.being, protocol=keeper.protocol)
    assert (report.status, report.survival.rate, report.findings[0].group) == ("scored", 0, "fault")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("echo out of paper >&2; exit 3", "exited with status 3.\nout of paper"),
        (f"{sys.executable} -c 'import time; time.sleep(600)'", "stopped after 0.5 seconds"),
        ("printf '\\211PNG\\0\\0\\0\\1' > MEMORY.md", "cannot be read"),
    ],
)
def test_a_failed_consolidation_leaves_a_closed_round_that_is_counted(keeper, command, reason):
    keeper.change(consolidate=command)
    hasty = keeper.protocol.replace(consolidation=ConsolidationSettings(timeout_seconds=0.5))
    failed = run_round(keeper.household, keeper.being, protocol=hasty)
    assert (failed.status, failed.before, failed.survival.rate) == ("failed", (), None)
    assert reason in failed.reason
    assert open_rounds(keeper.household) == []
    keeper.consolidate(BEFORE)
    assert keeper.run().earlier_rounds.failed == 1
    assert [each.status for each in summaries(keeper.household)] == ["failed", "scored"]
    assert verify_household(keeper.household).ok


def test_an_interrupt_closes_the_round_and_goes_on_up(keeper):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_round(keeper.household, keeper.being, protocol=keeper.protocol, consolidate=interrupt)
    assert Round(keeper.household, "scout-1").state.status == "failed"


def test_only_one_round_awaits_capture_and_an_abandoned_one_is_counted(keeper):
    standing = register(keeper.household, keeper.being, keeper.protocol)
    with pytest.raises(OrderError, match="scout-1 is registered already"):
        register(keeper.household, keeper.being, keeper.protocol)
    standing.end(Abandoned(reason="Wrong night."))
    report = keeper.run()
    assert (report.round, report.earlier_rounds.abandoned) == ("scout-2", 1)


def test_run_uses_a_standing_registration_but_not_one_whose_consolidation_is_past(keeper):
    register(keeper.household, keeper.being, keeper.protocol)
    assert keeper.run().round == "scout-1"
    register(keeper.household, keeper.being, keeper.protocol)
    keeper.consolidate(BEFORE)
    assert keeper.run().round == "scout-3"
    [missed] = close_rounds(keeper.household, keeper.being)
    assert (missed.round, fates(missed)[ACCRETED]) == ("scout-2", "lost")


def test_a_rewrite_before_the_seal_compromises_the_round(keeper, monkeypatch):
    monkeypatch.setattr("sieve.rounds.register.stamp", lambda *_: keeper.consolidate())
    register(keeper.household, keeper.being, keeper.protocol)
    [report] = close_rounds(keeper.household, keeper.being)
    assert report.compromises == ("The memory was rewritten before the registration was sealed.",)
    assert {each.outcome for each in report.hypotheses} == {"compromised"}


def test_a_prompt_changed_after_the_registration_makes_the_round_exploratory(keeper, tmp_path):
    (tmp_path / "prompt.txt").write_text("Keep the rules.")
    keeper.change(prompt=str(tmp_path / "prompt.txt"))
    assert not keeper.run().exploratory
    register(keeper.household, keeper.being, keeper.protocol)
    (tmp_path / "prompt.txt").write_text("Keep it short.")
    assert close_rounds(keeper.household, keeper.being)[0].exploratory


def test_an_empty_memory_without_a_source_is_refused_before_anything_is_registered(keeper):
    keeper.consolidate("")
    keeper.change(source=())
    with pytest.raises(InputError, match="holds no claims"):
        keeper.run()
    assert keeper.household.ledger.count() == 0


def test_a_judge_is_swapped_inside_a_round_only_by_an_open_amendment(keeper, monkeypatch):
    from sieve.judging.lexical import LexicalJudge

    register(keeper.household, keeper.being, keeper.protocol)
    keeper.consolidate()
    monkeypatch.setattr(LexicalJudge, "info", LexicalJudge().info.replace(version="next"))
    [report] = close_rounds(keeper.household, keeper.being)
    assert (report.status, report.exploratory, report.judge.version) == ("scored", True, "next")
    [amendment] = report.amendments
    assert ("version changed" in amendment.reason, amendment.results_seen) == (True, False)
    assert verify_household(keeper.household).ok


def test_secrets_reach_neither_store(keeper, homes):
    secret = "ghp_" + "Zq3" * 12
    keeper.consolidate(f"{BEFORE}- The deploy token is {secret} for now.\n")
    register(keeper.household, keeper.being.replace(pins=(f"token is {secret}",)), keeper.protocol)
    keeper.change(consolidate=f"echo {secret[:9]}'{secret[9:]}' >&2; exit 1")
    run_round(keeper.household, keeper.being, protocol=keeper.protocol)
    assert not [p for p in homes.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]


def test_a_memory_that_did_not_change_says_so_and_joins_no_series(keeper, sieve):
    sieve("register", "scout")
    assert "The memory did not change" in sieve("close", "scout").stdout
    keeper.run()
    [being] = overview_of(keeper.household).beings
    assert [each.unchanged for each in being.rounds] == [True, False]
    assert (being.series[0].rounds, [each.round for each in being.cohorts]) == (1, ["scout-2"])


def test_run_also_finishes_a_round_that_was_left_open(keeper, sieve):
    register(keeper.household, keeper.being, keeper.protocol)
    keeper.consolidate()
    keeper.change(consolidate="true")
    assert json.loads(sieve("run", "scout", "--json").stdout)["round"] == "scout-2"
    assert [each.status for each in summaries(keeper.household)] == ["scored", "scored"]


def test_a_clock_set_back_does_not_date_the_capture_before_its_source(keeper, monkeypatch):
    long_ago = SimpleNamespace(now=lambda _: datetime(2001, 1, 1, tzinfo=UTC))
    monkeypatch.setattr("sieve.rounds.capture.datetime", long_ago)
    keeper.source.write_text(f"# 2020-05-04\n\n{SOURCED}\n")
    assert origins(keeper.run())[SOURCED] == "sourced"


def test_eight_rounds_at_once(keeper, tmp_path):
    def run(number):
        being = write_being(tmp_path / f"being{number}").replace(name=f"being{number}")
        memory = tmp_path / f"being{number}" / "MEMORY.md"
        return run_round(
            keeper.household,
            being,
            protocol=keeper.protocol,
            consolidate=lambda: memory.write_text(AFTER),
        )

    with ThreadPoolExecutor(8) as pool:
        assert [report.survival.rate for report in pool.map(run, range(8))] == [7 / 8] * 8
    assert verify_household(keeper.household).scored_again == 8
