import shlex
import subprocess
from pathlib import Path

import pytest

from sieve.rounds.outstanding import outstanding
from tests.support.households import BEFORE, KEPT, SOURCED
from tests.support.staging import tree, write_tree

RULE = "- Never water the orchids with tap water.\n"
OTHER = "- Lock the tool shed before leaving the nursery.\n"
NEWS = f"- {SOURCED}\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def apply(result):
    """Run the command that Sieve printed."""
    command = result.stderr.partition("then run: ")[2].partition("\n")[0]
    assert command, result.stderr
    subprocess.run(shlex.split(command), check=True)


def diff(sieve, *arguments):
    return sieve("diff", *arguments, "--judge", "lexical", "--patch", "back.patch")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_git_applies_it_to_a_file_however_that_is_saved(sieve, encoding, end):
    whole = f"{KEPT}- The café’s door sticks.".replace("\n", end)
    Path("old.md").write_bytes(whole.encode())
    new = Path('né w".md')
    new.write_bytes(whole.replace(RULE.replace("\n", end), "").encode(encoding))
    apply(diff(sieve, "old.md", new))
    assert new.read_bytes() == whole.encode(encoding)


def test_it_goes_behind_a_link_and_from_the_top_of_the_repository(sieve, tmp_path, monkeypatch):
    write_tree(tmp_path, {"old.md": KEPT, "repo/agent/real.md": KEPT.replace(RULE, "")})
    subprocess.run(["git", "init", "-q", "repo"], check=True)
    Path("repo/other").mkdir()
    monkeypatch.chdir("repo/other")
    Path("link.md").symlink_to("../agent/real.md")
    apply(diff(sieve, tmp_path / "old.md", "link.md"))
    assert (Path("link.md").read_text(), Path("link.md").is_symlink()) == (KEPT, True)


def test_a_file_that_was_deleted_from_a_folder_comes_back(sieve):
    rules = f"# Rules\n\n{RULE}{OTHER}"
    old = write_tree(Path("old"), {"a.md": NEWS, "deep/rules.md": rules})
    new = write_tree(Path("new"), {"a.md": NEWS})
    apply(diff(sieve, old, new))
    assert tree(new) == tree(old)


def test_secrets_stay_where_they_are_and_are_not_made_up(sieve):
    secret = "- The till's password is hunter2-Xq81.\n"
    lost = "- Never share the token ghp_" + "a1B2" * 9 + " with anyone.\n"
    write_tree(Path(), {"old.md": f"{lost}{secret}{RULE}{NEWS}", "new.md": f"{secret}{NEWS}"})
    result = diff(sieve, "old.md", "new.md")
    apply(result)
    assert "1 claim with a secret" in result.stderr
    assert Path("new.md").read_text() == f"{secret}{RULE}{NEWS}"
    assert Path("back.patch").stat().st_mode & 0o077 == 0


def test_an_accepted_loss_stays_lost(sieve):
    accepted = f'[[accepted]]\nclaim = "{OTHER[2:-1]}"\nreason = "The shed is gone."\n'
    write_tree(Path(), {"old.md": KEPT, "new.md": KEPT.replace(RULE + OTHER, ""), "ok": accepted})
    apply(diff(sieve, "old.md", "new.md", "--accepted", "ok"))
    assert Path("new.md").read_text() == KEPT.replace(OTHER, "")


def test_json_gets_no_patch_and_an_earlier_patch_does_not_linger(sieve):
    files = {"old.json": f'["{RULE[2:-1]}", "{SOURCED}"]', "new.json": f'["{SOURCED}"]'}
    write_tree(Path(), files | {"back.patch": "stale"})
    assert "1 claim in JSON" in diff(sieve, "old.json", "new.json").stderr
    assert Path("back.patch").read_text() == ""


def test_a_beings_patch_has_the_losses_of_every_night_and_fits_the_live_memory(keeper, sieve):
    keeper.run(BEFORE.replace(RULE, ""))
    keeper.run(BEFORE.replace(RULE + OTHER, ""))
    keeper.consolidate(BEFORE.replace(RULE + OTHER, "") + NEWS)
    sieve("report", "scout-1", "--patch", "one.patch")
    assert [
        line for line in Path("one.patch").read_text().splitlines(True) if line[:2] == "+-"
    ] == [f"+{RULE}"]
    apply(sieve("report", "scout", "--patch", "back.patch"))
    assert keeper.memory.read_text() == BEFORE + NEWS
    assert outstanding(keeper.household, "scout") == ()
    assert "nothing to put back" in sieve("report", "--patch", "back.patch").stderr


def test_a_dismissed_loss_is_not_put_back(keeper, sieve):
    keeper.run(BEFORE.replace(RULE, ""))
    [finding] = outstanding(keeper.household, "scout")
    sieve("dismiss", finding.id, "--reason", "We have no orchids.")
    assert "nothing to put back" in sieve("report", "scout", "--patch", "back.patch").stderr


def test_a_patch_is_never_written_over_the_memory(keeper, sieve):
    keeper.run()
    assert sieve("report", "scout", "--patch", keeper.memory).returncode == 2
    assert sieve("diff", "scout", "--patch", keeper.memory).returncode == 2
