"""Rounds of probes alone: a memory that is out of sight, and a compaction that is encrypted."""

import json

import pytest

from sieve.rounds.report import report_of
from sieve.rounds.round import Round
from sieve.rounds.verify import verify_household
from sieve.unattended.tick import tick
from tests.rounds.test_hooks import OPAQUE, Agent
from tests.support.memories import ROLLOUT
from tests.support.probing import AFTER, BEFORE, KEPT, LOST, command


def asking(behaviour, folder, remembered=AFTER):
    """Return a command that answers from a memory of which Sieve is not told."""
    (folder / "hidden.md").write_text(remembered)
    return f"SIEVE_MEMORY={folder / 'hidden.md'} {command(behaviour)}"


@pytest.fixture
def add(sieve, tmp_path):
    sieve("init")
    (tmp_path / "told.md").write_text(BEFORE)
    given = ("--source", tmp_path / "told.md", "--judge", "lexical")
    return lambda *more: sieve("add", "chat", "--opaque", *given, *more)


def test_a_round_has_recall_and_false_recognition_and_no_fates(add, sieve, tmp_path):
    assert add("--ask", asking("perfect", tmp_path), "--consolidate", "true").returncode == 0
    report = json.loads(sieve("run", "chat", "--json").stdout)
    assert (report["status"], report["opaque"], report["unchanged"]) == ("scored", True, False)
    assert report["before"] == report["after"] == report["findings"] == report["caveats"] == []
    assert {(each["outcome"], each["control"]["side"]) for each in report["controls"]} == {
        ("unseen", "source")
    }
    assert report["measures"]["recall"]["value"] == len(KEPT) / len(KEPT + LOST)
    assert report["measures"]["false_alarms"]["value"] == 0
    assert "survival" not in report["measures"]

    pages = tmp_path / "round.html", tmp_path / "round.md"
    shown = sieve("report", "chat", "--html", pages[0], "--markdown", pages[1]).stdout
    for text in (shown, *(page.read_text() for page in pages)):
        assert "Probes alone" in text
        assert "Survival" not in text
    assert "Probes alone; recall" in sieve("report", "--html", pages[0]).stdout
    assert json.loads(sieve("verify", "--json").stdout)["scored_again"] == 1
    assert sieve("export", "--out", tmp_path / "export.json").returncode == 0
    assert sieve("erase", "chat-1").returncode == sieve("verify").returncode == 0
    assert "Probes alone" in sieve("report", "chat").stdout


def test_what_it_makes_up_is_an_accretion_in_its_answers(add, sieve, tmp_path):
    add("--ask", asking("confabulating", tmp_path))
    report = json.loads(sieve("run", "chat", "--json").stdout)
    assert "saw no consolidation" in report["caveats"][0]
    assert [each["kind"] for each in report["probes"]["diagnoses"]] == ["confabulating"]
    assert "circus" in report["probes"]["additions"][0]["text"]


def test_only_the_keeper_opens_and_closes_its_rounds(add, sieve, tmp_path):
    add("--channel", "sheet")
    (tmp_path / "told.md").write_text("")
    assert (sieve("tick").returncode, sieve("register", "chat").returncode) == (0, 0)
    (tmp_path / "told.md").write_text(BEFORE)
    assert "new checkpoint" in sieve("tick").stdout
    assert json.loads(sieve("close", "chat", "--json").stdout)["status"] == "captured"
    assert "Write down everything" in sieve("sheet", "chat").stdout
    sieve("sheet", "chat", "--skip")
    assert len(json.loads(sieve("close", "chat", "--json").stdout)["controls"]) == 16
    assert sieve("tick").stdout == ""
    assert sieve("schedule", "chat", "--dry-run", "--scheduler", "cron").returncode == 2


def test_a_round_with_nothing_to_ask_about_is_refused_until_there_is(add, sieve, tmp_path):
    add("--ask", "echo No idea")
    (tmp_path / "told.md").write_text("")
    sieve("register", "chat")
    assert "source is empty" in sieve("close", "chat").stderr
    (tmp_path / "told.md").write_text(BEFORE)
    assert json.loads(sieve("close", "chat", "--json").stdout)["status"] == "scored"


@pytest.mark.parametrize(
    ("more", "hint"),
    [
        ((), "Give --ask"),
        (("--channel", "openai:x@http://127.0.0.1:9"), "answer for itself"),
        (("--ask", "cat", "--memory", "."), "Leave out --memory"),
        (("--ask", "cat", "--honours-paths"), "Leave out --memory"),
    ],
)
def test_what_an_opaque_being_cannot_have(add, more, hint):
    result = add(*more)
    assert (result.returncode, hint in result.stderr) == (2, True)


@pytest.mark.parametrize("protocol", ["self-probe", "salience", "nightly"])
def test_a_protocol_that_needs_the_memory_is_refused(add, sieve, protocol):
    add("--ask", "cat")
    assert "`opaque`" in sieve("run", "chat", "--protocol", protocol).stderr


def turns(lines):
    message = {"type": "message", "role": "assistant"}
    return [{"type": "response_item", "payload": message | {"content": line}} for line in lines]


def checking_its_copy(folder):
    return f'grep -q encrypted_content "$SIEVE_MEMORY" && {asking("perfect", folder, BEFORE)}'


def assert_probed_alone(keeper, number, asked):
    report = report_of(Round(keeper.household, f"scout-{number}").records)
    assert (report.status, report.opaque, report.compromised) == ("scored", True, False)
    assert (report.before, report.findings, report.measures["recall"].value) == ((), (), 1)
    assert {row.text for row in report.probes.controls if row.cue} <= set(asked)
    assert verify_household(keeper.household).ok


def test_each_encrypted_compaction_of_a_session_is_probed(keeper, tmp_path):
    codex = Agent(keeper, "rollout", ROLLOUT[:1])
    ask = checking_its_copy(tmp_path)
    keeper.change(
        memory=str(codex.path.parent), source=(), sessions="codex", ask=ask, consolidate=None
    )
    for number, said in enumerate((KEPT, LOST), 1):
        codex.write(*turns(said))
        codex.announce()
        reported = codex.session
        codex.write(OPAQUE)
        codex.report(reported)
        list(tick(keeper.household, keeper.being))
        assert_probed_alone(keeper, number, said)


def test_a_tick_probes_an_encrypted_compaction_and_goes_on(keeper, tmp_path):
    codex = Agent(keeper, "rollout", ROLLOUT[:1])
    keeper.change(memory=str(codex.path), source=(), ask=checking_its_copy(tmp_path))
    for number, said in enumerate((KEPT, LOST), 1):
        codex.write(*turns(said))
        list(tick(keeper.household, keeper.being))
        codex.write(OPAQUE)
        list(tick(keeper.household, keeper.being))
        assert_probed_alone(keeper, number, said)
