"""The ledger's tables as the latest migration leaves them, and their rows as records."""

from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa

from sieve.records.errors import InputError, VerificationError
from sieve.records.ledger import SignedEntry
from sieve.records.sealed import Blob, Envelope
from sieve.system.database import open_database

Query: TypeAlias = sa.Select[*tuple[Any, ...]]
Row: TypeAlias = sa.Row[*tuple[Any, ...]]

metadata = sa.MetaData()

# Only `envelope` is signed. The other columns repeat it, so that entries can be looked up.
entries = sa.Table(
    "entries",
    metadata,
    sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("being", sa.Text),
    sa.Column("round", sa.Text),
    sa.Column("envelope", sa.LargeBinary, nullable=False),
    sa.Index("entries_by_kind", "kind", "seq"),
    sa.Index("entries_by_being", "being", "seq"),
    sa.Index("entries_by_being_kind", "being", "kind", "seq"),
    sa.Index("entries_by_round", "round", "seq"),
    sa.Index("entries_by_round_kind", "round", "kind", "seq"),
)

# Counting by index would slow down as the ledger grows. Entries of no being count under "".
tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("being", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("entries", sa.Integer, nullable=False),
)

# An erased blob keeps its digest and the number of its tombstone, and nothing else.
blobs = sa.Table(
    "blobs",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("erased_by", sa.Integer),
    sa.Column("salt", sa.Text),
    sa.Column("data", sa.LargeBinary),
)


def open_tables(url_or_path: str | Path) -> sa.Engine:
    """Open a database that has these tables."""
    versions = Path(__file__).with_name("versions")
    return open_database(url_or_path, migrations=versions, version_table="ledger_version")


def select(table: sa.Table) -> Query:
    """Select whole rows. SQLite lets an editor put text where bytes belong, hence the cast."""
    return sa.select(
        *(
            sa.cast(column, sa.LargeBinary).label(column.name)
            if isinstance(column.type, sa.LargeBinary)
            else column
            for column in table.columns
        )
    )


def to_entry(row: Row) -> SignedEntry:
    """Read a row of `entries`, without checking its signature."""
    try:
        signed = SignedEntry(envelope=Envelope.from_bytes(row.envelope))
        entry = signed.entry
    except (InputError, VerificationError) as error:
        raise VerificationError(f"Entry {row.seq} is damaged and cannot be read.") from error
    if any(getattr(row, key) != getattr(entry, key) for key in ("seq", "kind", "being", "round")):
        raise VerificationError(
            f"Entry {row.seq} is filed under a number, kind, being or round that it does not state."
        )
    return signed


def read_blob(connection: sa.Connection, digest: str) -> Blob | int:
    """Return a blob that matches its digest, or the number of the entry said to have erased it."""
    row = connection.execute(_BLOB, {"digest": digest}).first()
    if row is None or (row.data is None and not isinstance(row.erased_by, int)):
        raise VerificationError(f"Blob {digest} is missing, and no tombstone says why.")
    if row.data is None and row.salt is None:
        return int(row.erased_by)
    try:
        blob = Blob(salt=row.salt, data=row.data)
    except ValueError:
        blob = None
    if blob is None or blob.digest != digest or row.erased_by is not None:
        raise VerificationError(f"Blob {digest} was changed: it does not match its digest.")
    return blob


_BLOB = select(blobs).where(blobs.c.digest == sa.bindparam("digest"))
