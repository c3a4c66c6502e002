"""Start and end child processes, and lend them scratch folders.

Each child leads a session of its own, so that ending it ends its children too. What `running`,
`run_program`, `run_shell` and `scratch` begin is made known to a `watchdog`, which clears it up if
this process dies first. So only a child from a bare `start` outlives Sieve, except on Windows,
which has no watchdog.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from sieve.records.errors import InputError
from sieve.system import watchdog

Process = subprocess.Popen[bytes]

OUTPUT_LIMIT = 1 << 20
"""How many bytes of each stream of a shell command are kept."""

WAKE_SECONDS = 0.2
"""How often a wait for a shell command or a worker wakes. An interrupt that comes just before a
wait, or goes to another thread, is not seen until then."""

_DRAIN_SECONDS = 0.5
_SCRATCH = "sieve-scratch-"
# The shell tells the watchdog of itself, so that there is no moment at which it runs unknown.
_ANNOUNCED = 'echo "+$$" >&0; exec /bin/sh -c "$1" <"$2"'

_shell_commands: set[Process] = set()
_interrupted: set[Process] = set()


class Stopped(KeyboardInterrupt):
    """An interrupt that is no Ctrl-C: nobody is there to wait, or to ask again."""


class ShellResult(NamedTuple):
    """How a command ended and the last `OUTPUT_LIMIT` bytes of what it printed."""

    status: int | None
    """None when it ran out of time."""
    stdout: str
    stderr: str
    truncated: bool = False
    """The beginning of `stdout` was dropped."""
    left_running: bool = False
    """A background job of its own went on for longer than `linger`."""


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
            _WATCHDOG.tell(watchdog.BEGIN + b"%d" % process.pid)
            yield process
        finally:
            end(process, grace=grace)
            _WATCHDOG.tell(watchdog.DONE + b"%d" % process.pid)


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
    linger: float = 0,
) -> ShellResult:
    """Run a keeper's command line, and end it on a time-out or an interrupt.

    What a command that ends by itself leaves running is left alone. If it succeeds, its background
    jobs are waited for, up to `linger` seconds; a daemon, which has a session of its own, is not.
    """
    if folder is not None and not Path(folder).is_dir():
        raise InputError(
            f"The folder {folder}, where the being's commands run, does not exist.",
            hint="Restore it, or add the being again from where it lives now.",
        )
    with scratch() as private:
        # A file, since a pipe would block on a command that never reads its input.
        given = private / "input"
        given.write_bytes(stdin.encode(errors="replace"))
        process = _start_shell(command, given, cwd=folder, env={**os.environ, **environment})
        try:
            _shell_commands.add(process)
            stdout, stderr = _Tail(process.stdout), _Tail(process.stderr)
            status = _wait(process, timeout)
            left_running = status == 0 and linger > 0 and _outlasts(process, linger)
        finally:
            _shell_commands.discard(process)
            if process.returncode is None or process.returncode < 0:  # It did not end by itself.
                _kill(process)
                process.wait()
            _WATCHDOG.tell(watchdog.DONE + b"%d" % process.pid)
    if process in _interrupted:
        _interrupted.discard(process)
        raise Stopped
    deadline = time.monotonic() + _DRAIN_SECONDS
    printed = stdout.text(deadline), stderr.text(deadline)
    return ShellResult(status, *printed, stdout.truncated, left_running)


def end_running_commands(*, until: Callable[[], bool], patience: float = float("inf")) -> None:
    """Interrupt the shell commands of other threads, and any that they start, until they are done.

    In each such thread, `run_shell` raises `Stopped`.
    """
    deadline = time.monotonic() + patience
    while not until() and time.monotonic() < deadline:
        for process in _shell_commands - _interrupted:
            _interrupted.add(process)
            _kill(process)
        time.sleep(0.02)


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """Lend a folder that only its owner can read, and remove it afterwards."""
    import tempfile  # Slow enough to matter to a hook, which never needs it.

    _remove_abandoned(tempfile.gettempdir())
    with stops_as_interrupts(), contextlib.ExitStack() as stack:
        folder = tempfile.mkdtemp(prefix=_SCRATCH)
        name = watchdog.FOLDER + os.fsencode(folder).hex().encode()
        stack.callback(_WATCHDOG.tell, watchdog.DONE + name)
        stack.callback(watchdog.remove_folder, folder)
        _WATCHDOG.tell(watchdog.BEGIN + name)
        with contextlib.suppress(OSError):  # Where nobody can lock it, nobody else removes it.
            stack.enter_context(_locked(folder, wait=True))
        yield Path(folder)


@contextlib.contextmanager
def stops_as_interrupts() -> Iterator[None]:
    """Raise `Stopped` on the first `kill` or closed terminal; a second ends the process at once."""
    stops: list[signal.Signals] = []
    if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
        # Under nohup, or in a program that has handlers of its own, the choice is already made.
        stops = [
            stop
            for stop in (signal.SIGTERM, signal.SIGHUP)
            if signal.getsignal(stop) == signal.SIG_DFL
        ]

    def interrupt(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        raise Stopped

    try:
        for stop in stops:
            signal.signal(stop, interrupt)
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)


def _start_shell(command: str, given: Path, **options: Any) -> Process:
    if sys.platform == "win32":
        with given.open("rb") as file:
            return start(command, shell=True, bufsize=0, stdin=file, **options)
    shell = ["/bin/sh", "-c", _ANNOUNCED, "sh", command, str(given)]
    return start(shell, bufsize=0, stdin=_WATCHDOG.pipe(), **options)


@cache
def _remove_abandoned(parent: str) -> None:
    """Remove the scratch folders that a power cut left, or a kill that took the watchdog too."""
    for folder in Path(parent).glob(f"{_SCRATCH}*"):
        with contextlib.suppress(OSError), _locked(str(folder), wait=False):
            # An empty one may be so new that it is not yet locked.
            if folder.stat().st_uid == os.getuid() and any(folder.iterdir()):
                watchdog.remove_folder(str(folder))


@contextlib.contextmanager
def _locked(folder: str, *, wait: bool) -> Iterator[None]:
    """Hold the lock that shows a scratch folder to be in use, or raise OSError."""
    if sys.platform == "win32":
        raise OSError("A folder cannot be locked.")
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)


def _wait(process: Process, timeout: float) -> int | None:
    # Popen.wait(timeout) polls with ever longer sleeps, which would add to every probe.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    deadline = time.monotonic() + timeout
    while waiter.is_alive() and (left := deadline - time.monotonic()) > 0:
        waiter.join(min(left, WAKE_SECONDS))
    return process.returncode


def _outlasts(ended: Process, seconds: float) -> bool:
    """Wait for what a command has left in its session, and tell whether any of it still runs."""
    deadline = time.monotonic() + seconds
    while sys.platform != "win32" and watchdog.is_occupied(ended.pid):
        if time.monotonic() > deadline:
            return True
        time.sleep(0.05)
    return False


def _kill(process: Process) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        watchdog.kill_tree(process.pid)


class _Watchdog:
    """This process's watchdog, which is started when it is first needed."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._starting = threading.Lock()

    def pipe(self) -> IO[bytes]:
        """Return its standard input."""
        with self._starting:
            if self._process is None or self._process.poll() is not None:
                command = [sys.executable, "-I", "-S", watchdog.__file__]
                quiet = subprocess.DEVNULL
                self._process = start(command, bufsize=0, cwd="/", stdout=quiet, stderr=quiet)
            assert self._process.stdin is not None
            return self._process.stdin

    def tell(self, line: bytes) -> None:
        """Say that something has begun, or is done."""
        if sys.platform != "win32":
            with contextlib.suppress(BrokenPipeError):
                self.pipe().write(line + b"\n")


_WATCHDOG = _Watchdog()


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
