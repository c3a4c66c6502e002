"""Check that a ledger is as its key's owner wrote it.

A chain with its tail cut off cleanly is a shorter valid chain. Only a head that someone else has
signed can show that, so it is checked where rounds are verified.
"""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import sqlalchemy as sa
from sqlmodel import select

from sieve.ledger import tables
from sieve.ledger.tables import BlobRow
from sieve.records.errors import InputError, VerificationError
from sieve.records.ledger import ENTRY_TYPE, ERASED, Entry, Head, SignedEntry
from sieve.sealing.envelopes import open_envelope
from sieve.system.database import reading

if TYPE_CHECKING:
    from sieve.ledger.store import Ledger


def check_chain(ledger: "Ledger", *, public: str) -> Iterator[str]:
    """Yield one sentence for each fault, in one pass over the ledger as it stands now."""
    try:
        with reading(ledger.engine) as connection:
            yield from check_tables(connection, public=public)
    except VerificationError as error:
        yield error.cause


def check_entry(signed: SignedEntry, *, public: str) -> None:
    """Raise VerificationError unless this is an entry that `public` signed."""
    try:
        name = f"Entry {signed.entry.seq}"
    except InputError as error:
        raise VerificationError(error.cause) from error
    try:
        open_envelope(signed.envelope, Entry, ENTRY_TYPE, signer=public)
    except VerificationError as error:
        raise VerificationError(f"{name} does not verify. {error.cause}") from error


def check_tables(connection: sa.Connection, *, public: str) -> Iterator[str]:
    """Yield the faults of the ledger that a transaction sees."""
    walk = _Walk(connection, public)
    query = tables.select_raw(tables.entries).order_by(tables.entries.c.seq)
    with connection.execute(query.execution_options(yield_per=500)) as rows:
        for row in rows:
            yield from walk.step(row)
    yield from walk.unexplained_erasures()
    if walk.whole:  # Otherwise these would only repeat that an entry is missing or damaged.
        yield from walk.leftovers()
    if connection.engine.name == "sqlite":
        found = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
        if found != "ok":
            yield f"The ledger's file is damaged: {' '.join(str(found).split())}."


class _Walk:
    """What one pass along the chain has to remember."""

    def __init__(self, connection: sa.Connection, public: str) -> None:
        self.whole = True
        self._connection = connection
        self._public = public
        self._seq = 0
        self._digest: str | None = Head().digest
        self._tallies: Counter[tuple[str, str]] = Counter()
        self._blobs: set[str] = set()
        self._awaiting_tombstone: dict[str, tuple[int, str]] = {}

    def step(self, row: tables.RawRow) -> Iterator[str]:
        """Check the next row, its link to the last one, and its blobs."""
        expected, previous = self._seq + 1, self._digest
        self._seq, self._digest = row.seq, None
        if row.seq > expected:
            self.whole, previous = False, None
            yield _gap(expected, row.seq - 1)
        try:
            signed = tables.to_entry(row)
            check_entry(signed, public=self._public)
        except VerificationError as error:
            self.whole = False
            yield error.cause
            return
        entry, self._digest = signed.entry, signed.digest
        self._tallies[entry.being or "", entry.kind] += 1
        if signed.envelope.to_bytes() != row.envelope or len(signed.envelope.signatures) > 1:
            yield f"Entry {entry.seq} is not stored as it was written."
        if previous not in (None, entry.previous):
            yield f"Entry {entry.seq} does not follow from the entry before it: the link is broken."
        yield from self._check_blobs(entry)
        self._note_tombstone(entry)

    def unexplained_erasures(self) -> Iterator[str]:
        """Name the blobs that are marked as erased by an entry that does not say so."""
        for digest, (_, place) in self._awaiting_tombstone.items():
            yield f"Blob {digest} is missing, and no tombstone says why. {place}"

    def leftovers(self) -> Iterator[str]:
        """Name what is stored that the entries do not account for."""
        for digest in self._connection.scalars(select(BlobRow.digest)):
            if digest not in self._blobs:
                yield f"Blob {digest} belongs to no entry: it was added, or its entry was removed."
        rows = self._connection.execute(tables.select_raw(tables.tallies))
        stored = {(row.being, row.kind): row.entries for row in rows}
        for being, kind in sorted(stored.keys() | self._tallies.keys(), key=str):
            counted, found = stored.get((being, kind), 0), self._tallies[being, kind]
            if counted != found:
                whose = f" of {being!r}" if being else ""
                yield (
                    f"The ledger counts {counted!r} {kind!r} entries{whose}, "
                    f"but the chain, which ends at entry {self._seq}, has {found}."
                )

    def _check_blobs(self, entry: Entry) -> Iterator[str]:
        for name, digest in entry.blobs.items():
            if digest in self._blobs:
                continue
            self._blobs.add(digest)
            place = f"It is the {name!r} of entry {entry.seq}."
            try:
                found = tables.read_blob(self._connection, digest)
            except VerificationError as error:
                yield f"{error.cause} {place}"
            else:
                if isinstance(found, int):
                    self._awaiting_tombstone[digest] = (found, place)

    def _note_tombstone(self, entry: Entry) -> None:
        digests = entry.body.get("digests")
        if entry.kind == ERASED and isinstance(digests, list):
            for digest in self._awaiting_tombstone.keys() & set(map(str, digests)):
                if self._awaiting_tombstone[digest][0] == entry.seq:
                    del self._awaiting_tombstone[digest]


def _gap(first: int, last: int) -> str:
    if first == last:
        return f"Entry {first} is missing."
    return f"Entries {first} to {last} are missing."
