"""Start and end child processes.

Each child leads a session of its own, so that ending it ends its children too. `start` and `end`
are the only way in and out; `running`, `run_program` and `run_shell` pair them.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from sieve.records.errors import InputError

Process = subprocess.Popen[bytes]

OUTPUT_LIMIT = 1 << 20
"""How many bytes of each stream of a shell command are kept."""

_DRAIN_SECONDS = 0.5
_shell_commands: set[Process] = set()


class ShellResult(NamedTuple):
    """How a command ended and the last `OUTPUT_LIMIT` bytes of what it printed."""

    status: int | None
    """None when it ran out of time."""
    stdout: str
    stderr: str
    truncated: bool = False
    """The beginning of `stdout` was dropped."""


def python_command(module: str, *arguments: str) -> list[str]:
    """Return the command that runs a module with this Python."""
    # -P: the working folder may be the being's, and nothing there may stand in for a module.
    return [sys.executable, "-P", "-m", module, *arguments]


def start(command: str | Sequence[str], **options: Any) -> Process:
    """Start a child with `Popen`'s options. By default its three streams are pipes."""
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, start_new_session=True, **pipes | options)


def end(process: Process, *, grace: float = 0) -> None:
    """End a child that still runs, with its children. With `grace`, first ask it to stop."""
    if grace:
        process.terminate()
        _wait(process, grace)
    if process.poll() is None:
        _kill(process)
        process.wait()


@contextlib.contextmanager
def running(command: Sequence[str], *, grace: float = 0, **options: Any) -> Iterator[Process]:
    """Keep a child running for the length of a block."""
    with start(command, **options) as process:
        try:
            yield process
        finally:
            end(process, grace=grace)


def run_program(
    command: Sequence[str], *, stdin: bytes = b"", timeout: float | None = None, **options: Any
) -> tuple[int, bytes, str]:
    """Run a program to its end, and return its exit status, all its output and its complaint."""
    with running(command, **options) as process:
        try:
            output, complaint = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired as error:
            raise TimeoutError(error) from error
    return process.returncode, output, complaint.decode(errors="replace").strip()


def run_shell(
    command: str,
    *,
    environment: Mapping[str, str],
    folder: str | None,
    stdin: str = "",
    timeout: float,
) -> ShellResult:
    """Run a keeper's command line, and end it on a time-out or an interrupt.

    What a command that ends by itself leaves running is left alone, and is not waited for.
    """
    from tempfile import TemporaryFile  # Slow enough to matter to a hook, which never needs it.

    if folder is not None and not Path(folder).is_dir():
        raise InputError(
            f"The folder {folder}, where the being's commands run, does not exist.",
            hint="Restore it, or add the being again from where it lives now.",
        )
    # A file, since a pipe would block on a command that never reads its input.
    with TemporaryFile() as given:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        variables = {**os.environ, **environment}
        process = start(command, shell=True, bufsize=0, cwd=folder, env=variables, stdin=given)
    _shell_commands.add(process)
    try:
        stdout, stderr = _Tail(process.stdout), _Tail(process.stderr)
        with _stops_as_interrupts():
            status = _wait(process, timeout)
    finally:
        _shell_commands.discard(process)
        end(process)
    deadline = time.monotonic() + _DRAIN_SECONDS
    return ShellResult(status, stdout.text(deadline), stderr.text(deadline), stdout.truncated)


def end_running_commands() -> None:
    """End the shell commands of other threads, which an interrupt does not reach."""
    for process in list(_shell_commands):
        _kill(process)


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


def _wait(process: Process, timeout: float) -> int | None:
    # Popen.wait(timeout) polls with ever longer sleeps, which would add to every probe.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    waiter.join(timeout)
    return process.returncode


def _kill(process: Process) -> None:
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
