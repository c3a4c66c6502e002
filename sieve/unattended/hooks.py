"""Serve the part of a hook that the agent waits for. It prints nothing and raises nothing.

The work is done by a detached process, so that neither a broken store nor a slow adjudicator can
hold the agent for longer than the hook's patience. That process ends the wait by writing to a pipe.
If the write fails, the hook had given up, which is how a late registration is known for certain.
"""

import json
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from typing import IO, Literal

from sieve.system.console import printable
from sieve.system.paths import LOG_FILE, household_home
from sieve.system.processes import python_command, start

Moment = Literal["before", "after"]

_LARGEST_LOG = 1_000_000
_LARGEST_INPUT = 32_000_000


def serve(moment: Moment, being: str, *, session: bool, patience: float) -> None:
    """Start a hook's work, and wait at most `patience` seconds for what cannot be left for later.

    With `session`, the agent names its transcript in JSON on standard input.
    """
    deadline = time.monotonic() + patience
    try:
        announced = _read_session(deadline) if session else []
        if announced is None:
            return
        command = python_command("sieve.unattended.hook_work", moment, being, *announced)
        with _open_log() as errors:
            worker = start(command, bufsize=0, stdin=DEVNULL, stderr=errors)
        if session and moment == "after":  # The summary is written only once this hook has ended.
            return
        assert worker.stdout is not None
        if _within(deadline, worker.stdout.read, 1) is None:
            log(f"{being}: the {moment} hook stopped waiting after {patience:g} seconds.")
    except Exception as error:
        log(f"{being}: the {moment} hook failed. {error}")


def log(message: str) -> None:
    """Add a line to the household's log, if that can be done."""
    with suppress(OSError, RuntimeError), _open_log() as file:
        line = " ".join(printable(message).splitlines())
        file.write(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC {line}\n".encode(errors="replace"))


def _read_session(deadline: float) -> list[str] | None:
    """Return the transcript and its length; None for a side agent, which has no rounds."""
    given, read = b"", partial(os.read, 0)
    while len(given) < _LARGEST_INPUT and (chunk := _within(deadline, read, 1 << 20)):
        given += chunk
        with suppress(ValueError, LookupError, TypeError):
            event = json.loads(given)
            transcript = Path(event["transcript_path"]).expanduser().absolute()
            if event.get("agent_id"):
                return None
            if "::" in transcript.name:  # A session in a database, which the worker measures.
                return [str(transcript)]
            return [str(transcript), str(transcript.stat().st_size)]
    raise ValueError("Its standard input was not JSON with a transcript_path.")


def _within(deadline: float, read: Callable[[int], bytes], most: int) -> bytes | None:
    """Read, or return None when the time is up. Not every system can poll a pipe."""
    results: list[bytes] = []

    def attempt() -> None:
        with suppress(OSError):
            results.append(read(most))

    reader = threading.Thread(target=attempt, daemon=True)
    reader.start()
    reader.join(max(0, deadline - time.monotonic()))
    return results[0] if results else None


def _open_log() -> IO[bytes]:
    path = household_home() / LOG_FILE
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with suppress(OSError):
        if path.stat().st_size > _LARGEST_LOG:
            path.replace(path.with_suffix(".old.log"))
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab")
