import json
import re
import subprocess
import sys

import pytest

from sieve.reports import history as report
from tests.support.histories import bullets, history_of
from tests.support.reports import printed, words_of

GATE = "The north gate is still broken."


class Snapshots:
    """A folder of snapshots, each with one old claim and one new."""

    def __init__(self, folder):
        self.folder, self.count = folder, 0
        folder.mkdir()

    def add(self, count, claim=GATE):
        for _ in range(count):
            self.count += 1
            (self.folder / f"v{self.count}.md").write_text(bullets(claim, f"Day: {self.count}"))


@pytest.fixture
def memory(tmp_path):
    snapshots = Snapshots(tmp_path / "memory")
    snapshots.add(5)
    return snapshots


@pytest.fixture
def gate(sieve, memory):
    return lambda: json.loads(sieve("history", memory.folder, "--json").stdout)["claims"][0]


def test_history_keeps_its_contract_and_makes_no_household(sieve, memory, homes):
    found = json.loads(sieve("history", memory.folder, "--json").stdout)
    assert (found["schema"], found["versions"], found["exploratory"]) == (
        "sieve.history/1",
        5,
        True,
    )
    assert [step["version"] for step in found["steps"]] == [2, 3, 4, 5]
    assert [(each["text"], each["age"]) for each in found["claims"]] == [(GATE, 5), ("Day: 5", 1)]
    assert not (homes / "household").exists()


def test_no_model_is_loaded(memory):
    check = "import atexit, sys; atexit.register(lambda: print('onnxruntime' in sys.modules))"
    command = [sys.executable, "-c", f"{check}; from sieve.cli import main; main()"]
    done = subprocess.run([*command, "history", memory.folder], capture_output=True, check=True)
    assert done.stdout.split()[-1] == b"False"


def test_an_acknowledged_claim_returns_with_its_full_age(sieve, memory, gate):
    done = sieve("acknowledge", memory.folder, "north gate", "--reason", "Saw it.", "--by", "Ines")
    assert "returns in version 10" in done.stdout
    memory.add(4)
    assert (gate()["flagged"], gate()["age"], gate()["quiet_until"]) == (False, 9, 10)
    assert "an assertion, not a measurement" in " ".join(
        sieve("history", memory.folder).stdout.split()
    )
    memory.add(1)
    assert (gate()["flagged"], gate()["age"]) == (True, 10)
    sieve("acknowledge", memory.folder, gate()["fingerprint"], "--reason", "Saw it again.")
    memory.add(1, "The north gate is still badly broken.")
    assert [each["reason"] for each in gate()["acknowledgements"]] == ["Saw it.", "Saw it again."]
    assert gate()["quiet_until"] is None
    assert "Ines asserted at version 5" in sieve("history", memory.folder, "--claim", "gate").stdout


def test_deleting_old_snapshots_does_not_keep_a_claim_quiet(sieve, memory, gate):
    sieve("acknowledge", memory.folder, "gate", "--reason", "Saw it.")
    memory.add(5)
    for number in range(1, 5):
        (memory.folder / f"v{number}.md").unlink()
    assert gate()["flagged"]


def test_an_acknowledgement_outlasts_an_edit_of_the_last_version(sieve, memory, gate):
    sieve("acknowledge", memory.folder, "gate", "--reason", "Saw it.")
    (memory.folder / "v5.md").write_text(bullets(GATE))
    assert gate()["quiet_until"] == 10


@pytest.mark.parametrize(("claim", "reason"), [("gate", " "), ("goat", "Saw it.")])
def test_a_bad_acknowledgement_is_not_recorded(sieve, memory, gate, claim, reason):
    assert sieve("acknowledge", memory.folder, claim, "--reason", reason).returncode == 2
    assert gate()["acknowledgements"] == []


def test_the_page_is_never_written_over_the_memory(sieve, memory):
    assert sieve("history", memory.folder, "--html", memory.folder / "v5.md").returncode == 2
    assert GATE in (memory.folder / "v5.md").read_text()


def test_a_being_has_a_history_in_its_ledger(sieve, keeper):
    keeper.run()
    found = json.loads(sieve("history", keeper.being.name, "--json").stdout)
    assert (found["versions"], found["from_ledger"]) == (2, True)
    assert [claim["age"] for claim in found["claims"]][-3:] == [2, 1, 1]


def test_a_pair_reports_which_text_has_moved(sieve, tmp_path):
    prompt, rules = tmp_path / "prompt.md", tmp_path / "rules.md"
    prompt.write_text("Spray only at dusk.")
    rules.write_text("Spray at dusk. Wear gloves.")

    def moved():
        (found,) = json.loads(sieve("pair", "--json").stdout)["pairs"]
        return [(text["removed"], text["added"], text["missing"]) for text in found["texts"]]

    assert sieve("pair", prompt, rules).returncode == 2
    assert sieve("pair", prompt, prompt, "--read").returncode == 2
    assert "Neither has moved" in sieve("pair", prompt, rules, "--read").stdout
    prompt.write_text("Spray only\nat dusk.\n")
    rules.write_text("Wear gloves. Spray at dawn.")
    assert moved() == [([], [], False), (["Spray at dusk."], ["Spray at dawn."], False)]
    sieve("pair", rules, prompt, "--read")
    prompt.unlink()
    assert moved() == [([], [], True), ([], [], False)]
    sieve("pair", rules, prompt, "--forget")
    assert "No pairs" in sieve("pair").stdout


def test_the_page_links_each_step_and_keeps_text_as_text():
    hostile = "Gate `<img src=x onerror=a()>` is \x1b[2J open."
    history = history_of(bullets(GATE, "Hens lay."), bullets(GATE, hostile), hostile)
    page = report.html(history.replace(memory="<img>"))
    assert not re.search("<img|\x1b", page)
    assert "\x1b" not in printed(report.terminal(history))
    links = set(re.findall(r'href="#(.*?)"', page))
    assert {"step-2", "step-3"} <= links <= set(re.findall(r' id="(.*?)"', page))
    assert "Hens lay." in words_of(page)


@pytest.mark.parametrize("states", [[GATE], [GATE, ""], ["", ""]])
def test_short_and_empty_histories_are_reported(states):
    history = history_of(*states)
    for shown in (printed(report.terminal(history)), words_of(report.html(history))):
        assert "only one version" in shown or "holds no claims" in shown
