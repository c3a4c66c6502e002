import os

import pytest

from sieve.system.processes import Stopped, run_shell
from sieve.system.workers import Workers


def test_stopping_ends_a_running_command_and_drops_the_rest(tmp_path):
    os.mkfifo(started := tmp_path / "started")
    options = {"environment": {}, "folder": None, "timeout": 600}
    with Workers(1) as pool:
        first = pool.submit(run_shell, f"echo > {started}; exec sleep 600", **options)
        second = pool.submit((tmp_path / "second").touch)
        started.read_text()
        pool.stop()
    with pytest.raises(Stopped):
        first.result()
    assert second.cancelled()


def test_stopping_an_idle_pool_leaves_other_commands_alone(tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    with Workers(1) as idle, Workers(1) as other:
        idle.submit(int).result()
        running = other.submit(run_shell, f"cat {gate}", environment={}, folder=None, timeout=600)
        with gate.open("w") as pipe:
            idle.stop()
            pipe.write("still here")
        assert running.result().stdout == "still here"
