"""Let a tick see that it has nothing to do, without opening the ledger or importing the work.

A tick that leaves nothing to do keeps a mark: how every file that it depended on stood before it
looked. Any entry in the ledger about the being removes the mark.
"""

import json
import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from sieve.system.files import private_folder, write_private
from sieve.system.paths import adjudicator_home

WATCH_FOLDER = "watch"
Stats = dict[str, list[int] | None]
"""By path: its times, size and inode, or None if it is not there."""

_PACKAGE = Path(__file__).parents[1]
_LIFE_SECONDS = 6 * 3600
"""What no file shows, such as an adjudicator that is gone, is noticed within this time."""
_SECOND = 10**9


def is_idle(home: Path, being: str) -> bool:
    """Tell whether nothing has changed since a tick left the being with nothing to do."""
    try:
        mark = json.loads(_mark(home, being).read_bytes())
        return (
            mark["setting"] == _setting(home)
            and 0 <= time.time() - mark["time"] < _LIFE_SECONDS
            and all(_stat(path) == stat for path, stat in mark["files"].items())
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def stats_of(paths: Iterable[Path]) -> Stats | None:
    """Note how some files and Sieve's own stand; None if a further write might not show."""
    own = (path for path in _PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)
    plug_ins = (Path(folder) for folder in sys.path if folder.endswith("-packages"))
    stats = {}
    for path in (path for group in (paths, own, plug_ins) for path in group):
        stats[str(path)] = stat = _stat(str(path))
        # Two writes within one step of the file system's clock get the same time.
        if stat and abs(time.time_ns() - stat[0]) < _SECOND * (0.05 if stat[0] % _SECOND else 2):
            return None
    return stats


def mark_idle(home: Path, being: str, stats: Stats) -> None:
    """Keep the mark. The caller holds the being's locks."""
    private_folder(home / WATCH_FOLDER)
    mark = {"setting": _setting(home), "time": time.time(), "files": stats}
    write_private(_mark(home, being), json.dumps(mark).encode())


def wake(home: Path, being: str) -> None:
    """Make the next tick look."""
    _mark(home, being).unlink(missing_ok=True)


def _mark(home: Path, being: str) -> Path:
    return home / WATCH_FOLDER / f"{being}.idle"


def _setting(home: Path) -> list[str]:
    return [str(_PACKAGE), str(home), str(adjudicator_home())]


def _stat(path: str) -> list[int] | None:
    try:
        stat = os.stat(path)  # noqa: PTH116 - making a Path costs more than the call
    except OSError:
        return None
    return [stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino]
