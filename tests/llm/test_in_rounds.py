"""The models that need no key, as a round's judge and writer and as a trial's consolidator."""

import json
import threading
from contextlib import contextmanager

import pytest

from sieve.llm.inbox import Inbox
from sieve.records.errors import InputError
from sieve.studies.files import to_text
from tests.support.studies import MEMORY, study

PROTOCOL = (
    'controls = { held = 2, foils = 0 }\nprobes = { writer = "%s" }\njudge.name = "lexical"\n'
)


@contextmanager
def answering(name, reply):
    """Answer every request from another thread, and yield the list of them."""
    asked, done, inbox = [], threading.Event(), Inbox(name)

    def serve():
        while not done.wait(0.02):
            for request, text in inbox.requests().items():
                asked.append(text)
                try:
                    inbox.hand_in(request, reply)
                except InputError:
                    inbox.give_up(request, "refused")  # Or the test would wait for an hour.
                    raise

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield asked
    finally:
        done.set()
        thread.join()


def test_a_round_stops_for_its_sheets_and_closes_once_they_are_dealt_with(keeper, sieve):
    assert sieve("register", "scout", "--judge", "sheet").returncode == 0
    keeper.consolidate()
    stops = 0
    while (closed := sieve("close", "scout", "--json")).returncode:
        assert "sieve sheet" in closed.stderr
        assert (stops := stops + 1) < 20
        for request in Inbox("sheet").requests():
            sieve("sheet", "--request", request, "--skip")
    assert stops
    assert json.loads(closed.stdout)["status"] == "scored"
    assert sieve("verify").returncode == 0


def test_a_being_writes_the_cues_over_mcp(keeper, sieve, tmp_path):
    keeper.change(ask="echo no")
    (tmp_path / "written.toml").write_text(PROTOCOL % "mcp")
    sieve("register", "scout", "--protocol", tmp_path / "written.toml")
    keeper.consolidate()
    with answering("mcp", '{"cues": [], "situations": []}') as asked:
        closed = sieve("close", "scout", "--json")
    assert json.loads(closed.stdout)["status"] == "scored"
    assert sum('"cues"' in request for request in asked) == 1
    assert "it gave no usable cue" in closed.stdout


@pytest.mark.parametrize(("model", "sheets"), [("sheet", 2), ("command:echo Fire the kiln.", 0)])
def test_a_trial_consolidates_with_them(keeper, sieve, tmp_path, model, sheets):
    (tmp_path / "study.toml").write_text(to_text(study()))
    assert sieve("study", "join", tmp_path / "study.toml").returncode == 0
    with answering("sheet", MEMORY) as asked:
        tried = sieve("trial", tmp_path / "study.toml", "--model", model, "--json")
    assert (json.loads(tried.stdout)["scored"], len(asked)) == (2, sheets)
    assert "echo" not in tried.stdout


@pytest.mark.parametrize("step", [("register", "scout"), ("amend", "scout", "--reason", "Better.")])
def test_no_command_line_reaches_the_ledger(keeper, sieve, step):
    if step[0] == "amend":
        sieve("register", "scout")
    assert sieve(*step, "--judge", "command:KEY=hunter2 /bin/echo No.").returncode == 0
    keeper.consolidate()
    closed = sieve("close", "scout", "--json")
    assert json.loads(closed.stdout)["status"] == "scored"
    stored = b"".join(file.read_bytes() for file in keeper.household.home.glob("ledger.*"))
    assert b"command:#" in stored
    assert b"hunter2" not in stored + closed.stdout.encode()
