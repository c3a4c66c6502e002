"""Steps 2 and 3: running or watching the consolidation, and capturing it. No model is loaded."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sieve.household.snapshots import (
    gained_claims,
    is_read_anew,
    joined,
    new_claims,
    only_appended,
    read_after,
    read_notes,
    read_prompt,
    read_sources,
    reader_version,
    settled_memory,
    without,
    written_late,
)
from sieve.probe.channels import is_model
from sieve.probe.copies import being_environment
from sieve.records.entries import (
    Abandoned,
    Captured,
    Checkpointed,
    Consolidated,
    Consolidating,
    Failed,
    SessionNamed,
    SourceGrowth,
)
from sieve.records.errors import ConsolidationError, InputError, OpaqueError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.records.protocol import CAPTURE, Capture
from sieve.records.sealed import Blob
from sieve.rounds.changes import Changes, rows_of
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round
from sieve.rounds.sessions import session_of
from sieve.rounds.stamps import stamp
from sieve.rounds.state import Change
from sieve.sealing.envelopes import sign
from sieve.system.processes import run_shell

LONGEST_COMPACTION = timedelta(minutes=10)
LEFT_RUNNING = (
    "The consolidation command left a background job running, which may write to the memory later."
)
_LINGER_SECONDS = 5
"""How long the background jobs of a consolidation command may outlast it."""
_LEAD_SECONDS = 60
"""How long before its write to the memory a consolidation is taken to have begun."""


@dataclass(frozen=True)
class Sight:
    """What one look at a standing round's memory showed."""

    change: Change
    memory: Snapshot | None = None
    before: Snapshot | None = None
    """A truer reading of the last checkpoint: a transcript lags, and an upgrade may read anew."""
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


def run_command(being: Being, timeout: float, more: Mapping[str, str] | None = None) -> bool:
    """Run the being's own command with `more` variables, and tell whether its jobs all ended."""
    assert being.consolidate is not None
    source = {"SIEVE_SOURCE": "\n".join(being.source)}
    result = run_shell(
        being.consolidate,
        environment={**being_environment(being), **source, **(more or {})},
        folder=being.folder,
        timeout=timeout,
        linger=_LINGER_SECONDS,
    )
    if result.status is None:
        cause = (
            f"The consolidation command was stopped after {timeout:g} seconds. "
            "A protocol's consolidation.timeout_seconds sets that limit."
        )
    elif result.status:
        cause = f"The consolidation command exited with status {result.status}."
    else:
        return not result.left_running
    raise ConsolidationError(cause, output=result.stderr or result.stdout)


def look(standing: Round, being: Being, *, patient: bool = False) -> Sight:
    """Compare the memory with the last checkpoint. With `patient`, let it come to rest first."""
    records = standing.records
    if session := session_of(records):
        if session.compacted_at():
            compaction = session.compaction()
            _check_can_audit(records, being, compaction.after)
            after, before = map(records.in_format, (compaction.after, compaction.before))
            return Sight("rewritten", after, before)
        late = datetime.now(UTC) - standing.state.need(SessionNamed).time > LONGEST_COMPACTION
        overdue = "The compaction that was announced never came." if late else None
        return Sight("unfinished", overdue=overdue)
    memory = (settled_memory if patient else read_after)(being, records.before)
    if memory is None:
        return Sight("unfinished")
    if memory.opaque and not only_appended(records.before, memory):
        _check_can_audit(records, being, memory)
    memory = records.in_format(memory)
    if is_read_anew(records.before, memory, records.checkpoint.body.reader):
        return Sight("appended", memory, memory)
    return Sight("appended" if only_appended(records.before, memory) else "rewritten", memory)


def checkpoint(standing: Round, being: Being, seen: Sight | None = None) -> None:
    """Record what was appended to the memory and the source, if anything. A rewrite is left."""
    records, seen = standing.records, seen or look(standing, being)
    if seen.change != "appended" or seen.memory is None:
        return
    gained = gained_claims(seen.before or records.before, seen.memory)
    source, growth = _source(standing, being, 0 if gained else None)
    blobs = _changes(records, "memory", records.before, seen.memory)
    blobs |= _changes(records, "source", records.source, source)
    if blobs or seen.before:
        body = Checkpointed(settled=not gained, reader=reader_version(), source=growth)
        standing.append(body, blobs)


def capture(standing: Round, being: Being, seen: Sight, over: bool = False) -> None:
    """Snapshot the memory, source and notes, and sign their digests. This needs no adjudicator.

    `over` is the keeper's word that a consolidation has just run.
    """
    records, household = standing.records, standing.household
    source, growth = _source(standing, being, _LEAD_SECONDS if over else 0)
    if being.opaque and not (source and source.claims):
        raise InputError(
            f"{being.name}'s source is empty, so there is nothing to ask it about.",
            hint="Save what it was told there, and close the round again.",
        )
    notes, prompt = read_notes(being), read_prompt(being)
    if seen.memory:
        _check_can_audit(records, being, seen.memory)
    texts = {
        "before": seen.before or records.before,
        "after": seen.memory,
        "source": source,
        "notes": notes and records.in_format(notes),
    }
    blobs = {name: _whole(records, name, text) for name, text in texts.items() if text}
    if records.checkpoint.blobs.get("memory") != blobs["before"].digest:
        whole = Checkpointed(settled=True, reader=reader_version())
        standing.append(whole, {"memory": blobs["before"]})
    statement = Capture(
        round=standing.id,
        preregistration=records.plan_digest,
        # Were the clock set back, the source would seem to be dated after the consolidation.
        time=max(datetime.now(UTC), records.entries[-1].entry.time),
        blobs={name: blob.digest for name, blob in blobs.items()},
        prompt=None if prompt is None else household.token(prompt),
    )
    signed = sign(statement, household.identity, CAPTURE)
    standing.append(Captured(statement=signed, source=growth), blobs)


def hand_over(captured: Round) -> None:
    """Give the adjudicator the captured texts, which frees the being for its next registration."""
    entry = captured.state.need(Captured)
    texts = {name: digest for name, digest in entry.blobs.items() if name != "notes"}
    captured.countersign("capture", entry.body.statement, texts)
    stamp(captured, "captured")


def _check_can_audit(records: RoundRecords, being: Being, memory: Snapshot) -> None:
    """Refuse an opaque memory in a round that cannot be one of probes alone."""
    if not memory.opaque:
        return
    if records.plan.format == 1:
        why = "The round's adjudicator is too old for a round of probes alone."
    elif not records.setting.probed or is_model(being):
        why = "Only probes can audit it, which takes --ask and a protocol with probes."
    else:
        return
    raise OpaqueError(f"The memory is opaque: its provider keeps it encrypted. {why}")


def _source(
    standing: Round, being: Being, lead: float | None
) -> tuple[Snapshot | None, SourceGrowth | None]:
    """Return all that the source has held, less what was written during the consolidation.

    Unless its start was recorded, that is taken to be `lead` seconds before the memory's change.
    With None, the memory has not changed.
    """
    known, source = standing.records.source, read_sources(being)
    source = source and standing.records.in_format(source)
    added = new_claims(known, source)
    if standing.state.has_begun(datetime.now(UTC)):
        return known, SourceGrowth(late=len(added)) if added else None
    if lead is None or source is None or not added or being.opaque:
        return joined(known, source), None
    late = written_late(being, added, lead)
    growth = SourceGrowth(late=len(late), unwatched=len(added) - len(late))
    return joined(known, without(source, late) if late else source), growth


def _changes(
    records: RoundRecords, name: str, old: Snapshot | None, new: Snapshot | None
) -> dict[str, Blob]:
    """Return the blob in which a checkpoint holds a text; none if the text is as it was."""
    if new is None or new == old:
        return {}
    if old is None:
        return {name: Blob.of(new)}
    rows = records.rows(records.chain(name, records.checkpoint.seq))
    return {f"{name}_changes": Blob.of(Changes.between(rows, rows_of(new.model_dump_json())))}


def _whole(records: RoundRecords, name: str, text: Snapshot) -> Blob:
    """Put a text in a blob; one that the round holds whole already keeps its blob."""
    chain = records.chain("memory" if name == "before" else name, records.checkpoint.seq)
    if len(chain) == 1 and records.read(chain[0], Snapshot) == text:
        return records.stored(chain[0])
    return Blob.of(text)
