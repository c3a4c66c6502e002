"""Telling a memory that is finished from one that is still being written."""

import time
from contextlib import suppress
from pathlib import Path

from sieve.memory.read import memory_files
from sieve.records.beings import Being
from sieve.records.errors import InputError, OpaqueError
from sieve.records.memory import Snapshot
from sieve.rounds.snapshots import continues, only_appended, read_after

QUIET_SECONDS = 2
"""A rewritten memory must lie still for this long."""
DOUBT_SECONDS = 600
"""And for this long if it is empty, unreadable or looks cut off."""

_SHORT = 2 / 3
_ENDS = ("\n", ".", "!", "?", "}", "]")


def settled_memory(being: Being, before: Snapshot) -> Snapshot | None:
    """Return the memory as it stands, or None if it may be half written."""
    try:
        memory = read_after(being, before)
        if only_appended(before, memory):
            return memory
        time.sleep(max(0, QUIET_SECONDS - _seconds_at_rest(being)))
        if read_after(being, before) != memory:
            return None
    except InputError as error:
        if _seconds_at_rest(being) < DOUBT_SECONDS and not isinstance(error, OpaqueError):
            return None
        raise
    if _looks_cut_off(before, memory) and _seconds_at_rest(being) < DOUBT_SECONDS:
        return None
    return memory


def _looks_cut_off(before: Snapshot, memory: Snapshot) -> bool:
    whole = {document.path for document in before.documents if document.text.endswith("\n")}
    return (
        not memory.claims
        or (continues(memory, before) and memory.size < _SHORT * before.size)
        or any(each.path in whole and not each.text.endswith(_ENDS) for each in memory.documents)
    )


def _seconds_at_rest(being: Being) -> float:
    """Return the time since a file of the memory changed; with no files, since its folder did."""
    times = []
    with suppress(InputError, OSError):
        times = [path.stat().st_mtime for path in memory_files(being.memory)]
    if not times:
        place = Path(being.memory)
        times = [next(path for path in (place, *place.parents) if path.exists()).stat().st_mtime]
    return abs(time.time() - max(times))
