"""Checkpoints while a registration stands, and step 3: the capture. Neither loads a model."""

from datetime import UTC, datetime

from sieve.household.snapshots import joined, read_after, read_notes, read_prompt, read_sources
from sieve.memory.read import read_memory
from sieve.records.errors import OrderError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.records.plans import CAPTURE, Capture
from sieve.records.sealed import Blob
from sieve.rounds.records import PLANNED, RoundRecords, statement_of
from sieve.rounds.round import Round
from sieve.rounds.stamps import stamp
from sieve.sealing.envelopes import digest_of, sign


def checkpoint(standing: Round, being: Being, memory: Snapshot | None = None) -> bool:
    """Make the memory as it is now the round's *before*; return whether anything had changed."""
    records = standing.records
    _require_standing(standing)
    memory = memory or read_memory(being.memory)
    source = joined(_source(records), read_sources(being))
    if memory == records.before and source == _source(records):
        return False
    standing.append("checkpoint", blobs=_blobs(records, memory=memory, source=source))
    return True


def capture(standing: Round, being: Being, after: Snapshot | None = None) -> None:
    """Snapshot the memory, source and notes, and sign their digests. This needs no adjudicator."""
    records, household = standing.records, standing.household
    _require_standing(standing)
    blobs = _blobs(
        records,
        before=records.before,
        after=after or read_after(being, records.before),
        source=joined(_source(records), read_sources(being)),
        notes=read_notes(being),
    )
    prompt = read_prompt(being)
    statement = Capture(
        round=standing.id,
        preregistration=digest_of(statement_of(records.need(PLANNED))),
        # Were the clock set back, the source would seem to be dated after the consolidation.
        time=max(datetime.now(UTC), records.entries[-1].entry.time),
        blobs={name: blob.digest for name, blob in blobs.items()},
        prompt=None if prompt is None else household.token(prompt),
    )
    standing.append("captured", {"statement": sign(statement, household.identity, CAPTURE)}, blobs)


def countersign_capture(captured: Round) -> None:
    """Hand the texts to the adjudicator, which frees the being for its next registration."""
    entry = captured.records.need("captured")
    texts = {name: digest for name, digest in entry.blobs.items() if name != "notes"}
    captured.countersign("capture", statement_of(entry), texts)
    stamp(captured, "captured")


def _require_standing(audited: Round) -> None:
    if audited.records.status != "registered":
        raise OrderError(f"Round {audited.id} is {audited.records.status} already.")


def _source(records: RoundRecords) -> Snapshot | None:
    digest = records.checkpoint.blobs.get("source")
    return records.read(digest, Snapshot) if digest else None


def _blobs(records: RoundRecords, **texts: Snapshot | None) -> dict[str, Blob]:
    """Put texts in blobs; one that is the very text of the last checkpoint keeps its blob."""
    last = records.checkpoint.blobs
    kept = {"memory": last["memory"], "before": last["memory"], "source": last.get("source")}
    return {
        name: records.stored(digest)
        if (digest := kept.get(name)) and records.read(digest, Snapshot) == text
        else Blob.of(text)
        for name, text in texts.items()
        if text is not None
    }
