"""Run a keeper's command line so that it can neither hang Sieve nor outlive its time."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sieve.records.errors import InputError

OUTPUT_LIMIT = 1 << 20
"""How many bytes of each stream are kept."""

_DRAIN_SECONDS = 0.5
_running: set["subprocess.Popen[bytes]"] = set()


@dataclass(frozen=True)
class ShellResult:
    """How a command ended and the last `OUTPUT_LIMIT` bytes of what it printed."""

    status: int | None
    """None when it ran out of time."""
    stdout: str
    stderr: str
    truncated: bool = False
    """The beginning of `stdout` was dropped."""


def run_shell(
    command: str,
    *,
    environment: Mapping[str, str],
    folder: str | None,
    stdin: str = "",
    timeout: float,
) -> ShellResult:
    """Run `command`, and end it with all its children on a time-out or an interrupt.

    What a command that ends by itself leaves running is left alone, and is not waited for.
    """
    if folder is not None and not Path(folder).is_dir():
        raise InputError(
            f"The folder {folder}, where the being's commands run, does not exist.",
            hint="Restore it, or add the being again from where it lives now.",
        )
    process = _start(command, environment, folder, stdin)
    _running.add(process)
    try:
        stdout, stderr = _Tail(process.stdout), _Tail(process.stderr)
        with _stops_as_interrupts():
            status = _wait(process, timeout)
    finally:
        _running.discard(process)
        if process.poll() is None:
            _kill(process)
            process.wait()
    deadline = time.monotonic() + _DRAIN_SECONDS
    return ShellResult(status, stdout.text(deadline), stderr.text(deadline), stdout.truncated)


def end_running_commands() -> None:
    """End the commands of other threads, which an interrupt does not reach."""
    for process in list(_running):
        _kill(process)


def _start(
    command: str, environment: Mapping[str, str], folder: str | None, stdin: str
) -> "subprocess.Popen[bytes]":
    # A file, since a pipe would block on a command that never reads its input.
    with tempfile.TemporaryFile() as given:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        return subprocess.Popen(
            command,
            shell=True,
            bufsize=0,
            cwd=folder,
            env={**os.environ, **environment},
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )


@contextlib.contextmanager
def _stops_as_interrupts() -> Iterator[None]:
    """Take `kill` and a closed terminal as Ctrl-C: neither reaches a command's own session."""
    stops: list[signal.Signals] = []
    if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        # Under nohup, or in a program that has handlers of its own, the choice is already made.
        stops = [
            stop
            for stop in (signal.SIGTERM, signal.SIGHUP)
            if signal.getsignal(stop) == signal.SIG_DFL
        ]
    try:
        for stop in stops:
            signal.signal(stop, signal.default_int_handler)
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)


def _wait(process: "subprocess.Popen[bytes]", timeout: float) -> int | None:
    # Popen.wait(timeout) polls with ever longer sleeps, which would add to every probe.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    waiter.join(timeout)
    return process.returncode


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)


class _Tail:
    """Drains a pipe in the background and keeps its end."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        assert pipe is not None
        self.truncated = False
        self._kept = bytearray()
        self._reader = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._reader.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := pipe.read(1 << 16):
                self._kept += chunk
                if len(self._kept) > OUTPUT_LIMIT:
                    del self._kept[:-OUTPUT_LIMIT]
                    self.truncated = True

    def text(self, deadline: float) -> str:
        """Return what has come by `deadline`: a grandchild may hold the pipe open for ever."""
        self._reader.join(max(0, deadline - time.monotonic()))
        return bytes(self._kept).decode(errors="replace")
