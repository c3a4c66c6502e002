import os
import signal
import threading
import time
from concurrent.futures import Future

import pytest

from sieve.system.processes import Stopped, run_shell
from sieve.system.workers import Workers, take_done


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


def test_an_interrupt_that_does_not_wake_the_main_thread_still_ends_its_wait():
    """The system may hand a signal to any thread, or deliver it just before a wait begins."""
    release = threading.Event()

    def interrupt_this_thread():
        time.sleep(0.2)
        signal.raise_signal(signal.SIGINT)
        release.wait(60)

    with Workers(1) as pool:
        future = pool.submit(interrupt_this_thread)
        with pytest.raises(KeyboardInterrupt):
            take_done({future})
        assert not future.done()
        release.set()


def test_only_finished_work_is_taken():
    finished, unfinished = Future(), Future()
    finished.set_result(1)
    running = {finished, unfinished}
    assert take_done(running) == {finished}
    assert running == {unfinished}
