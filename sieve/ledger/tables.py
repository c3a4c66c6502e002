"""The ledger's tables as the latest migration leaves them, and their rows as records."""

from pathlib import Path
from typing import Any, TypeAlias

import sqlalchemy as sa
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

from sieve.records.errors import InputError, VerificationError
from sieve.records.ledger import SignedEntry
from sieve.records.sealed import Blob, Envelope
from sieve.system.database import open_database

RawQuery: TypeAlias = sa.Select[*tuple[Any, ...]]
RawRow: TypeAlias = sa.Row[*tuple[Any, ...]]


class LedgerTable(SQLModel, registry=registry()):
    """The base of the ledger's tables, whose metadata holds no other store's."""


class EntryRow(LedgerTable, table=True):
    """One entry. Only `envelope` is signed; the other columns repeat it for looking up."""

    __tablename__ = "entries"
    __table_args__ = (
        sa.Index("entries_by_kind", "kind", "seq"),
        sa.Index("entries_by_being", "being", "seq"),
        sa.Index("entries_by_being_kind", "being", "kind", "seq"),
        sa.Index("entries_by_round", "round", "seq"),
        sa.Index("entries_by_round_kind", "round", "kind", "seq"),
    )

    seq: int = Field(primary_key=True, sa_column_kwargs={"autoincrement": False})
    kind: str = Field(sa_type=sa.Text)
    being: str | None = Field(sa_type=sa.Text)
    round: str | None = Field(sa_type=sa.Text)
    envelope: bytes


class TallyRow(LedgerTable, table=True):
    """How many entries of a kind a being has, so that counting does not slow down with age."""

    __tablename__ = "tallies"

    being: str = Field(primary_key=True, sa_type=sa.Text)
    """Empty for the entries of no being."""
    kind: str = Field(primary_key=True, sa_type=sa.Text)
    entries: int


class BlobRow(LedgerTable, table=True):
    """One blob. Once erased, it keeps only its digest and the number of its tombstone."""

    __tablename__ = "blobs"

    digest: str = Field(primary_key=True, sa_type=sa.Text)
    erased_by: int | None
    salt: str | None = Field(sa_type=sa.Text)
    data: bytes | None


# For Core statements: appending and reading the chain are too frequent to make a model per row.
entries, tallies, blobs = (
    LedgerTable.metadata.tables[name] for name in ("entries", "tallies", "blobs")
)


def open_tables(url_or_path: str | Path) -> sa.Engine:
    """Open a database that has these tables."""
    versions = Path(__file__).with_name("versions")
    return open_database(url_or_path, migrations=versions, version_table="ledger_version")


def select_raw(table: sa.Table) -> RawQuery:
    """Select whole rows. SQLite lets an editor put text where bytes belong, hence the cast."""
    return sa.select(
        *(
            sa.cast(column, sa.LargeBinary).label(column.name)
            if isinstance(column.type, sa.LargeBinary)
            else column
            for column in table.columns
        )
    )


def to_entry(row: RawRow) -> SignedEntry:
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


_BLOB = select_raw(blobs).where(blobs.c.digest == sa.bindparam("digest"))
