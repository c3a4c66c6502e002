import os
import signal
import sys
import threading
import time

import pytest

from sieve.records.errors import InputError
from sieve.system.processes import OUTPUT_LIMIT, run_program, run_shell, running

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="written for a POSIX shell")


def run(command, timeout=60, **options):
    return run_shell(command, **{"environment": {}, "folder": None, **options}, timeout=timeout)


def test_input_and_environment_stay_text(tmp_path):
    text = "$(touch made) `touch made` é"
    result = run('cat; echo "$A" >&2; exit 4', stdin=text, environment={"A": text}, folder=tmp_path)
    assert (result.status, result.stdout, result.stderr) == (4, text, text + "\n")
    assert not list(tmp_path.iterdir())


def test_a_time_out_ends_the_grandchildren_too(tmp_path):
    result = run("(sleep 0.5; touch late) & sleep 30", timeout=0.1, folder=tmp_path)
    time.sleep(0.8)
    assert (result.status, list(tmp_path.iterdir())) == (None, [])


def test_a_lingering_grandchild_holds_nothing_up():
    result = run("sleep 600 & echo $!")
    os.kill(int(result.stdout), signal.SIGKILL)
    assert result.status == 0


def test_output_is_bounded_and_unread_input_blocks_nothing():
    result = run(f"head -c {3 * OUTPUT_LIMIT} /dev/zero; printf end", stdin="x" * OUTPUT_LIMIT)
    assert (len(result.stdout), result.stdout[-3:], result.truncated) == (OUTPUT_LIMIT, "end", True)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="gone"):
        run("true", folder=str(tmp_path / "gone"))


def test_a_program_gives_all_its_output_and_its_complaint():
    given = bytes(2 * OUTPUT_LIMIT)
    assert run_program(["sh", "-c", "cat; echo no >&2; exit 3"], stdin=given) == (3, given, "no")
    with pytest.raises(TimeoutError):
        run_program(["sleep", "600"], timeout=0.01)


@pytest.mark.parametrize(
    ("handler", "grace", "status"), [("exit 7", 60, 7), ("", 0.01, -9), ("exit 7", 0, -9)]
)
def test_a_child_ends_with_its_block_by_asking_or_by_force(handler, grace, status):
    script = f"trap '{handler}' TERM; echo ready; while :; do sleep 0.05; done"
    with running(["sh", "-c", script], grace=grace) as process:
        assert process.stdout.readline() == b"ready\n"
    assert process.returncode == status


def test_an_interrupt_that_goes_to_another_thread_ends_the_command(tmp_path):
    os.mkfifo(started := tmp_path / "started")

    def interrupt_this_thread():
        started.read_text()
        time.sleep(0.2)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt_this_thread).start()
    with pytest.raises(KeyboardInterrupt):
        run("echo > started; sleep 60; touch finished", timeout=600, folder=tmp_path)
    assert not (tmp_path / "finished").exists()
