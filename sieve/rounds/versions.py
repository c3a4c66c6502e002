"""A being's memory over time, as its rounds recorded it."""

from collections.abc import Iterator

from sieve.records.memory import Snapshot, Version
from sieve.rounds.household import Household
from sieve.rounds.records import PLANNED


def being_versions(household: Household, name: str) -> Iterator[Version]:
    """Yield each distinct state in the ledger; erased ones are left out."""
    ledger = household.ledger
    previous, number = b"", 0
    for signed in ledger.entries(being=name, kinds=[PLANNED, "checkpoint", "captured"]):
        entry = signed.entry
        captured = entry.kind == "captured"
        memory = ledger.blob(entry.blobs["after" if captured else "memory"])
        if memory is None or memory.data == previous:
            continue
        previous, number = memory.data, number + 1
        source = (
            ledger.blob(entry.blobs["source"]) if captured and "source" in entry.blobs else None
        )
        yield Version(
            number=number,
            snapshot=Snapshot.from_bytes(memory.data),
            label=f"{'after' if captured else 'before'} {entry.round}",
            date=entry.time,
            source=Snapshot.from_bytes(source.data) if source else None,
        )
