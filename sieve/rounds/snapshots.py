"""Reading a being's texts. Nothing here, or anywhere in a round, writes to them."""

from collections import Counter
from pathlib import Path

from sieve.memory.decode import read_file
from sieve.memory.read import memory_files, read_memory, read_source
from sieve.memory.redact import redact
from sieve.memory.sentences import wording
from sieve.records.beings import Being
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot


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


def _wordings(snapshot: Snapshot) -> Counter[tuple[str, str]]:
    return Counter(
        (wording(claim.context), wording(claim.text)) for claim in snapshot.claims if claim.loaded
    )


def _exists(spec: str) -> bool:
    try:
        return bool(memory_files(spec)) or Path(spec).exists()
    except InputError:
        return Path(spec).exists()
