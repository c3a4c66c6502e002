"""`diff` of a step that it has to find: a being's, or a commit's."""

import json
import subprocess

import pytest

from tests.support.households import ACCRETED, AFTER, BEFORE, KEPT, LOST, SOURCED
from tests.support.staging import write_tree


@pytest.fixture
def diff(sieve):
    def run(*arguments):
        result = sieve("diff", *arguments, "--judge", "lexical", "--json")
        assert result.stdout, result.stderr
        found = json.loads(result.stdout)
        outcomes = {each["text"]: each["fate"] for each in found["before"]}
        outcomes |= {each["text"]: each["origin"] for each in found["after"]}
        return {text: word for text, word in outcomes.items() if word != "carried"}, found

    return run


def commit(folder, files):
    write_tree(folder, files)
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "A night"]):
        subprocess.run([*git, *words], check=True)


def test_a_being_gives_its_last_step_with_its_source_and_pins(keeper, diff, sieve):
    keeper.run()
    assert diff("scout")[0] == {LOST: "lost", SOURCED: "sourced", ACCRETED: "accreted"}
    keeper.change(pins=("quince",))
    assert sieve("diff", "scout").returncode == 1


def test_a_beings_live_memory_is_its_newest_version(keeper, diff, sieve):
    keeper.run()
    keeper.consolidate(f"{KEPT}- {SOURCED}\n")
    assert diff("scout")[0] == diff("scout", "--version", 3)[0] == {ACCRETED: "lost"}
    assert diff("scout", "--version", 2)[0][LOST] == "lost"
    assert "it has 3" in sieve("diff", "scout", "--version", 4).stderr


def test_a_being_without_rounds_is_read_from_git(keeper, diff):
    commit(keeper.memory.parent, {})
    keeper.consolidate()
    assert diff("scout")[0] == {LOST: "lost", SOURCED: "sourced", ACCRETED: "accreted"}


@pytest.mark.parametrize("memory", ["memory/MEMORY.md", "memory"])
@pytest.mark.parametrize("save", [commit, write_tree])
def test_the_source_can_be_what_else_changed(tmp_path, diff, memory, save):
    commit(tmp_path, {"memory/MEMORY.md": BEFORE, "log.md": f"{ACCRETED}\n"})
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\0\0\0")
    others = {"MEMORY.md.bak": AFTER, ".env": f"NOTE={ACCRETED}\n"}
    save(tmp_path, {"memory/MEMORY.md": AFTER, "log.md": f"{ACCRETED}\n\n{SOURCED}\n"} | others)
    outcomes, found = diff(tmp_path / memory, "--commit-source")
    assert outcomes == {LOST: "lost", SOURCED: "sourced", ACCRETED: "accreted"}
    source = found["coverage"]["source"]
    assert (source["read"], len(source["unread"])) == (["log.md"], 3)


@pytest.mark.parametrize("save", [commit, write_tree])
def test_notes_that_were_cleared_away_are_source_and_a_copy_is_not(tmp_path, diff, save):
    commit(tmp_path, {"MEMORY.md": BEFORE, "inbox.md": f"{SOURCED}\n"})
    save(tmp_path, {"MEMORY.md": AFTER, "mirror.md": AFTER, "inbox.md": "# Inbox\n"})
    outcomes, _ = diff(tmp_path / "MEMORY.md", "--commit-source")
    assert (outcomes[SOURCED], outcomes[ACCRETED]) == ("sourced", "accreted")


def test_an_earlier_commit_has_its_own_source_and_more_can_be_given(tmp_path, diff, sieve):
    commit(tmp_path, {"MEMORY.md": BEFORE})
    commit(tmp_path, {"MEMORY.md": AFTER, "log.md": f"{SOURCED}\n"})
    commit(tmp_path, {"MEMORY.md": KEPT, "seen.md": f"{ACCRETED}\n"})
    step = (tmp_path / "MEMORY.md", "--version", 2, "--commit-source")
    assert diff(*step)[0][ACCRETED] == "accreted"
    outcomes, _ = diff(*step, "--source", tmp_path / "seen.md")
    assert outcomes[ACCRETED] == outcomes[SOURCED] == "sourced"
    assert sieve("diff", step[0], step[0], "--commit-source").returncode == 2
