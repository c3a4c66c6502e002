"""End the children and remove the scratch folders of a process that can no longer do so itself.

`processes` runs this file as a program, and tells it on standard input what there is to clear up.
That input ends when the process does, however it ends. Only the standard library is imported.
"""

import os
import signal
import sys
from contextlib import suppress

BEGIN, DONE = b"+", b"-"
"""A line starts with one of these, and goes on with a child's id or a folder's path in hex."""
FOLDER = b"/"
"""Stands before a path."""


def main() -> None:
    """Wait for the end of the input, then clear up all that was begun and is not done."""
    for stop in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(stop, signal.SIG_IGN)  # A service manager sends these to everybody.
    left: set[bytes] = set()
    for line in sys.stdin.buffer:
        (left.add if line.startswith(BEGIN) else left.discard)(line[1:].strip())
    for child in filter(bytes.isdigit, left):
        kill_tree(int(child))
    for folder in left:
        if folder.startswith(FOLDER):
            remove_folder(os.fsdecode(bytes.fromhex(folder[1:].decode())))


def kill_tree(leader: int) -> None:
    """Kill the session that a child leads, and all that descends from it into other sessions."""
    found: set[int] = set()
    try:
        # A stopped process starts no other, and still shows which are its children.
        while new := _members(leader, found) - found:
            found |= new
            _send(signal.SIGSTOP, new)
    finally:
        _send(signal.SIGKILL, {-leader, *found})


def is_occupied(leader: int) -> bool:
    """Tell whether anything still runs in the session that a child led."""
    return not all(map(_is_zombie, _members(leader, set())))


def remove_folder(folder: str) -> None:
    """Remove a folder as far as can be, also where a command has made part of it read-only."""
    import shutil

    for parent, inner, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in (".", *inner)):
            with suppress(OSError):
                if not os.path.islink(path):
                    os.chmod(path, 0o700)
    shutil.rmtree(folder, ignore_errors=True)


def _members(leader: int, known: set[int]) -> set[int]:
    members = set()
    for process, parent in _parents().items():
        with suppress(OSError):
            if parent in known or os.getsid(process) in (leader, *known):
                members.add(process)
    return members


def _is_zombie(process: int) -> bool:
    """In a container with no init, an orphan that has ended stays in its session for good."""
    return _status(process)[:1] == [b"Z"]


def _status(process: int) -> list[bytes]:
    """Return a process's state, parent and so on; nothing where Linux does not tell them."""
    with suppress(OSError), open(f"/proc/{process}/stat", "rb") as status:
        return status.read().rpartition(b")")[2].split()
    return []


def _parents() -> dict[int, int]:
    """Return the parent of every process."""
    parents = {}
    if sys.platform == "linux":
        with suppress(OSError):
            for name in filter(str.isdigit, os.listdir("/proc")):
                with suppress(IndexError):
                    parents[int(name)] = int(_status(int(name))[1])
        return parents
    with os.popen("/bin/ps -A -o pid= -o ppid=") as table:
        return {int(process): int(parent) for process, parent in map(str.split, table)}


def _send(number: int, processes: set[int]) -> None:
    for process in processes:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(process, number)


if __name__ == "__main__":
    main()
