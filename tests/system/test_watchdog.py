"""However Sieve ends, its commands end with it, and no copy of a memory is left."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from sieve.rounds import capture
from sieve.rounds.overview import summaries
from sieve.studies import files
from sieve.system.processes import run_shell, scratch
from sieve.system.settings import to_toml
from tests.support.studies import study

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no watchdog")

STOPS = pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
OWN_SESSION = f"'{sys.executable}' -S -c 'import os, time; os.setsid(); time.sleep(600)'"
LINGER = f"sleep 600 & one=$!; {OWN_SESSION} & echo $$ $one $! >> pids; wait"
"""A shell, its child, and a child in a session of its own, as an agent's tools are."""


def soon(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def joined(keeper, plan):
    """Join a study, and return its file."""
    files.join(keeper.household, plan)
    (file := keeper.memory.with_name("study.toml")).write_bytes(to_toml(plan))
    return str(file)


class Scene:
    """A folder in which commands note their ids, and a temporary folder for Sieve alone."""

    def __init__(self, folder):
        self.folder, self.temporary = folder, folder / "temporary"
        self.temporary.mkdir()
        (folder / "pids").touch()

    @property
    def pids(self):
        return list(map(int, (self.folder / "pids").read_text().split()))

    def start(self, *arguments):
        environment = os.environ | {"TMPDIR": str(self.temporary)}
        return subprocess.Popen([sys.executable, *arguments], env=environment)

    def stop_sieve(self, stop, *arguments):
        """Run Sieve until a command has started, and stop it."""
        process = self.start("-m", "sieve", *arguments)
        try:
            assert soon(lambda: self.pids and os.getsid(self.pids[2]) == self.pids[2])
            process.send_signal(signal.Signals[stop])
            process.wait(60)
        finally:
            process.kill()

    def left(self):
        """Wait for the commands to end and their folders to go; return those that do not."""

        def remaining():
            return [*filter(is_running, self.pids), *self.temporary.rglob("*")]

        soon(lambda: not remaining())
        return remaining()


@pytest.fixture
def scene(keeper):
    scene = Scene(keeper.memory.parent)
    yield scene
    for pid in filter(is_running, scene.pids):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@STOPS
def test_a_consolidation_ends_with_sieve(keeper, scene, stop):
    keeper.change(consolidate=LINGER)
    scene.stop_sieve(stop, "run", "scout")
    assert scene.left() == []


@STOPS
def test_probes_end_with_sieve_and_leave_no_copies(keeper, scene, stop):
    keeper.change(consolidate="true", ask=LINGER, honours_paths=True)
    protocol = scene.folder / "asks.toml"
    protocol.write_text('[probes]\nstages = ["recognition"]\n[judge]\nname = "lexical"\n')
    scene.stop_sieve(stop, "run", "scout", "--protocol", str(protocol))
    assert scene.left() == []


@STOPS
def test_a_trials_consolidations_end_with_sieve(keeper, scene, stop):
    keeper.change(consolidate=LINGER, honours_paths=True)
    scene.stop_sieve(stop, "trial", joined(keeper, study()), "scout", "--jobs", "2")
    assert scene.left() == []
    assert not keeper.household.ledger.count(kinds=["failed"])


def test_a_time_out_reaches_a_child_in_another_session(scene):
    run_shell(LINGER, environment={}, folder=scene.folder, timeout=1)
    assert (len(scene.pids), scene.left()) == (3, [])


def test_a_daemon_that_a_command_leaves_outlives_sieve(keeper, scene, sieve):
    keeper.change(consolidate=f"{OWN_SESSION} >/dev/null 2>&1 & echo $! >> pids")
    assert scene.start("-m", "sieve", "run", "scout").wait() == 0
    time.sleep(0.3)
    assert is_running(scene.pids[0])
    assert not json.loads(sieve("report", "scout", "--json").stdout)["compromised"]


def test_a_background_job_that_soon_ends_is_part_of_the_consolidation(keeper, sieve):
    keeper.change(
        consolidate="(sleep 1; grep -v quince MEMORY.md >new; mv new MEMORY.md) >&- 2>&- &"
    )
    report = json.loads(sieve("run", "scout", "--json").stdout)
    assert (report["before"][-1]["fate"], report["compromised"]) == ("lost", False)


@pytest.mark.parametrize("way", ["run", "staged", "trial"])
def test_a_background_job_that_goes_on_compromises_its_round(
    keeper, scene, sieve, monkeypatch, way
):
    monkeypatch.setattr(capture, "_LINGER_SECONDS", 0.1)
    keeper.change(consolidate="sleep 600 >&- 2>&- & echo $! >> pids", honours_paths=True)
    if way == "trial":
        sieve("trial", joined(keeper, study(prompts={"all": "Keep everything."})), "scout")
    else:
        sieve("run", "scout", *["--staged"] * (way == "staged"))
    [done] = summaries(keeper.household)
    assert (done.status, done.compromised, is_running(scene.pids[0])) == ("scored", True, True)


def test_the_next_run_removes_abandoned_copies_and_no_others(keeper, scene, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(scene.temporary))
    keeper.change(consolidate="true")
    with scratch() as in_use:
        abandoned = scene.temporary / "sieve-scratch-abandoned"
        link = scene.temporary / "sieve-scratch-link"
        link.symlink_to(scene.folder)
        for folder in (in_use, abandoned):
            folder.mkdir(exist_ok=True)
            Path(folder, "MEMORY.md").write_text("Not redacted.")
        assert scene.start("-m", "sieve", "run", "scout").wait() == 0
        assert set(scene.temporary.iterdir()) == {in_use, link}
    assert keeper.memory.exists()
