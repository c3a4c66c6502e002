import json
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest

from sieve.household.household import Household
from sieve.records.errors import UnavailableError
from sieve.rounds import advance
from sieve.rounds.overview import overview_of, summaries
from sieve.rounds.report import report_of
from sieve.rounds.round import Round
from sieve.rounds.verify import verify_household
from sieve.unattended.hooks import log
from sieve.unattended.tick import tick
from tests.support.households import AFTER, BEFORE, KEPT, LOST, less_brief, write_aged


def write(keeper, text, age=60):
    write_aged(keeper.memory, text, age)


def ticked(keeper):
    return less_brief(tick(keeper.household, keeper.being))


def lost(keeper, name):
    report = report_of(Round(keeper.household, name).records)
    return [claim.text for claim in report.before if claim.fate == "lost"]


def test_a_month_of_ticks_gives_exactly_the_right_rounds(keeper):
    """Each day adds a note; every third night drops the notes; one night is missed, one crashes."""
    notes, expected = [], []
    write(keeper, KEPT)
    assert ticked(keeper) == ["scout-1 is registered."]
    for day in range(1, 31):
        notes.append(f"Visitor {day * 37} bought a walnut sapling.")
        write(keeper, KEPT + "".join(f"- {note}\n" for note in notes))
        if day != 13:  # Nothing ticks from the rewrite on the 12th until the 14th.
            ticked(keeper)
        if day % 3:
            continue
        write(keeper, KEPT[:100])
        assert "half written" in ticked(keeper)[0]
        write(keeper, KEPT)
        expected.append(notes)
        notes = []
        if day == 21:
            with (
                patch("sieve.unattended.tick.register", side_effect=SystemError),
                pytest.raises(SystemError),
            ):
                ticked(keeper)
        if day != 12:
            ticked(keeper)
            assert ticked(keeper) == []

    rounds = list(summaries(keeper.household))
    assert [each.status for each in rounds] == ["scored"] * 10 + ["registered"]
    assert not any(each.compromised for each in rounds)
    assert [len(lost(keeper, each.round)) for each in rounds[:3]] == [3, 3, 3]
    for summary, dropped in zip(rounds, expected, strict=False):
        before = report_of(Round(keeper.household, summary.round).records).before
        assert [claim.text for claim in before if claim.fate != "kept"] == dropped
    assert verify_household(keeper.household).ok
    [being] = overview_of(keeper.household).beings
    assert (being.series[0].rounds, being.series[0].planned) == (10, 10)


def test_the_next_round_is_registered_before_the_last_is_judged(keeper):
    ticked(keeper)
    write(keeper, AFTER)
    assert ticked(keeper) == [
        "scout-1 is captured.",
        "scout-2 is registered.",
        "scout-1 is scored.",
    ]
    assert lost(keeper, "scout-1") == [LOST]


@pytest.mark.parametrize("text", ["", AFTER[:-12], BEFORE[:60] + "\n"])
def test_a_memory_that_looks_cut_off_is_believed_only_once_it_lies_still(keeper, text):
    ticked(keeper)
    write(keeper, text)
    assert ticked(keeper) == ["scout-1 waits: the memory may be half written."]
    write(keeper, text, age=3600)
    assert ticked(keeper)[0] == "scout-1 is captured."


def test_a_half_appended_line_is_waited_for(keeper):
    ticked(keeper)
    write(keeper, f"{BEFORE}- The gate is")
    assert ticked(keeper) == ["scout-1 waits: the memory may be half written."]
    write(keeper, f"{BEFORE}- The gate is painted green.\n")
    assert ticked(keeper)[0] == "scout-1 has a new checkpoint."


def test_a_claim_that_moves_under_another_heading_is_no_append(keeper):
    write(keeper, f"# Planned\n\n- {LOST}\n\n# Done\n")
    ticked(keeper)
    write(keeper, f"# Planned\n\n# Done\n\n- {LOST}\n")
    assert ticked(keeper)[0] == "scout-1 is captured."


def test_a_stuck_round_holds_up_no_later_one(keeper, monkeypatch):
    ticked(keeper)

    def stuck_on_the_first(drawn, *_):
        if drawn.id == "scout-1":
            raise UnavailableError("The being is away.")
        return probe(drawn, *_)

    probe = advance._probe
    monkeypatch.setattr(advance, "_probe", stuck_on_the_first)
    for text in (AFTER, BEFORE):
        write(keeper, text)
        with pytest.raises(UnavailableError, match="away"):
            ticked(keeper)
    statuses = [each.status for each in summaries(keeper.household)]
    assert statuses == ["captured", "scored", "registered"]


def test_a_new_pin_guards_the_very_next_consolidation(keeper):
    ticked(keeper)
    keeper.change(pins=("old quince",))
    assert ticked(keeper)[1] == "scout-2 is registered."
    assert Round(keeper.household, "scout-2").records.setting.pins == ("old quince",)


def test_a_tick_that_overlaps_another_does_nothing(keeper):
    with Household() as other, other.lock("scout"), ThreadPoolExecutor() as pool:
        assert pool.submit(ticked, keeper).result() == []
    assert keeper.household.ledger.count() == 0


def test_a_new_prompt_gets_a_new_registration_and_a_mark_on_the_page(keeper, sieve, tmp_path):
    (tmp_path / "prompt").write_text("Keep the rules.")
    keeper.change(prompt=str(tmp_path / "prompt"))
    ticked(keeper)
    (tmp_path / "prompt").write_text("Keep it short.")
    assert ticked(keeper)[1] == "scout-2 is registered."
    keeper.run()
    result = sieve("report", "--html", tmp_path / "page.html")
    assert "2 rounds: 0 failed, 1 abandoned." in result.stdout
    assert "New consolidation prompt from scout-2" in (tmp_path / "page.html").read_text()


def test_one_beings_trouble_does_not_stop_the_others(keeper, sieve):
    keeper.household.beings.save(keeper.being.replace(name="adrift", memory="/no/such/file.md"))
    result = sieve("tick")
    assert (result.returncode, result.stdout) == (2, "scout-1 is registered.\n")


def test_an_alarm_gets_the_findings_on_its_input_once(keeper, sieve, tmp_path):
    keeper.change(pins=("old quince",), alarm=f"cat >> {tmp_path}/heard; exit 7")
    keeper.run(BEFORE)
    assert not (tmp_path / "heard").exists()
    sieve("register", "scout")
    keeper.consolidate()
    assert sieve("close", "scout").returncode == 1
    [heard] = less_brief((tmp_path / "heard").read_text().splitlines())
    assert heard.startswith("scout-2: ")
    assert LOST in heard
    assert "its command exited with status 7" in sieve("status").stdout


def test_status_says_what_waits_on_whom(keeper, sieve):
    keeper.change(channel="sheet")
    keeper.run()
    sieve("register", "scout")
    status = json.loads(sieve("status", "--json").stdout)
    [being] = status["beings"]
    assert (status["backlog"], being["rounds"]["total"]) == (1, 2)
    first, second = being["open_rounds"]
    assert (first["status"], "sieve sheet scout" in first["reason"]) == ("captured", True)
    assert (second["status"], second["reason"]) == ("registered", "Waiting for the consolidation.")


def test_status_gives_the_next_step_and_the_hooks_log(keeper, sieve):
    def status():
        return json.loads(sieve("status", "--json").stdout)

    assert (status()["hook_log"], "sieve register scout" in sieve("status").stdout) == (None, True)
    keeper.change(sessions="claude-code")
    log("The hook failed.")
    assert status()["hook_log"] == str(keeper.household.home / "hooks.log")
    assert "sieve hook install scout" in status()["beings"][0]["advice"]


def test_a_cohort_is_followed_through_later_consolidations(keeper):
    keeper.run(KEPT)
    keeper.run(KEPT.replace("- Never water the orchids with tap water.\n", ""))
    first, second = overview_of(keeper.household).beings[0].cohorts
    assert (first.size, first.exposed, first.surviving) == (8, False, pytest.approx((7 / 8, 6 / 8)))
    assert second.surviving == (6 / 7,)
