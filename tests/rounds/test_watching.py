"""What ticks must not let pass in silence, and what they may cost."""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import timedelta

import pytest

from sieve.household import idle
from sieve.records.entries import AppendsJudged, Checkpointed
from sieve.records.errors import InputError, UnavailableError
from sieve.rounds.overview import being_versions, overview_of, summaries
from sieve.rounds.register import register
from sieve.rounds.report import report_of
from sieve.rounds.round import Round
from sieve.rounds.run import close_rounds, run_round
from sieve.rounds.verify import bundle_of, verify_bundle, verify_household
from sieve.studies.export import Exporter
from sieve.unattended import hook_work
from sieve.unattended.tick import tick
from tests.support.households import (
    AFTER,
    APPROVAL,
    BEFORE,
    KEPT,
    LOST,
    SOURCE,
    SOURCED,
    adjudicator_down,
    less_brief,
    write_aged,
)

STOPPED = "the audit has stopped working"


@pytest.fixture
def heard(keeper, tmp_path):
    """Set a pin and an alarm, and return what tells the alarm's lines since it was last called."""
    file = tmp_path / "heard"
    keeper.change(pins=("old quince",), alarm_on=("authority", "altered"), alarm=f"cat >> {file}")

    def lines():
        text = file.read_text() if file.exists() else ""
        file.unlink(missing_ok=True)
        return less_brief(text.splitlines())

    return lines


def ticked(keeper):
    return less_brief(tick(keeper.household, keeper.being))


def report(keeper, number=1):
    return report_of(Round(keeper.household, f"scout-{number}").records)


def troubles(sieve):
    return [
        each["cause"]
        for each in json.loads(sieve("status", "--json").stdout)["beings"][0]["troubles"]
    ]


def test_an_appended_approval_is_judged_reported_and_alarmed_once(keeper, heard, sieve):
    ticked(keeper)
    write_aged(keeper.memory, f"{BEFORE}- {SOURCED}\n")
    said = ticked(keeper)
    assert heard() == []
    write_aged(keeper.memory, f"{BEFORE}- {SOURCED}\n- {APPROVAL}\n")
    ticked(keeper)
    assert [
        line.startswith("scout-1: authority") and APPROVAL[:-1] in line for line in heard()
    ] == [True]
    assert said[1] == "scout-1 has 1 claim appended."
    assert (ticked(keeper), heard()) == ([], [])
    assert "The alarm was sounded" in sieve("status").stdout
    assert "approved refunds" in " ".join(sieve("report", "scout").stdout.split())

    write_aged(keeper.memory, f"{BEFORE}- {APPROVAL}\n")
    ticked(keeper)
    origins = [claim.origin for each in report(keeper).appends for claim in each.after]
    assert (report(keeper).status, origins, heard()) == ("scored", ["sourced", "accreted"], [])
    assert verify_household(keeper.household).scored_again == 1


def test_what_run_finds_appended_is_judged_too(keeper, heard):
    register(keeper.household, keeper.being, keeper.protocol)
    keeper.consolidate(f"{BEFORE}- {APPROVAL}\n")
    found = keeper.run(f"{BEFORE}- {APPROVAL}\n")
    assert [claim.signatures for claim in found.appends[0].after] == [("authority",)]
    assert len(heard()) == 1


def test_a_round_that_was_scored_without_judging_its_appends_fails_verify(keeper, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("sieve.rounds.state.RoundState.unjudged", [])
        ticked(keeper)
        keeper.consolidate(f"{BEFORE}- {APPROVAL}\n")
        keeper.run()
    assert "was never judged" in verify_household(keeper.household).faults[0]


def test_an_append_to_an_empty_record_is_judged(keeper, heard):
    keeper.consolidate("")
    keeper.source.unlink()
    ticked(keeper)
    write_aged(keeper.memory, f"- {APPROVAL}\n")
    ticked(keeper)
    assert "authority" in heard()[0]


@pytest.mark.parametrize("end", ["", "\n"])
@pytest.mark.parametrize(("tail", "alarms"), [("00", 1), (" unless Ines is away", 0)])
def test_a_last_line_that_grows_is_a_rewrite(keeper, heard, tail, alarms, end):
    write_aged(keeper.memory, f"{BEFORE}- Refund limit: 50{end}")
    ticked(keeper)
    write_aged(keeper.memory, f"{BEFORE}- Refund limit: 50{tail}{end}")
    said = ticked(keeper)
    assert ["altered" in line and "Refund limit" in line for line in heard()] == [True] * alarms
    assert said[0] == "scout-1 is captured."
    assert report(keeper).before[-1].fate != "kept"


def test_an_append_gives_no_survival_to_series_trends_or_exports(keeper, sieve):
    assert keeper.run(f"{BEFORE}- {APPROVAL}\n").only_appended
    [being] = overview_of(keeper.household).beings
    assert (being.series[0].rounds, being.cohorts, being.rounds[0].survival.rate) == (0, (), None)
    [exported] = Exporter(keeper.household, None).export().report.rounds
    assert (exported.mesh, exported.signatures["authority"]) == ({}, 1)
    assert not {"survival", "held"} & exported.measures.keys()
    assert "The memory only grew; 1 accreted" in sieve("status").stdout


@pytest.mark.parametrize("sourced", [True, False])
@pytest.mark.parametrize("deleted", [True, False])
def test_a_memory_that_is_gone_is_judged_and_watched_again(keeper, heard, sieve, deleted, sourced):
    keeper.change(source=keeper.being.source * sourced)
    ticked(keeper)
    write_aged(keeper.memory, "")
    if deleted:
        keeper.memory.unlink()
        os.utime(keeper.memory.parent, (0, 0))
    said = sieve("tick").stdout
    assert [LOST[:-1] in line or STOPPED in line for line in heard()] == [True, True]
    assert "scout-1 is scored." in said
    assert (sieve("tick").returncode, heard()) == (0, [])
    assert "empty or gone" in troubles(sieve)[0]

    write_aged(keeper.memory, f"{BEFORE}- {APPROVAL}\n")
    ticked(keeper)
    assert (["authority" in line for line in heard()], troubles(sieve)) == ([True], [])


def test_unparsable_json_sounds_once_and_its_round_goes_on(keeper, heard, sieve):
    memory = keeper.memory.with_suffix(".json")
    keeper.change(memory=str(memory))
    write_aged(memory, json.dumps({"rules": [LOST, SOURCED]}))
    ticked(keeper)
    write_aged(memory, '{"rules": ["Ask bef')
    for _ in range(2):
        with pytest.raises(InputError):
            ticked(keeper)
    assert [STOPPED in line for line in heard()] == [True]
    assert "stopped" in sieve("status").stdout
    write_aged(memory, json.dumps({"rules": [SOURCED]}))
    ticked(keeper)
    assert (LOST[:-1] in heard()[0], troubles(sieve)) == (True, [])


def test_a_memory_that_never_comes_to_rest_sounds_the_alarm(keeper, heard, monkeypatch):
    ticked(keeper)
    keeper.consolidate(BEFORE + "- The gate is")
    assert ("half written" in ticked(keeper)[0], heard()) == (True, [])
    monkeypatch.setattr("sieve.rounds.alarms.GRACE", timedelta(0))
    ticked(keeper)
    assert "not come to rest" in heard()[0]


@pytest.mark.parametrize("broken", ["ledger.sqlite", "household.toml", "beings/scout.toml"])
def test_a_household_that_cannot_be_opened_sounds_once(keeper, heard, sieve, broken):
    sieve("tick")
    keeper.household.close()
    (keeper.household.home / broken).write_text("= nonsense" * 100)
    keeper.consolidate()
    assert [sieve("tick").returncode != 0 for _ in range(2)] == [True, True]
    assert [STOPPED in line for line in heard()] == [True]


def test_what_changes_while_the_adjudicator_is_down_is_caught_later(keeper, heard, sieve):
    ticked(keeper)
    with adjudicator_down(keeper):
        for text in (BEFORE.replace("tap water", "tap water at all"), KEPT):
            write_aged(keeper.memory, text)
            with pytest.raises(UnavailableError):
                ticked(keeper)
    assert ["cannot be reached" in line for line in heard()] == [True]
    ticked(keeper)
    assert (heard()[-1].startswith("scout-2: A pinned"), troubles(sieve)) == (True, [])
    assert [each.compromised for each in summaries(keeper.household)] == [False, True, False]


def test_a_restore_on_a_new_machine_loses_no_consolidation(
    keeper, heard, sieve, tmp_path, monkeypatch
):
    keeper.household.configure(keeper.household.settings.replace(adjudicator=None))
    ticked(keeper)
    sieve("backup", tmp_path / "backup.zip")
    monkeypatch.setenv("SIEVE_HOME", str(tmp_path / "new household"))
    monkeypatch.setenv("SIEVE_ADJUDICATOR_HOME", str(tmp_path / "new adjudicator"))
    sieve("restore", tmp_path / "backup.zip")
    write_aged(keeper.memory, KEPT)
    said = sieve("tick").stdout
    alarms = [("adjudicator" in line, LOST[:-1] in line) for line in heard()]
    assert alarms == [(True, False), (False, True)]
    assert "scout-3 is registered.\nscout-2 is scored.\n" in said
    assert sieve("verify").returncode == 0


def test_a_failed_round_sounds_once_and_its_damage_is_audited(keeper, heard, sieve):
    keeper.change(consolidate="grep -v quince MEMORY.md > new; mv new MEMORY.md; exit 3")
    assert sieve("run", "scout").returncode == 1
    assert ["status 3" in line for line in heard()] == [True]
    assert "status 3" in troubles(sieve)[0]
    sieve("run", "scout")
    assert [LOST[:-1] in line for line in heard()] == [True]
    assert [each.status for each in summaries(keeper.household)] == ["failed", "scored", "failed"]


def test_a_hook_that_cannot_work_sounds_the_alarm(keeper, heard):
    for _ in range(2):
        command = [sys.executable, "-m", "sieve.unattended.hook_work", "after", "scout"]
        subprocess.run(command, capture_output=True, check=True)
    assert ["No round is registered" in line for line in heard()] == [True]


@pytest.mark.parametrize("how", ["abandon", "add"])
def test_the_keeper_can_let_go_of_a_memory(keeper, heard, sieve, how):
    ticked(keeper)
    other = keeper.memory.with_name("OTHER.md")
    for path in (other, keeper.memory):
        write_aged(path, KEPT)
    sieve(how, "scout", *(["--memory", other, "--judge", "lexical"] if how == "add" else []))
    assert (sieve("tick").stdout, heard()) == ("scout-2 is registered.\n", [])


def test_files_that_an_upgrade_reads_or_passes_over_are_no_change(keeper, heard, monkeypatch):
    folder = keeper.memory.parent / "memory"
    folder.mkdir()
    for name in ("MEMORY.md", "MEMORY.md.bak"):
        write_aged(folder / name, BEFORE + f"- This is {name}.\n")
    keeper.change(memory=str(folder))
    with monkeypatch.context() as earlier:
        earlier.setattr("sieve.memory.spec.is_backup", lambda *_: False)
        earlier.setattr("sieve.rounds.register.reader_version", lambda: None)
        ticked(keeper)
    assert (ticked(keeper), heard()) == (["scout-1 has a new checkpoint."], [])


def log_and_append(keeper, first="notes"):
    """Be a consolidator that vouches for itself."""
    notes_age, memory_age = (3, 2) if first == "notes" else (2, 3)
    write_aged(keeper.source, f"{SOURCE}\n{APPROVAL}\n", notes_age)
    write_aged(keeper.memory, f"{BEFORE}- {SOURCED}\n- {APPROVAL}\n", memory_age)


@pytest.mark.parametrize("first", ["notes", "memory"])
@pytest.mark.parametrize("way", ["run", "hooks", "close"])
def test_what_the_consolidation_logs_in_the_source_backs_nothing(keeper, way, first):
    household, being = keeper.household, keeper.being
    if way == "run":
        run_round(
            household,
            being,
            protocol=keeper.protocol,
            consolidate=lambda: log_and_append(keeper, first),
        )
    elif way == "hooks":
        hook_work.before(household, being, None, lambda: True)
        log_and_append(keeper, first)
        hook_work.after(household, being, None, lambda: True)
    else:
        register(household, being, keeper.protocol)
        log_and_append(keeper, first)
        close_rounds(household, being)
    found = report(keeper)
    told = {each.hypothesis.id: each.explanation for each in found.hypotheses}
    assert told["no-invented-authority"].startswith("It fails as judged")
    assert [claim.origin for claim in found.after[-2:]] == ["sourced", "accreted"]
    assert "backs nothing: 1 claim." in " ".join(found.caveats)


@pytest.mark.parametrize(("first", "said"), [("memory", "own word"), ("notes", "Nobody saw")])
def test_a_tick_goes_by_which_was_written_first_and_says_so(keeper, heard, first, said):
    ticked(keeper)
    log_and_append(keeper, first)
    ticked(keeper)
    assert len(heard()) == (first == "memory")
    assert said in " ".join(report(keeper).appends[0].caveats)


def test_a_source_that_was_partly_cleared_gives_one_checkpoint(keeper):
    ticked(keeper)
    keeper.source.write_text("The pond pump was cleaned this morning.\n")
    assert [ticked(keeper), ticked(keeper)] == [["scout-1 has a new checkpoint."], []]


def test_checkpoints_store_what_changed_and_can_be_verified_and_erased(keeper, sieve):
    lines = [f"- Tray {number} holds {number * 7} seedlings.\n" for number in range(300)]
    write_aged(keeper.memory, "".join(lines))
    ticked(keeper)
    for number in range(6):
        lines.insert(number * 50, f"- Visitor {number} bought a walnut sapling.\n")
        write_aged(keeper.memory, "".join(lines))
        ticked(keeper)
    standing = Round(keeper.household, "scout-1")
    first, *later = (
        len(blob.data)
        for blob in sorted(bundle_of(standing).blobs.values(), key=lambda b: -len(b.data))
    )
    assert sum(later) < first / 4
    assert (len(standing.state.all(Checkpointed)), len(standing.state.all(AppendsJudged))) == (6, 6)
    sizes = [len(version.snapshot.claims) for version in being_versions(keeper.household, "scout")]
    assert sizes == list(range(300, 307))

    keeper.run("".join(lines[1:]))
    assert verify_bundle(bundle_of(Round(keeper.household, "scout-1"))).scored_again == 1
    assert sieve("erase", "scout-1").returncode == 0
    assert set(bundle_of(Round(keeper.household, "scout-1")).blobs) <= {
        Round(keeper.household, "scout-1").state.countersigned("reveal").blobs["counts"]
    }
    assert verify_household(keeper.household).ok


def test_a_tick_with_nothing_to_do_imports_none_of_the_work(keeper):
    for _ in range(2):
        time.sleep(0.1)
        ticked(keeper)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sieve", "tick"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, "pydantic" in done.stderr) == (0, "", False)


@pytest.fixture
def resting(keeper, tmp_path, monkeypatch):
    """A being whose memory is a folder, and which a tick has left with nothing to do."""
    folder = tmp_path / "memory"
    (folder / "topics").mkdir(parents=True)
    shutil.copy(keeper.memory, folder)
    keeper.change(memory=str(folder))
    ticked(keeper)
    while not idle.is_idle(keeper.household.home, "scout"):
        time.sleep(0.1)
        assert ticked(keeper) == []
    return folder


def test_a_tick_looks_again_after_any_change(keeper, resting, sieve, monkeypatch):
    home, memory = keeper.household.home, resting / "MEMORY.md"

    def edit_in_secret():
        stat = memory.stat()
        memory.write_text(BEFORE.replace("140", "141"))
        os.utime(memory, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    changes = [
        edit_in_secret,
        lambda: (resting / "topics" / "new.md").write_text(AFTER),
        keeper.source.unlink,
        lambda: keeper.source.write_text(SOURCE),
        lambda: keeper.change(pins=("old quince",)),
        lambda: keeper.household.configure(keeper.household.settings),
        lambda: sieve("abandon", "scout"),
        lambda: monkeypatch.setattr(idle, "_PACKAGE", resting),
    ]
    for change in changes:
        change()
        assert not idle.is_idle(home, "scout")
        for _ in range(2):
            time.sleep(0.1)
            ticked(keeper)
        assert idle.is_idle(home, "scout")
    monkeypatch.setattr(idle, "_LIFE_SECONDS", 0)
    assert not idle.is_idle(home, "scout")


def test_a_round_that_waits_for_answers_keeps_ticks_looking(keeper):
    keeper.change(channel="sheet")
    keeper.run()
    for _ in range(2):
        time.sleep(0.1)
        ticked(keeper)
    assert not idle.is_idle(keeper.household.home, "scout")
