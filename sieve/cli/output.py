"""Results go to standard output; progress, notices and errors go to standard error."""

import errno
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sieve.system.console import Progress, printable

if TYPE_CHECKING:
    from rich.console import Console, RenderableType

    from sieve.records.base import Record
    from sieve.reports.patch import Patch

_SECONDS_BETWEEN_LINES = 10
_FILE_FOR_FOLDER = "Check the path: a file stands where a folder is needed."
_NEXT_STEPS: dict[int | None, str] = {
    errno.ENOENT: "Check the path.",
    errno.EISDIR: "Name a file, not a folder.",
    errno.ENOTDIR: _FILE_FOR_FOLDER,
    errno.EEXIST: _FILE_FOR_FOLDER,
    errno.EACCES: "Check its permissions, or name another place.",
    errno.EROFS: "Name a place that can be written to.",
    errno.ENOSPC: "Make room on the disk, and try again.",
}


def console(*, stderr: bool = False) -> "Console":
    """Return a console that takes no markup from the strings it prints."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(renderable: "RenderableType") -> None:
    """Print a report."""
    console().print(renderable)


def say(message: str) -> None:
    """Print a plain result."""
    print(printable(message))


def print_json(record: "Record") -> None:
    """Print a record as one JSON object, in UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(record.model_dump_json().encode() + b"\n")
    sys.stdout.buffer.flush()


def notice(message: str) -> None:
    """Tell the user something that is not the result."""
    print(printable(message), file=sys.stderr)


def complain(error: Exception) -> None:
    """Print an error's cause and the next step."""
    if isinstance(error, OSError) and error.strerror:
        notice(f"error: {error.strerror}" + (f": {error.filename}" if error.filename else ""))
        if step := _NEXT_STEPS.get(error.errno):
            notice(step)
    else:
        notice(f"error: {error}")


def write_file(path: Path, content: str | bytes) -> None:
    """Write a report and say where it is."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        path.write_text(content, encoding="utf-8")
    notice(f"Wrote {path}")


def write_patch(path: Path, patch: "Patch") -> None:
    """Write a patch, and say how to apply it. It is private, since its context is not redacted."""
    import shlex

    from sieve.scoring.phrases import counted

    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.write_bytes(patch.to_bytes())
    for remark in patch.remarks():
        notice(remark)
    if not patch.restored:
        notice(f"There is nothing to put back, so {path} is empty.")
        return
    command = ["git", "apply", str(path)]
    if patch.folder != Path.cwd().resolve():
        command = ["git", "-C", str(patch.folder), "apply", str(path.absolute())]
    notice(f"Wrote {path}, which puts back {counted(patch.restored, 'claim')}.")
    notice(f"Read it, then run: {shlex.join(command)}")


@contextmanager
def progress() -> Iterator[Progress]:
    """Show progress: bars on a terminal, and an occasional line in a log."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False
    ) as display:
        tasks: dict[str, bars.TaskID] = {}

        def update(task: str, done: int, total: int | None) -> None:
            if task not in tasks:
                tasks[task] = display.add_task(printable(task))
            display.update(tasks[task], completed=done, total=total)

        yield update


def _progress_lines() -> Progress:
    last = time.monotonic()

    def update(task: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            notice(f"{task}: {done}" + (f" of {total}" if total else ""))

    return update
