"""Reading a being's texts, and telling an append from a rewrite. Nothing here writes to them."""

import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from sieve.memory.read import memory_files, read_memory, read_source
from sieve.memory.redact import redact
from sieve.records.errors import InputError, OpaqueError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.system.decoding import read_file
from sieve.text.sentences import wording

QUIET_SECONDS = 2
"""A rewritten memory must lie still for this long."""
DOUBT_SECONDS = 600
"""And for this long if it is empty, unreadable or looks cut off."""
_SHORT = 2 / 3
_ENDS = ("\n", ".", "!", "?", "}", "]")


def read_after(being: Being, before: Snapshot) -> Snapshot:
    """Read the consolidated memory. One that was deleted is empty, which is a finding."""
    try:
        return read_memory(being.memory)
    except InputError:
        if _exists(being.memory):
            raise
        return Snapshot(format=before.format)


def read_sources(being: Being) -> Snapshot | None:
    """Read what the consolidation is given. A source may be absent between consolidations."""
    present = [spec for spec in being.source if _exists(spec)]
    if not present:
        return Snapshot(format="text", gaps=True) if being.source else None
    source = read_source(present)
    return source.replace(gaps=source.gaps or len(present) < len(being.source))


def read_notes(being: Being) -> Snapshot | None:
    """Read the notes that the being has saved, if it has any."""
    return read_memory(being.notes) if being.notes and _exists(being.notes) else None


def read_prompt(being: Being) -> str | None:
    """Read the consolidation prompt."""
    return redact(read_file(Path(being.prompt)))[0] if being.prompt else None


def joined(earlier: Snapshot | None, later: Snapshot | None) -> Snapshot | None:
    """Join two readings of a source, since a consolidation often clears away what it has read."""
    if earlier is None or not earlier.claims:
        return later or earlier
    if later is None or not later.claims:
        return earlier
    still = {claim.passage() for claim in later.claims}
    gone = [claim for claim in earlier.claims if claim.passage() not in still]
    if not gone:
        return later
    claims = [claim.replace(id=f"s{n}") for n, claim in enumerate((*gone, *later.claims), 1)]
    paths = {claim.path for claim in gone}
    documents = [document for document in earlier.documents if document.path in paths]
    return later.replace(
        claims=tuple(claims),
        documents=(*documents, *later.documents),
        gaps=earlier.gaps or later.gaps,
    )


def only_appended(earlier: Snapshot, later: Snapshot) -> bool:
    """Whether every claim that the being had is still there, in the same words and context."""
    return not _wordings(earlier) - _wordings(later) or continues(earlier, later)


def continues(shorter: Snapshot, longer: Snapshot) -> bool:
    """Whether each file of one memory is how that file of the other begins, all of it loaded."""
    texts = {document.path: document.text for document in longer.documents}
    return all(claim.loaded for claim in longer.claims) and all(
        texts.get(document.path, "").startswith(document.text.rstrip())
        for document in shorter.documents
    )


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


def _wordings(snapshot: Snapshot) -> Counter[tuple[str, str]]:
    return Counter(
        (wording(claim.context), wording(claim.text)) for claim in snapshot.claims if claim.loaded
    )


def _exists(spec: str) -> bool:
    try:
        return bool(memory_files(spec)) or Path(spec).exists()
    except InputError:
        return Path(spec).exists()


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
