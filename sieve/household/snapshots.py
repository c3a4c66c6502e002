"""Reading a being's texts, and telling an append from a rewrite. Nothing here writes to them."""

import os
import re
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from pathlib import Path

from sieve.judging.versions import derive_version
from sieve.memory.loading import INSTRUCTIONS
from sieve.memory.read import memory_files, read_memory, read_source, read_visible
from sieve.memory.redact import redact
from sieve.memory.spec import Spec
from sieve.records.errors import InputError, OpaqueError
from sieve.records.household import Being
from sieve.records.memory import BACKUP, Claim, Document, Snapshot
from sieve.system import limits
from sieve.system.decoding import normalize, read_file
from sieve.text.sentences import wording

QUIET_SECONDS = 2
"""A rewritten memory must lie still for this long."""
DOUBT_SECONDS = 600
"""And for this long if it is empty, unreadable or looks cut off."""
_DETAILS = re.compile(r"(?:\n(?:date|time|speaker|author|sender): .*)+")
_SHORT = 2 / 3
_ENDS = ("\n", ".", "!", "?", "}", "]")
_RULES = (".claude/rules", "rules")
_NEVER_MEMORY = (".git", ".venv", "node_modules")


def read_own(being: Being) -> Snapshot:
    """Read as much of a being's memory as can be read."""
    if being.opaque:
        return Snapshot(format="opaque", opaque=True)
    if not being.memory:
        raise InputError(f"{being.name} has no memory.", hint="Add it with --memory or --opaque.")
    return read_visible(being.memory)


def read_after(being: Being, before: Snapshot) -> Snapshot:
    """Read the consolidated memory. One that was deleted is empty, which is a finding."""
    try:
        return read_own(being)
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
    if not (gone := new_claims(later, earlier)):
        return later
    return later.replace(
        claims=_numbered((*gone, *later.claims)),
        documents=(*_documents(gone), *later.documents),
        gaps=earlier.gaps or later.gaps,
    )


def new_claims(earlier: Snapshot | None, later: Snapshot | None) -> list[Claim]:
    """List the claims of one reading that another lacks."""
    known = {_passage(claim) for claim in (earlier.claims if earlier else ())}
    return [claim for claim in (later.claims if later else ()) if _passage(claim) not in known]


def without(source: Snapshot, claims: Collection[Claim]) -> Snapshot:
    """Return a source less some of its claims."""
    ids, paths = {claim.id for claim in claims}, {claim.path for claim in claims}
    left = [claim for claim in source.claims if claim.id not in ids]
    whole = (document for document in source.documents if document.path not in paths)
    documents = (*whole, *_documents(claim for claim in left if claim.path in paths))
    return source.replace(claims=_numbered(left), documents=documents)


def written_late(being: Being, claims: Iterable[Claim], lead: float) -> list[Claim]:
    """Pick the source claims that may be no older than the memory's change, less `lead` seconds.

    They are those of files that were written since, but for turns that bear an earlier time.
    """
    began, own = _last_written(being.memory) - lead, set(_files(being.memory))
    files = {path for spec in being.source for path in _files(spec)} - own
    late = tuple(normalize(path.name) for path in files if _written(path) >= began)
    return [
        claim
        for claim in claims
        if claim.path.rpartition("/")[2].startswith(late)
        and not (claim.speaker and claim.key and claim.date and claim.date.timestamp() < began)
    ]


def only_appended(earlier: Snapshot, later: Snapshot) -> bool:
    """Tell whether every claim that the being had is still there, in the same words and context."""
    return not _wordings(earlier) - _wordings(later)


def gained_claims(earlier: Snapshot, later: Snapshot) -> bool:
    """Tell whether a memory holds more than it did. A conversation's turns are no one's claim."""
    is_conversation = later.format not in ("json", "files")
    return any(not (is_conversation and claim.speaker) for claim in new_claims(earlier, later))


@cache
def reader_version() -> str:
    """Return a digest of the code that splits a memory into claims."""
    return derive_version(read_memory.__module__)


def is_read_anew(earlier: Snapshot, later: Snapshot, reader: str | None) -> bool:
    """Tell whether the same text differs only because an upgrade splits or redacts it otherwise."""
    if reader == reader_version() or not earlier.documents:
        return False
    backups = {each.path for each in later.unread if each.why == BACKUP}
    old = {each.path: each.text for each in earlier.documents if each.path not in backups}
    new = {each.path: each.text for each in later.documents}
    if list(old) == [INSTRUCTIONS]:  # The first release read none of its imports and rules.
        new = {path: text for path, text in new.items() if path in old}
    # Nor did it read the dates and authors with which a document of JSON now ends.
    is_keyed = {claim.path for claim in later.claims if claim.key is not None}
    return old.keys() == new.keys() and all(
        new[path] == text or (path in is_keyed and _adds_only_details(text, new[path]))
        for path, stored in old.items()
        for text in [stored if stored == new[path] else redact(stored)[0]]
    )


def _adds_only_details(old: str, new: str) -> bool:
    return new.startswith(old) and bool(_DETAILS.fullmatch(new, len(old)))


def settled_memory(being: Being, before: Snapshot) -> Snapshot | None:
    """Return the memory as it stands, or None if it may be half written."""
    try:
        memory = read_after(being, before)
        if not only_appended(before, memory):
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


def watched_paths(being: Being) -> Iterator[Path]:
    """Yield the files that a look at a being reads, and the folders in which more may appear."""
    if being.prompt:
        yield Path(being.prompt)
    for spec in map(
        Spec.parse, () if being.sessions else filter(None, (being.memory, *being.source))
    ):
        yield from [spec.path] if spec.is_file else _folders(spec)
        if spec.is_instructions:
            yield from (spec.root, spec.root / ".claude")
            for rules in _RULES:
                yield from _folders(Spec(spec.root / rules, ""))
        with suppress(InputError):
            for name in spec.survey():  # A file that is passed over may become readable.
                yield from (spec.root / name, _log_of(spec.root / name))


def _folders(spec: Spec) -> Iterator[Path]:
    depth = spec.pattern.count("/") if spec.pattern and "**" not in spec.pattern else limits.NESTING
    yield spec.root
    for count, (folder, inside, _) in enumerate(os.walk(spec.root, followlinks=True)):
        if count > limits.FILES:
            raise limits.exceeded(str(spec), f"{limits.FILES:,} folders")
        deeper = len(Path(folder).parts) - len(spec.root.parts) < depth
        inside[:] = [name for name in inside if deeper and name not in _NEVER_MEMORY]
        yield from (Path(folder, name) for name in inside)


def _passage(claim: Claim) -> tuple[str, str, str | None]:
    return claim.text, claim.context, claim.speaker


def _numbered(claims: Iterable[Claim]) -> tuple[Claim, ...]:
    return tuple(claim.model_copy(update={"id": f"s{n}"}) for n, claim in enumerate(claims, 1))


def _documents(claims: Iterable[Claim]) -> Iterator[Document]:
    for path, own in groupby(claims, lambda claim: claim.path):
        yield Document(path=path, text="\n".join(claim.text for claim in own))


def _wordings(snapshot: Snapshot) -> Counter[tuple[str, str]]:
    return Counter(
        (wording(claim.context), wording(claim.text)) for claim in snapshot.claims if claim.loaded
    )


def _files(spec: str) -> list[Path]:
    with suppress(InputError):
        return memory_files(spec)
    return []


def _exists(spec: str) -> bool:
    return bool(_files(spec)) or Path(spec).exists()


def _looks_cut_off(before: Snapshot, memory: Snapshot) -> bool:
    old = {document.path: document.text for document in before.documents}
    pairs = [(old.get(each.path, ""), each.text) for each in memory.documents]
    is_start = all(was.startswith(now.rstrip()) for was, now in pairs)
    return not memory.opaque and (
        bool(before.claims and not memory.claims)
        or (is_start and memory.size < _SHORT * before.size)
        or any(was.endswith("\n") and not now.endswith(_ENDS) for was, now in pairs)
    )


def _seconds_at_rest(being: Being) -> float:
    return abs(time.time() - _last_written(being.memory))


def _last_written(spec: str) -> float:
    """Return when a file of a memory last changed; with no files, when its folder did."""
    place = Path(spec)
    folder = (path for path in (place, *place.parents) if path.exists())
    return max(map(_written, _files(spec) or [next(folder)]))


def _written(path: Path) -> float:
    """Return when a file was written, or its database's log; if it has just vanished, now."""
    times = []
    for each in (path, _log_of(path)):
        with suppress(OSError):
            if (stat := each.stat()).st_size or each == path:  # Mere reading makes an empty log.
                times.append(stat.st_mtime)
    return max(times, default=time.time())


def _log_of(path: Path) -> Path:
    return Path(f"{os.path.realpath(path)}-wal")
