"""Change one file, several files of a folder, or a database, in a step that no kill can split.

The replacement is built aside, and a journal says where, so that `clear_up` can follow a crash.
Each function calls `check` at the last moment, and changes nothing if that raises.
"""

import ctypes
import errno
import os
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from stat import S_ISREG

from sieve.system import limits
from sieve.system.files import SWAP_SUFFIX, flush, write_private
from sieve.system.watchdog import remove_folder

Changes = Mapping[Path, Path | None]
"""For each file to be changed, the file that has its new content; None deletes it."""

_BUSY_SECONDS = 10
_LINUX_CWD, _EXCHANGE = -100, 2


def swap_files(changes: Changes, journal: Path, check: Callable[[], None]) -> None:
    """Make all the changes or none. Files keep their owner and permissions."""
    for path in changes:
        if path.exists() and path.stat().st_nlink > 1:
            raise OSError(f"{path} has other hard links, which would keep the old text")
    target = Path(os.path.commonpath(list(changes)))
    while not target.parent.exists():
        target = target.parent
    aside = target.with_name(f".{target.name[:100]}{SWAP_SUFFIX}")
    write_private(journal, os.fsencode(aside))
    remove_folder(str(aside))
    if target.is_dir():
        _swap_folder(target, aside, changes, check)
    elif any(changes.values()):
        _build(changes, target, aside)
        check()
        aside.replace(target)
    else:
        check()
        target.unlink()
    flush(target.parent)


def swap_database(
    live: Path, new: Path, journal: Path, check: Callable[[sqlite3.Connection], None]
) -> None:
    """Give a SQLite database another's content in one transaction, which open connections see."""
    write_private(journal, b"")
    checked = False

    def stepped(status: int, _left: int, _total: int) -> None:
        nonlocal checked
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise sqlite3.OperationalError("database is locked")
        if not checked:  # The first page is written, so no other writer can get in.
            with closing(sqlite3.connect(live)) as reader:
                check(reader)
            checked = True

    try:
        with (
            closing(sqlite3.connect(live, _BUSY_SECONDS)) as target,
            closing(sqlite3.connect(new)) as source,
        ):
            if target.execute("PRAGMA journal_mode").fetchone() != ("wal",):
                # Without a write-ahead log, a writer locks out readers: it must check for itself.
                target.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
                check(target)
                checked = True
            source.backup(target, pages=1, progress=stepped)
    except sqlite3.Error as error:
        raise OSError(f"{live}: {error}") from error


def clear_up(journal: Path, rescued: Path) -> None:
    """Remove what a swap left aside. A folder's files that exist nowhere else go to `rescued`."""
    if not (written := journal.read_bytes()):
        return
    aside = Path(os.fsdecode(written))
    for name, status in _listing(aside):
        if status.st_nlink == 1 and S_ISREG(status.st_mode):
            (rescued / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(aside / name, rescued / name)
    if aside.is_dir():
        remove_folder(str(aside))
    elif aside.exists():
        aside.unlink()


def _swap_folder(folder: Path, twin: Path, changes: Changes, check: Callable[[], None]) -> None:
    """Put a changed twin in a folder's place, change the folder itself, and put it back.

    The twin's other files are hard links, so writing to them goes on undisturbed. The folder
    returns because shells, agents and file watchers hold on to it, and not to its name.
    """
    if os.path.ismount(folder):
        raise OSError(f"several files change in {folder}, which is a mount point")
    if next(islice(_listing(folder), limits.FILES, None), None):
        raise OSError(f"several files change in {folder}, which holds over {limits.FILES:,}")
    shutil.copytree(folder, twin, symlinks=True, copy_function=os.link)
    _build(changes, folder, twin)
    placed = {name: status.st_ino for name, status in _listing(twin)}
    check()
    _exchange(folder, twin)
    flush(folder.parent)
    _mirror([path.relative_to(folder) for path in changes], folder, twin)
    _exchange(folder, twin)
    # Others may have made, replaced or deleted files in the twin while it stood in.
    found = {name: status.st_ino for name, status in _listing(twin)}
    touched = [name for name in placed | found if placed.get(name) != found.get(name)]
    _mirror(touched, twin, folder)
    remove_folder(str(twin))


def _build(changes: Changes, target: Path, aside: Path) -> None:
    """Make the changes under `aside` in place of `target`, and see them on the disk."""
    for path, content in changes.items():
        built = aside / path.relative_to(target)
        built.unlink(missing_ok=True)
        if content:
            _make_folder(built.parent)
            built.touch(0o600, exist_ok=False)
            shutil.copyfile(content, built)
            flush(built)
            if path.exists():
                _own_like(path, built)
                shutil.copystat(path, built)
                os.utime(built)
            else:
                with suppress(PermissionError):
                    _own_like(built.parent, built)
                shutil.copymode(content, built)
    for inside, _, _ in os.walk(aside):
        if (original := target / Path(inside).relative_to(aside)).exists():
            with suppress(PermissionError):
                _own_like(original, Path(inside))
        flush(Path(inside))


def _mirror(names: list[Path], origin: Path, folder: Path) -> None:
    """Make some of a folder's files the same files as in another, or as absent."""
    for name in names:
        path = folder / name
        if os.path.lexists(origin / name):
            _make_folder(path.parent)
            link = path.with_name(SWAP_SUFFIX)
            os.link(origin / name, link, follow_symlinks=False)
            link.replace(path)
        else:
            path.unlink(missing_ok=True)
        if path.parent.exists():
            flush(path.parent)


def _make_folder(path: Path) -> None:
    if not path.exists():
        _make_folder(path.parent)
        path.mkdir()
        with suppress(PermissionError):
            _own_like(path.parent, path)


def _own_like(model: Path, path: Path) -> None:
    wanted, has = model.stat(), path.stat()
    if sys.platform != "win32" and (wanted.st_uid, wanted.st_gid) != (has.st_uid, has.st_gid):
        try:
            os.chown(path, wanted.st_uid, wanted.st_gid)
        except PermissionError:
            raise PermissionError(f"{model} would lose its owner or its group") from None


def _listing(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                yield path.relative_to(folder), path.lstat()


def _exchange(one: Path, other: Path) -> None:
    """Have two folders trade names in one system call, which Python does not offer."""
    system = None if sys.platform == "win32" else ctypes.CDLL(None, use_errno=True)
    first, second = os.fsencode(one), os.fsencode(other)
    if call := getattr(system, "renameat2", None):
        error = call(_LINUX_CWD, first, _LINUX_CWD, second, _EXCHANGE) and ctypes.get_errno()
    elif call := getattr(system, "renamex_np", None):
        error = call(first, second, _EXCHANGE) and ctypes.get_errno()
    else:
        error = errno.ENOSYS
    if error:
        raise OSError(
            f"several files change in {one}, and the system cannot exchange that folder for "
            f"another ({os.strerror(error)})"
        )
