import json
import os
import subprocess
import sys
import time
from datetime import timedelta

import pytest

from sieve.probe.channels import CommandChannel, Reply
from sieve.records.entries import Sealed
from sieve.records.errors import InputError, OrderError
from sieve.rounds.report import report_of
from sieve.rounds.round import Round, latest_round, standing_round
from sieve.rounds.sessions import Session
from sieve.rounds.verify import verify_household
from sieve.system.paths import LOG_FILE
from sieve.unattended import hook_work
from sieve.unattended.tick import tick
from tests.support.households import ACCRETED, BEFORE, LOST
from tests.support.memories import ROLLOUT, compaction, turn, write_rows

KILN = "The kiln is fired on Tuesday at 950 degrees."
GLAZE = "Our glaze supplier is called Whitlock and charges 65 pounds."
LATER = "The wheel squeaks when it rains."
ENCRYPTED = {"type": "compaction", "encrypted_content": "gAAAA"}
OPAQUE = {"type": "compacted", "payload": {"replacement_history": [ENCRYPTED]}}


class Agent:
    """One session: it writes its transcript, and calls what its hooks would."""

    def __init__(self, keeper, name, rows=None):
        self.keeper = keeper
        self.path = keeper.memory.parent / "projects" / f"{name}.jsonl"
        write_rows(self.path, rows or [turn("a", "user", f"{KILN} {GLAZE} This is {name}.")])

    @property
    def session(self):
        return Session(transcript=str(self.path), length=self.path.stat().st_size)

    def write(self, *rows):
        with self.path.open("a") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)

    def announce(self, waits=True):
        hook_work.before(self.keeper.household, self.keeper.being, self.session, lambda: waits)

    def compact(self, summary=f"{KILN} {ACCRETED}", name="s"):
        """Summarise and talk on; return the session as its second hook saw it."""
        reported = self.session
        self.write(*compaction(name, summary), turn(f"{name}+", "user", LATER))
        return reported

    def report(self, reported):
        hook_work.after(self.keeper.household, self.keeper.being, reported, lambda: True)


@pytest.fixture
def agent(keeper):
    keeper.change(memory=str(keeper.memory.parent / "projects"), source=(), sessions="claude-code")
    return Agent(keeper, "one")


def report(keeper, number=1):
    return report_of(Round(keeper.household, f"scout-{number}").records)


def fates(found):
    return {claim.text: claim.fate for claim in found.before}


def logged(keeper):
    return (keeper.household.home / LOG_FILE).read_text()


def hook(*arguments, stdin=""):
    command = [sys.executable, "-m", "sieve", "hook", *arguments]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("the hook's process never got that far")


def test_a_round_holds_the_compaction_alone_and_probes_the_session_as_it_was_then(
    keeper, agent, monkeypatch
):
    seen = set()

    def ask(self, prompt, fork):
        with open(fork.paths["SIEVE_MEMORY"]) as copy:  # noqa: PTH123
            seen.add(copy.read())
        return Reply("I don't know")

    monkeypatch.setattr(CommandChannel, "ask", ask)
    keeper.change(ask="true", honours_paths=True)
    agent.announce()
    agent.write(turn("b", "assistant", "The transcript lagged behind by a row."))
    agent.report(agent.compact())

    found = report(keeper)
    assert (found.status, found.compromises) == ("scored", ())
    assert (fates(found)[KILN], fates(found)[GLAZE]) == ("kept", "lost")
    assert "The transcript lagged behind by a row." in fates(found)
    assert {c.text: c.origin for c in found.after} == {KILN: "carried", ACCRETED: "accreted"}
    assert seen == {"".join(agent.path.read_text().splitlines(keepends=True)[:-1])}
    assert standing_round(keeper.household, "scout") is None
    assert verify_household(keeper.household).faults == ()


def test_probe_text_in_the_live_session_compromises_its_round(keeper, agent, monkeypatch):
    def ask(self, prompt, fork):
        agent.write(turn(str(hash(prompt)), "user", prompt))
        return Reply("I don't know")

    monkeypatch.setattr(CommandChannel, "ask", ask)
    keeper.change(ask="true", honours_paths=True)
    agent.announce()
    agent.report(agent.compact())
    assert report(keeper).compromises == ("Probe text reached the live memory.",)


def test_a_registration_that_the_agent_did_not_wait_for_is_compromised(keeper, agent):
    agent.announce(waits=False)
    agent.report(agent.compact())
    assert report(keeper).compromises == (hook_work.LATE,)


def test_of_two_sessions_at_once_the_second_is_audited_late(keeper, agent):
    other = Agent(keeper, "two")
    agent.announce()
    with pytest.raises(OrderError, match="another session"):
        other.announce()
    first, second = agent.compact(), other.compact(GLAZE)
    other.report(second)
    agent.report(first)
    other.report(second)

    one, two = report(keeper, 1), report(keeper, 2)
    assert (one.compromised, fates(one)[GLAZE], "This is one." in fates(one)) == (
        False,
        "lost",
        True,
    )
    assert (two.compromised, fates(two)[KILN], "This is two." in fates(two)) == (True, "lost", True)
    assert latest_round(keeper.household).id == "scout-2"


def test_each_compaction_of_a_session_has_its_own_round(keeper, agent):
    agent.announce()
    agent.compact()  # Its second hook never runs.
    agent.announce()
    agent.write(*compaction("s", f"{KILN} {ACCRETED}"))  # Old rows, written again.
    agent.report(agent.compact(ACCRETED, name="t"))
    assert fates(report(keeper, 1))[KILN] == "kept"
    assert fates(report(keeper, 2)) == {KILN: "lost", ACCRETED: "kept", LATER: "lost"}
    assert not report(keeper, 2).compromised


def test_a_summary_that_is_written_before_its_hook_is_found(keeper, agent):
    agent.announce()
    agent.compact()
    agent.report(agent.session)
    assert (report(keeper).status, latest_round(keeper.household).id) == ("scored", "scout-1")


def test_a_compaction_that_is_called_off_keeps_its_round_for_a_while(keeper, agent, monkeypatch):
    agent.announce()
    agent.announce()
    assert list(tick(keeper.household, keeper.being)) == []
    assert standing_round(keeper.household, "scout").id == "scout-1"

    monkeypatch.setattr("sieve.rounds.capture.LONGEST_COMPACTION", timedelta(0))
    list(tick(keeper.household, keeper.being))
    assert (report(keeper).status, latest_round(keeper.household).id) == ("abandoned", "scout-1")


def test_close_takes_up_a_round_whose_second_hook_never_ran(keeper, agent, sieve):
    agent.announce()
    assert "not in its transcript yet" in sieve("close", "scout").stderr
    agent.compact()
    assert json.loads(sieve("close", "scout", "--json").stdout)["status"] == "scored"
    for command in ("register", "run"):
        assert "sieve hook install scout" in sieve(command, "scout").stderr


def test_the_agent_waits_only_for_a_reading_of_its_last_context(keeper, agent):
    agent.write(*compaction("first", KILN, preserved=["a"]), turn("b", "user", LATER))
    agent.announce()
    registered = standing_round(keeper.household, "scout").records.before
    assert [claim.text for claim in registered.claims] == [KILN, LATER]
    agent.report(agent.compact())
    assert (report(keeper).compromised, fates(report(keeper))[GLAZE]) == (False, "lost")


def test_a_half_written_summary_is_not_there_yet(agent):
    session = agent.session
    row = json.dumps(compaction("s", KILN)[1])
    with agent.path.open("a") as file:
        file.write(row)
    assert session.compacted_at() is None
    with pytest.raises(InputError):
        session.compaction()


def test_an_opaque_compaction_that_cannot_be_probed_fails_and_says_why(keeper, agent):
    codex = Agent(keeper, "rollout", ROLLOUT[:-1])
    codex.announce()
    codex.write(OPAQUE)
    codex.report(codex.session)

    found = report(keeper)
    assert (found.status, found.before) == ("failed", ())
    assert "Only probes can audit it" in found.reason


@pytest.mark.parametrize("command", ["close", "tick"])
def test_an_opaque_compaction_fails_a_round_that_no_hook_opened(keeper, sieve, command):
    codex = Agent(keeper, "rollout", ROLLOUT[:-1])
    keeper.change(memory=str(codex.path), source=())
    list(tick(keeper.household, keeper.being))
    codex.write(OPAQUE)
    result = sieve(command, "scout")
    assert (report(keeper).status, "opaque" in result.stdout + result.stderr) == ("failed", True)


def test_generic_hooks_seal_first_and_judge_in_the_background(keeper):
    hook("before", "scout", "--wait", "100")
    assert standing_round(keeper.household, "scout").state.has(Sealed)
    keeper.consolidate()
    hook("after", "scout", "--wait", "100")
    keeper.consolidate(BEFORE)  # The capture is taken by now.
    until(lambda: "scout-1 is scored" in logged(keeper))
    assert (fates(report(keeper))[LOST], report(keeper).compromised) == ("lost", False)


def test_a_hook_that_runs_out_of_patience_lets_go_and_its_round_is_compromised(keeper, agent):
    event = json.dumps({"transcript_path": str(agent.path)})
    with keeper.household.lock("scout"):
        hook("before", "scout", "--session", "--wait", "1", stdin=event)
    assert "stopped waiting" in logged(keeper)
    until(lambda: keeper.household.ledger.count(kinds=["session"]))
    assert report(keeper).compromises == (hook_work.LATE,)


def test_an_after_hook_leaves_a_fresh_registration_standing(keeper):
    list(tick(keeper.household, keeper.being))
    hook_work.after(keeper.household, keeper.being, None, lambda: True)
    assert report(keeper).status == "registered"


def test_other_projects_and_side_agents_get_no_round(keeper, agent, tmp_path):
    elsewhere = write_rows(tmp_path / "other.jsonl", [turn("a", "user", KILN)])
    for event in ({"transcript_path": elsewhere}, {"transcript_path": agent.path, "agent_id": "a"}):
        hook("before", "scout", "--session", "--wait", "100", stdin=json.dumps(event, default=str))
    assert (latest_round(keeper.household), logged(keeper)) == (None, "")


@pytest.mark.parametrize(
    ("arguments", "stdin", "complaint"),
    [
        (["before"], "", "called wrongly"),
        (["after", "scout", "--wait", "soon"], "", "called wrongly"),
        (["before", "scout", "--session"], "[1, 2", "not JSON"),
        (["before", "scout", "--session"], '{"transcript_path": "/no/such"}', "No such file"),
        (["after", "scout", "--wait", "100"], "", "There is no household"),
    ],
)
def test_a_hook_that_cannot_work_is_silent_and_logs_why(homes, arguments, stdin, complaint):
    hook(*arguments, stdin=stdin)
    assert complaint in (homes / "household" / LOG_FILE).read_text()


def test_a_broken_store_or_an_unwritable_log_does_not_reach_the_agent(sieve, homes, monkeypatch):
    sieve("init")
    ledger = homes / "household" / "ledger.sqlite"
    ledger.write_bytes(b"not a database" * 100)
    hook("before", "scout", "--wait", "100")
    assert "the before hook failed" in ledger.with_name(LOG_FILE).read_text()
    monkeypatch.setenv("SIEVE_HOME", str(ledger / "under a file"))
    hook("before", "scout")


def test_a_hook_whose_input_never_ends_lets_go_and_has_loaded_nothing_heavy():
    script = (
        "import sys; from sieve.unattended.hooks import serve;"
        "serve('before', 'scout', session=True, patience=0.1);"
        "print({'numpy', 'onnxruntime', 'pydantic', 'sqlalchemy'} & sys.modules.keys())"
    )
    never_closed, writer = os.pipe()
    done = subprocess.run(
        [sys.executable, "-c", script], stdin=never_closed, capture_output=True, timeout=120
    )
    os.close(writer)
    os.close(never_closed)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"set()", b"")
