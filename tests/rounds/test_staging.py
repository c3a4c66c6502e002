import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest

import sieve as api
from sieve.memory.read import read_memory
from sieve.records.entries import Applied, Dismissed
from sieve.records.errors import OrderError
from sieve.rounds.outstanding import outstanding
from sieve.rounds.overview import being_versions
from sieve.rounds.round import Round
from sieve.system import swap
from sieve.unattended.tick import tick
from tests.support.households import AFTER, BEFORE, KEPT, LOST, SOURCE, SOURCED
from tests.support.staging import NEW, OLD, shaped, tree, write_tree

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the commands are for a POSIX shell")
PIN = "quince tree"
FAITHFUL = f"{BEFORE}- {SOURCED}\n"


@pytest.fixture
def stage(keeper, sieve, tmp_path):
    """Run a staged round whose command writes a text; return the exit status and the report."""

    def run(text, *options, then="true", **changes):
        command = then
        if text is not None:
            (tmp_path / "next.md").write_bytes(text if isinstance(text, bytes) else text.encode())
            command = f'cp {tmp_path}/next.md "$SIEVE_MEMORY"; {then}'
        keeper.change(consolidate=command, honours_paths=True, **changes)
        result = sieve("run", "scout", "--staged", "--json", *options)
        assert result.stdout, result.stderr
        return result.returncode, json.loads(result.stdout)

    return run


def kept(keeper, number, side):
    return keeper.household.home / "staged" / "scout" / str(number) / side


def test_what_passes_goes_live_and_the_old_memory_is_kept(keeper, stage):
    status, report = stage(FAITHFUL, pins=(PIN,))
    assert (status, report["staging"]["outcome"]) == (0, "applied")
    assert keeper.memory.read_text() == FAITHFUL
    assert tree(kept(keeper, 1, "")) == {"old/MEMORY.md": BEFORE}
    assert sorted(tree(keeper.memory.parent)) == ["MEMORY.md", "day.md"]
    assert api.verify().faults == ()


@pytest.mark.parametrize(
    ("text", "options", "changes"),
    [
        (AFTER, (), {"pins": (PIN,)}),
        (AFTER, ("--fail-on", "lost"), {}),
        (AFTER, (), {"alarm": "true", "alarm_on": ("lost",)}),
        ("", (), {}),
    ],
    ids=["pin", "gate", "alarm", "emptied"],
)
def test_what_fails_is_held_back_until_the_keeper_applies_it(
    keeper, stage, sieve, text, options, changes
):
    status, report = stage(text, *options, **changes)
    assert (status, report["status"], report["staging"]["hold"]) == (1, "scored", "gate")
    assert keeper.memory.read_text() == BEFORE
    assert "sieve apply scout-1" in sieve("report", "scout").stdout
    assert "scout-1 was not applied" in sieve("status").stdout
    assert len(list(being_versions(keeper.household, "scout"))) == 1

    assert "in spite of" in sieve("apply", "scout-1").stderr
    assert keeper.memory.read_text() == text
    keeper.consolidate(KEPT)
    assert sieve("apply", "scout-1").returncode == 0
    assert keeper.memory.read_text() == KEPT
    assert api.verify().faults == ()


def test_a_further_attempt_starts_afresh_and_is_told_the_findings(keeper, stage, tmp_path):
    command = (
        f'cat "$SIEVE_FINDINGS" >> {tmp_path}/told; '
        'if [ -s "$SIEVE_FINDINGS" ]; then echo "- Ferns like shade." >> "$SIEVE_MEMORY"; '
        'else grep -v quince MEMORY.md > "$SIEVE_MEMORY"; fi'
    )
    status, report = stage(None, "--attempts", 3, then=command, pins=(PIN,), alarm="cat > alarm")
    assert (status, report["round"], report["staging"]["attempt"]) == (0, "scout-2", 2)
    assert (report["exploratory"], report["earlier_rounds"]["total"]) == (True, 1)
    assert f"Old memory: {LOST}" in (tmp_path / "told").read_text()
    assert keeper.memory.read_text() == f"{BEFORE}- Ferns like shade.\n"
    assert not (keeper.household.home / "alarm").exists()


def test_findings_are_outstanding_only_once_applied_and_pass_once_dismissed(keeper, stage, sieve):
    stage(KEPT, "--fail-on", "lost")
    assert outstanding(keeper.household, "scout") == ()
    sieve("apply", "scout")
    [finding] = outstanding(keeper.household, "scout")
    assert finding.before.text == LOST
    dismissal = Dismissed(finding=finding.id, found_in="scout-1", reason="It was felled.")
    keeper.household.record(dismissal, being="scout")
    keeper.consolidate(BEFORE)
    assert stage(KEPT, "--fail-on", "lost")[0] == 0


def test_the_alarm_sounds_once_when_every_attempt_is_held_back(keeper, stage):
    status, report = stage(AFTER, "--attempts", 2, pins=(PIN,), alarm="cat >> alarm")
    assert (status, report["round"]) == (1, "scout-2")
    [line] = (keeper.household.home / "alarm").read_text().splitlines()
    assert line.startswith("scout-2: held back: ")
    assert LOST in line


def test_a_live_memory_that_changed_meanwhile_is_left_alone(keeper, stage, sieve):
    status, report = stage(FAITHFUL, then="echo '<!-- a note -->' >> MEMORY.md")
    assert (status, report["staging"]["hold"]) == (1, "changed")
    refused = sieve("apply", "scout")
    assert (refused.returncode, "has changed since" in refused.stderr) == (1, True)
    assert keeper.memory.read_text() == f"{BEFORE}<!-- a note -->\n"


def test_a_write_while_the_replacement_is_built_stops_the_swap(keeper, stage, monkeypatch):
    build = swap._build
    monkeypatch.setattr(swap, "_build", lambda *given: (build(*given), keeper.consolidate(KEPT)))
    assert stage(FAITHFUL)[1]["staging"]["hold"] == "changed"
    assert tree(keeper.memory.parent) == {"MEMORY.md": KEPT, "day.md": SOURCE}


def test_a_command_that_fails_halfway_harms_nothing(keeper, stage, sieve):
    status, report = stage("- Half a", "--attempts", 2, then="exit 3")
    assert (status, report["round"], report["status"]) == (1, "scout-1", "failed")
    assert sieve("apply", "scout-1").returncode == 2
    assert keeper.memory.read_text() == BEFORE


def test_a_command_that_ignores_the_copy_is_found_out(keeper, stage):
    status, report = stage(None, then="echo '- All gone.' > MEMORY.md")
    assert (status, report["status"]) == (1, "failed")
    assert Path(report["reason"].rpartition(" kept as ")[2]).read_text() == BEFORE


def test_the_source_outlives_a_command_that_clears_it_away(keeper, stage):
    _, report = stage(FAITHFUL, then='rm "$SIEVE_SOURCE"; echo x > "$SIEVE_MEMORY.log"')
    assert report["staging"]["left_out"] == [str(keeper.source), "MEMORY.md.log"]
    assert report["origins"]["sourced"] == 1
    assert tree(keeper.memory.parent) == {"MEMORY.md": FAITHFUL, "day.md": SOURCE}


def test_what_cannot_be_staged_is_refused_before_any_round(keeper, sieve):
    keeper.change(consolidate="true")
    assert "--honours-paths" in sieve("run", "scout", "--staged").stderr
    assert "go with --staged" in sieve("run", "scout", "--attempts", 2).stderr
    keeper.change(honours_paths=True)
    assert "no gate on" in sieve("run", "scout", "--staged", "--fail-on", "lots").stderr
    assert keeper.household.ledger.count() == 0


def test_only_a_staged_round_can_be_applied(keeper, sieve):
    keeper.run()
    assert "was not staged" in sieve("apply", "scout-1").stderr
    with pytest.raises(OrderError):
        Round(keeper.household, "scout-1").append(Applied())


def test_a_copy_that_was_edited_after_its_audit_is_not_applied(keeper, stage, sieve):
    stage(AFTER, pins=(PIN,))
    (kept(keeper, 1, "new") / "MEMORY.md").write_text(KEPT)
    assert "changed since it was audited" in sieve("apply", "scout-1").stderr
    assert keeper.memory.read_text() == BEFORE


def test_ticks_take_neither_holding_back_nor_applying_for_a_rewrite(keeper, stage, sieve):
    stage(AFTER, "--attempts", 2, pins=(PIN,))
    assert list(tick(keeper.household, keeper.being)) == ["scout-3 is registered."]
    assert sieve("apply", "scout-1").returncode == 0
    assert list(tick(keeper.household, keeper.being)) == ["scout-4 is registered."]


def test_the_copies_are_in_no_backup_and_go_with_an_erased_round(keeper, stage, sieve, tmp_path):
    stage(AFTER, pins=(PIN,))
    sieve("backup", tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert not [name for name in backup.namelist() if "staged" in name]
    sieve("erase", "scout-1")
    assert not kept(keeper, 1, "").exists()
    assert "no longer kept" in sieve("apply", "scout-1").stderr
    assert api.report("scout-1").staging.reasons == ()
    assert api.verify().faults == ()


def test_held_back_attempts_do_not_push_out_the_last_old_memory(keeper, stage, monkeypatch):
    monkeypatch.setattr("sieve.rounds.staged_copy.KEPT_ROUNDS", 2)
    stage(FAITHFUL)
    stage(AFTER, "--attempts", 3, pins=(PIN,))
    assert sorted(each.name for each in kept(keeper, 1, "").parent.iterdir()) == ["1", "3", "4"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_bytes_go_live_as_written_behind_the_link_and_the_permissions(
    keeper, stage, tmp_path, encoding
):
    real = keeper.memory.rename(tmp_path / "real.md")
    keeper.memory.symlink_to(real)
    real.chmod(0o640)
    written = f"{FAITHFUL}- The café opens at nine.\n".replace("\n", "\r\n").encode(encoding)
    assert stage(written, then='chmod 666 "$SIEVE_MEMORY"')[0] == 0
    assert keeper.memory.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (written, 0o640)


def test_a_hard_link_is_not_broken(keeper, stage, tmp_path):
    os.link(keeper.memory, tmp_path / "other.md")
    status, report = stage(FAITHFUL)
    assert (status, report["staging"]["hold"]) == (1, "refused")
    assert "other hard links" in report["staging"]["reasons"][0]
    assert keeper.memory.read_text() == BEFORE


def test_a_folder_stays_the_same_folder_with_all_that_is_not_memory(stage, tmp_path, monkeypatch):
    memory, _, command = shaped(tmp_path, "folder")
    others = {".git/HEAD": "ref: main\n", ".env": "KEY=1\n"}
    monkeypatch.chdir(write_tree(Path(memory), others))
    inodes = [Path(name).stat().st_ino for name in (".", "same.md", ".env")]
    assert stage(None, then=command, memory=memory)[0] == 0
    assert tree(Path(memory)) == NEW | others
    assert [Path(memory, name).stat().st_ino for name in (".", "same.md", ".env")] == inodes
    assert {path.stat().st_nlink for path in Path().rglob("*.md")} == {1}


def test_what_others_do_to_a_folder_during_the_swap_is_kept(stage, tmp_path, monkeypatch):
    memory, _, command = shaped(tmp_path, "folder")
    write_tree(Path(memory), {"index.lock": ""})
    exchange, writes = swap._exchange, iter(("early.md", "late.md"))

    def busy(*folders):
        name = next(writes)
        write_tree(Path(memory), {name: ""})
        if name == "late.md":
            Path(memory, "index.lock").unlink()
        exchange(*folders)

    monkeypatch.setattr(swap, "_exchange", busy)
    assert stage(None, then=command, memory=memory)[0] == 0
    assert tree(Path(memory)) == NEW | {"early.md": "", "late.md": ""}


def test_a_swap_that_fails_past_its_first_exchange_is_applied(stage, tmp_path, monkeypatch):
    memory, _, command = shaped(tmp_path, "folder")
    monkeypatch.setattr(swap, "_mirror", Mock(side_effect=OSError("No space left on device")))
    assert stage(None, then=command, memory=memory)[1]["staging"]["outcome"] == "applied"
    assert tree(Path(memory)) == NEW
    assert api.verify().faults == ()


def test_several_files_are_refused_where_folders_cannot_be_exchanged(stage, tmp_path, monkeypatch):
    memory, _, command = shaped(tmp_path, "folder")
    monkeypatch.setattr(swap.ctypes, "CDLL", lambda *_, **__: None)
    status, report = stage(None, then=command, memory=memory)
    assert (status, report["staging"]["hold"]) == (1, "refused")
    assert "cannot be replaced in one step" in report["staging"]["reasons"][0]
    assert tree(Path(memory)) == OLD
    assert not list(tmp_path.rglob("*.sieve-swap"))


def test_a_glob_changes_only_what_it_matches(stage, tmp_path):
    folder = write_tree(tmp_path / "notes", {"a.md": BEFORE, "b.txt": "Not memory.\n"})
    command = 'cd "${SIEVE_MEMORY%/*}"; mv a.md c.md; echo Other. > b.txt'
    _, report = stage(None, then=command, memory=f"{folder}/*.md")
    assert report["staging"]["left_out"] == ["b.txt"]
    assert tree(folder) == {"c.md": BEFORE, "b.txt": "Not memory.\n"}


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_database_changes_under_the_agents_open_connection(stage, tmp_path, mode):
    memory, _, command = shaped(tmp_path, mode)
    with closing(sqlite3.connect(tmp_path / "memory.db")) as agent:
        agent.execute("SELECT * FROM notes").fetchall()
        assert stage(None, then=command, memory=memory)[0] == 0
        assert [text for (text,) in agent.execute("SELECT * FROM notes")] == AFTER.splitlines()
        assert agent.execute("PRAGMA journal_mode").fetchone() == (mode,)


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_a_row_written_at_the_last_moment_stops_the_swap(stage, tmp_path, monkeypatch, mode):
    memory, _, command = shaped(tmp_path, mode)

    def late(live, *rest):
        with closing(sqlite3.connect(live)) as agent, agent:
            agent.execute("INSERT INTO notes VALUES ('Ferns like shade.')")
        swap.swap_database(live, *rest)

    monkeypatch.setattr("sieve.rounds.staged_copy.swap_database", late)
    assert stage(None, then=command, memory=memory)[1]["staging"]["hold"] == "changed"
    assert [claim.text for claim in read_memory(memory).claims][-2:] == [LOST, "Ferns like shade."]


def test_a_schedule_can_be_staged(keeper, sieve):
    keeper.change(consolidate="true", honours_paths=True)
    options = ("--staged", "--fail-on", "lost:rule", "--attempts", 2, "--scheduler", "systemd")
    shown = sieve("schedule", "scout", "--dry-run", *options).stdout
    assert "run scout --staged --fail-on=lost:rule --attempts=2" in shown


@pytest.mark.parametrize("shape", ["file", "folder", "delete", "wal"])
def test_a_kill_anywhere_leaves_the_memory_wholly_old_or_wholly_new(shape):
    every = 1 if "SIEVE_TEST_KILLS" in os.environ and shape == "folder" else 29
    result = subprocess.run(
        [sys.executable, "-m", "tests.support.staging", shape, str(every)],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    outcomes = json.loads(result.stdout)
    assert outcomes["old"]
    assert outcomes["new"]
