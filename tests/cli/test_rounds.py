import json
import stat

import pytest

from tests.support.households import AFTER, BEFORE, LOST, write_being


@pytest.fixture
def folder(tmp_path, monkeypatch):
    write_being(tmp_path / "scout")
    (tmp_path / "scout" / "next.txt").write_text(AFTER)
    monkeypatch.chdir(tmp_path / "scout")
    return tmp_path / "scout"


def test_three_commands_audit_a_consolidation_from_any_folder(sieve, folder, homes, monkeypatch):
    assert sieve("init").returncode == 0
    added = sieve(
        "add", "scout", "--memory", "MEMORY.md", "--source", "day.md",
        "--consolidate", "cp next.txt MEMORY.md && echo chatter",
    )  # fmt: skip
    assert added.returncode == 0
    monkeypatch.chdir(folder.parent)
    result = sieve("run", "scout", "--judge", "lexical", "--json", "--html", "page.html")
    report = json.loads(result.stdout)
    assert result.returncode == 0
    assert (report["schema"], report["status"]) == ("sieve.round/1", "scored")
    assert [claim["text"] for claim in report["before"] if claim["fate"] == "lost"] == [LOST]
    assert LOST in (folder.parent / "page.html").read_text()
    assert sieve("report", "scout-1", "--json").stdout == result.stdout
    assert sieve("verify").returncode == 0
    for path in homes.rglob("*"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077 or path.suffix == ".lock", path


def test_register_and_close_surround_a_consolidation_that_runs_by_itself(sieve, keeper):
    assert json.loads(sieve("register", "scout", "--json").stdout)["status"] == "registered"
    keeper.consolidate()
    assert "pruning the old quince tree." in sieve("close", "scout").stdout
    again = sieve("close", "scout")
    assert (again.returncode, "no open round" in again.stderr) == (2, True)


def test_giving_a_being_another_memory_is_no_consolidation(sieve, keeper):
    sieve("register", "scout")
    sieve("add", "scout", "--memory", keeper.memory)
    assert json.loads(sieve("report", "scout", "--json").stdout)["status"] == "registered"
    assert sieve("add", "scout", "--memory", keeper.source).returncode == 0
    assert json.loads(sieve("report", "scout", "--json").stdout)["status"] == "abandoned"


@pytest.mark.parametrize(
    "words",
    [
        ("report", "caf\udce9"),
        ("erase", "caf\udce9"),
        ("abandon", "caf\udce9"),
        ("register", "scout", "--judge", "openai:caf\udce9"),
        ("amend", "scout", "--judge", "lexical", "--reason", "caf\udce9"),
    ],
    ids=lambda words: words[0],
)
def test_words_in_another_encoding_are_refused(sieve, words):
    result = sieve(*words)
    assert (result.returncode, "not UTF-8" in result.stderr) == (2, True)


def test_a_failed_consolidation_exits_1_with_its_round(sieve, keeper):
    keeper.change(consolidate="exit 4")
    result = sieve("run", "scout", "--json")
    assert (result.returncode, json.loads(result.stdout)["status"]) == (1, "failed")
    assert "status 4" in result.stderr


def test_amend_and_abandon(sieve, keeper):
    sieve("register", "scout")
    assert (
        "before its results"
        in sieve("amend", "scout", "--judge", "lexical", "--reason", "x").stdout
    )
    assert sieve("abandon", "scout-1", "--reason", "Wrong night.").returncode == 0
    report = json.loads(sieve("report", "scout", "--json").stdout)
    assert (report["status"], report["reason"]) == ("abandoned", "Wrong night.")
    assert sieve("verify").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("add", "../up", "--memory", "MEMORY.md"), "cannot be a being's name"),
        (("add", "b", "--memory", "missing.md"), "missing.md"),
        (("add", "b", "--memory", "MEMORY.md", "--source", "."), "would look sourced"),
        (("add", "b", "--memory", "MEMORY.md", "--judge", "oracle"), "No judge is called"),
        (("add", "b", "--memory", "MEMORY.md", "--protocol", "none"), "Shipped protocols"),
        (("run", "nobody"), "no being called 'nobody'"),
        (("report", "scout-9"), "no round called 'scout-9'"),
        (("verify", "MEMORY.md"), "A bundle is the file"),
        (("verify", "missing.json"), "No such file"),
    ],
)
def test_bad_input_exits_2_and_names_its_cause(sieve, folder, arguments, message):
    sieve("init")
    result = sieve(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert (folder / "MEMORY.md").read_text() == BEFORE


def test_without_a_household_the_next_step_is_init(sieve):
    assert "sieve init" in sieve("run", "scout").stderr


def test_init_again_keeps_the_key(sieve):
    assert sieve("init").stdout.splitlines()[0] == sieve("init").stdout.splitlines()[0]


def test_the_adjudicator_may_not_live_inside_the_household(sieve, folder, homes, monkeypatch):
    monkeypatch.setenv("SIEVE_ADJUDICATOR_HOME", str(homes / "household" / "inner"))
    sieve("init")
    sieve("add", "scout", "--memory", "MEMORY.md")
    assert "inside the household's" in sieve("register", "scout").stderr


def test_the_demo_is_a_true_round_that_touches_no_household(sieve, tmp_path, homes, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = sieve("demo", "--judge", "lexical", "--json")
    assert json.loads(result.stdout)["status"] == "scored"
    assert "scripted" in (tmp_path / "sieve-demo.html").read_text()
    assert sieve("verify", "sieve-demo.bundle.json").returncode == 0
    assert not list(homes.iterdir())
