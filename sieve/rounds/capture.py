"""Steps 2 and 3: running or watching the consolidation, and capturing it. No model is loaded."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sieve.household.snapshots import (
    joined,
    only_appended,
    read_after,
    read_notes,
    read_prompt,
    read_sources,
    settled_memory,
)
from sieve.memory.read import read_memory
from sieve.probe.copies import being_environment
from sieve.records.entries import (
    Abandoned,
    Captured,
    Checkpointed,
    Consolidated,
    Consolidating,
    Failed,
    SessionNamed,
)
from sieve.records.errors import ConsolidationError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.records.protocol import CAPTURE, Capture
from sieve.records.sealed import Blob
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round
from sieve.rounds.sessions import session_of
from sieve.rounds.stamps import stamp
from sieve.rounds.state import Change
from sieve.sealing.envelopes import sign
from sieve.system.processes import run_shell

LONGEST_COMPACTION = timedelta(minutes=10)


@dataclass(frozen=True)
class Sight:
    """What one look at a standing round's memory showed."""

    change: Change
    memory: Snapshot | None = None
    before: Snapshot | None = None
    """What a session held when it was compacted: its transcript may have lagged till then."""
    overdue: str | None = None
    """Why the consolidation will not come any more."""


@contextmanager
def consolidating(standing: Round, being: Being) -> Iterator[None]:
    """Record the start and the end of a consolidation. An error closes the round, and goes on."""
    checkpoint(standing, being)
    standing.append(Consolidating())
    try:
        yield
    except ConsolidationError as error:
        standing.end(Failed(reason=error.cause), output=error.output)
        raise
    except BaseException as error:
        cause = "an interrupt" if isinstance(error, KeyboardInterrupt) else type(error).__name__
        # A trial runs an abandoned round again, and never a failed one.
        ending = Abandoned if standing.records.plan.study else Failed
        standing.end(ending(reason=f"The consolidation was stopped by {cause}."), output=str(error))
        raise
    standing.append(Consolidated())


def run_command(being: Being, timeout: float) -> None:
    """Run the being's own consolidation command."""
    assert being.consolidate is not None
    result = run_shell(
        being.consolidate,
        environment=being_environment(being) | {"SIEVE_SOURCE": "\n".join(being.source)},
        folder=being.folder,
        timeout=timeout,
    )
    if result.status is None:
        cause = (
            f"The consolidation command was stopped after {timeout:g} seconds. "
            "A protocol's consolidation.timeout_seconds sets that limit."
        )
    elif result.status:
        cause = f"The consolidation command exited with status {result.status}."
    else:
        return
    raise ConsolidationError(cause, output=result.stderr or result.stdout)


def look(standing: Round, being: Being, *, patient: bool = False) -> Sight:
    """Compare the memory with the last checkpoint. With `patient`, let it come to rest first."""
    records = standing.records
    if session := session_of(records):
        if session.compacted_at():
            compaction = session.compaction()
            return Sight("rewritten", compaction.after, compaction.before)
        late = datetime.now(UTC) - standing.state.need(SessionNamed).time > LONGEST_COMPACTION
        overdue = "The compaction that was announced never came." if late else None
        return Sight("unfinished", overdue=overdue)
    memory = (settled_memory if patient else read_after)(being, records.before)
    if memory is None:
        return Sight("unfinished")
    return Sight("appended" if only_appended(records.before, memory) else "rewritten", memory)


def checkpoint(standing: Round, being: Being, memory: Snapshot | None = None) -> None:
    """Make the memory as it is now the round's *before*, if it or the source has changed."""
    records = standing.records
    memory = memory or read_memory(being.memory)
    source = joined(_source(records), read_sources(being))
    if memory != records.before or source != _source(records):
        standing.append(Checkpointed(), _blobs(records, memory=memory, source=source))


def capture(standing: Round, being: Being, seen: Sight) -> None:
    """Snapshot the memory, source and notes, and sign their digests. This needs no adjudicator."""
    records, household = standing.records, standing.household
    if seen.before:
        checkpoint(standing, being, seen.before)
    blobs = _blobs(
        records,
        before=records.before,
        after=seen.memory,
        source=joined(_source(records), read_sources(being)),
        notes=read_notes(being),
    )
    prompt = read_prompt(being)
    statement = Capture(
        round=standing.id,
        preregistration=records.plan_digest,
        # Were the clock set back, the source would seem to be dated after the consolidation.
        time=max(datetime.now(UTC), records.entries[-1].entry.time),
        blobs={name: blob.digest for name, blob in blobs.items()},
        prompt=None if prompt is None else household.token(prompt),
    )
    standing.append(Captured(statement=sign(statement, household.identity, CAPTURE)), blobs)


def hand_over(captured: Round) -> None:
    """Give the adjudicator the captured texts, which frees the being for its next registration."""
    entry = captured.state.need(Captured)
    texts = {name: digest for name, digest in entry.blobs.items() if name != "notes"}
    captured.countersign("capture", entry.body.statement, texts)
    stamp(captured, "captured")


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
