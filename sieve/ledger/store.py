"""A household's ledger: signed entries, each naming the one before, with text beside them."""

import heapq
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Self

import sqlalchemy as sa
from pydantic_core import to_jsonable_python
from sqlalchemy.orm import aliased
from sqlmodel import Session, col, func, select

from sieve.ledger import tables
from sieve.ledger.chain import check_tables
from sieve.ledger.tables import EntryRow, TallyRow
from sieve.records.base import Record
from sieve.records.errors import InputError, VerificationError
from sieve.records.ledger import ENTRY_TYPE, ERASED, Entry, Head, SignedEntry
from sieve.records.sealed import Blob
from sieve.sealing.envelopes import sign, signer_of
from sieve.sealing.keys import Identity, fingerprint
from sieve.system.database import reading, run_alone, scrub, writing
from sieve.system.files import replacing
from sieve.system.processes import scratch

_PAGE = 256
_SEQ = tables.entries.c.seq
_ENTRIES = tables.select_raw(tables.entries)
_NEWEST = _ENTRIES.order_by(_SEQ.desc()).limit(1)
# Built once: making a statement costs more than running it, and every append runs these.
_ERASED_BY = sa.select(tables.blobs.c.erased_by).where(tables.blobs.c.digest == sa.bindparam("of"))
_COUNT_ONE = (
    tables.tallies.update()
    .where(tables.tallies.c.being == sa.bindparam("whose"))
    .where(tables.tallies.c.kind == sa.bindparam("which"))
    .values(entries=tables.tallies.c.entries + 1)
)


class Ledger:
    """An append-only chain in SQLite or PostgreSQL. Threads and processes may share one."""

    def __init__(self, url_or_path: str | Path, identity: Identity) -> None:
        self.engine = tables.open_tables(url_or_path)
        self._identity = identity

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the database."""
        self.engine.dispose()

    def append(
        self,
        kind: str,
        *,
        being: str | None = None,
        round: str | None = None,  # noqa: A002
        body: Mapping[str, object] | Record = MappingProxyType({}),
        blobs: Mapping[str, Blob] = MappingProxyType({}),
    ) -> SignedEntry:
        """Sign an entry and store it with its blobs, all or nothing."""
        digests = {name: blob.digest for name, blob in blobs.items()}
        with writing(self.engine, "ledger") as connection:
            for name, blob in blobs.items():
                _store_blob(connection, digests[name], blob)
            return self._extend(connection, kind, being, round, body, digests)

    def erase(
        self,
        digests: Collection[str],
        *,
        round: str | None,  # noqa: A002
        being: str | None,
        reason: str,
    ) -> SignedEntry:
        """Destroy blobs, and sign a tombstone so that the chain still verifies."""
        body = {"digests": sorted(set(digests)), "reason": reason}
        with writing(self.engine, "ledger") as connection:
            tombstone = self._extend(connection, ERASED, being, round, body, {})
            erase = tables.blobs.update().values(
                erased_by=tombstone.entry.seq, salt=None, data=None
            )
            for digest in digests:
                if not connection.execute(erase.where(tables.blobs.c.digest == digest)).rowcount:
                    raise InputError(f"The ledger holds no blob {digest}; nothing was erased.")
        scrub(self.engine, tables.blobs)
        return tombstone

    def head(self) -> Head:
        """Return the end of the chain."""
        return _head(self.last())

    def at(self, seq: int) -> SignedEntry | None:
        """Return the entry with this number."""
        with reading(self.engine) as connection:
            row = connection.execute(_ENTRIES.where(tables.entries.c.seq == seq)).first()
        return tables.to_entry(row) if row else None

    def entries(
        self,
        *,
        round: str | None = None,  # noqa: A002
        being: str | None = None,
        kinds: Collection[str] = (),
        newest_first: bool = False,
        limit: int | None = None,
    ) -> Iterator[SignedEntry]:
        """Yield the entries that match every filter. The caller may append meanwhile."""
        # Each query is one range of one index, so that no planner can choose to scan.
        query, columns = _ENTRIES, tables.entries.c
        if round is not None:
            query = query.where(columns.round == round)
        elif being is not None:
            query = query.where(columns.being == being)
        queries = [query.where(columns.kind == kind) for kind in set(kinds)] or [query]
        pages = (self._paged(each, newest_first, min(limit or _PAGE, _PAGE)) for each in queries)
        rows = heapq.merge(*pages, key=lambda row: row.seq, reverse=newest_first)
        matching = (row for row in rows if being in (None, row.being))
        return map(tables.to_entry, islice(matching, limit))

    def last(
        self,
        *,
        round: str | None = None,  # noqa: A002
        being: str | None = None,
        kinds: Collection[str] = (),
    ) -> SignedEntry | None:
        """Return the newest entry that matches every filter."""
        found = self.entries(round=round, being=being, kinds=kinds, newest_first=True, limit=1)
        return next(found, None)

    def count(self, *, being: str | None = None, kinds: Collection[str] = ()) -> int:
        """Count the entries that match every filter."""
        query = select(func.sum(TallyRow.entries))
        if being is not None:
            query = query.where(TallyRow.being == being)
        if kinds:
            query = query.where(col(TallyRow.kind).in_(kinds))
        with reading(self.engine) as connection, Session(connection) as session:
            return session.exec(query).one() or 0

    def unfinished(
        self, *, opened: str, closed: Collection[str], being: str | None = None
    ) -> list[str]:
        """List, oldest first, the rounds with an entry of one kind and none of some others."""
        end = aliased(EntryRow)
        ended = sa.exists().where(col(end.round) == EntryRow.round, col(end.kind).in_(closed))
        query = select(EntryRow.round).where(EntryRow.kind == opened, ~ended).order_by(_SEQ)
        if being is not None:
            query = query.where(EntryRow.being == being)
        with reading(self.engine) as connection, Session(connection) as session:
            return list(dict.fromkeys(filter(None, session.exec(query))))

    def blob(self, digest: str) -> Blob | None:
        """Return a blob, checked against its digest; None if it was erased."""
        with reading(self.engine) as connection:
            found = tables.read_blob(connection, digest)
        return found if isinstance(found, Blob) else None

    def backup(self, path: Path) -> None:
        """Write the ledger, as it stands at one moment, to a new SQLite file."""
        if path.exists():
            raise InputError(f"{path} already exists.", hint="Name a new file for the backup.")
        with replacing(path) as temporary, Ledger(temporary, self._identity) as copy:
            with reading(self.engine) as source, writing(copy.engine, "ledger") as target:
                _copy(source, target)
            run_alone(copy.engine, "PRAGMA journal_mode = DELETE")  # Leaves no log beside it.

    def restore(self, path: Path) -> None:
        """Fill this empty ledger from a backup, which must verify under this ledger's key."""
        with (
            _scratch_copy(path) as copy,
            Ledger(copy, self._identity) as backup,
            reading(backup.engine) as source,
        ):
            if _is_empty(source):
                raise InputError(f"{path} holds no ledger entries, so there is nothing to restore.")
            if fault := next(check_tables(source, public=self._identity.public), None):
                raise VerificationError(f"The backup {path} does not verify. {fault}")
            with writing(self.engine, "ledger") as target:
                if not _is_empty(target):
                    raise InputError(
                        "This ledger already has entries.", hint="Restore into an empty one."
                    )
                _copy(source, target)

    def _extend(
        self,
        connection: sa.Connection,
        kind: str,
        being: str | None,
        round_id: str | None,
        body: Mapping[str, object] | Record,
        digests: dict[str, str],
    ) -> SignedEntry:
        row = connection.execute(_NEWEST).first()
        last = tables.to_entry(row) if row else None
        if last and (owner := signer_of(last.envelope)) != self._identity.public:
            raise InputError(
                f"This ledger belongs to another key, {fingerprint(owner)}.",
                hint="Put that key back, or give this household a ledger of its own.",
            )
        head, now = _head(last), datetime.now(UTC)
        try:
            entry = Entry(
                seq=head.seq + 1,
                previous=head.digest,
                time=max(now, last.entry.time) if last else now,
                kind=kind,
                being=being,
                round=round_id,
                body=to_jsonable_python(body if isinstance(body, Record) else dict(body)),
                blobs=digests,
            )
            envelope = sign(entry, self._identity, ENTRY_TYPE)
        except ValueError as error:
            raise InputError(
                f"The {kind!r} entry holds a value that cannot be signed: a number that is not "
                "finite or not below 2^53, or text that is not Unicode."
            ) from error
        filed = {"seq": entry.seq, "kind": kind, "being": being, "round": round_id}
        connection.execute(tables.entries.insert(), filed | {"envelope": envelope.to_bytes()})
        _tally(connection, being or "", kind)
        return SignedEntry(envelope=envelope)

    def _paged(
        self, query: tables.RawQuery, newest_first: bool, size: int
    ) -> Iterator[tables.RawRow]:
        """Read a page at a time, so that no transaction stays open while the caller works."""
        page = query = query.order_by(_SEQ.desc() if newest_first else _SEQ).limit(size)
        while True:
            with reading(self.engine) as connection:
                rows = connection.execute(page).all()
            yield from rows
            if len(rows) < size:
                return
            reached = rows[-1].seq
            page = query.where(reached > _SEQ if newest_first else reached < _SEQ)


def _head(last: SignedEntry | None) -> Head:
    return Head(seq=last.entry.seq, digest=last.digest) if last else Head()


def _store_blob(connection: sa.Connection, digest: str, blob: Blob) -> None:
    content = {"salt": blob.salt, "data": blob.data, "erased_by": None}
    stored = connection.execute(_ERASED_BY, {"of": digest}).first()
    if stored is None:
        connection.execute(tables.blobs.insert(), content | {"digest": digest})
    elif stored.erased_by is not None:
        connection.execute(tables.blobs.update().where(tables.blobs.c.digest == digest), content)


def _tally(connection: sa.Connection, being: str, kind: str) -> None:
    if not connection.execute(_COUNT_ONE, {"whose": being, "which": kind}).rowcount:
        connection.execute(tables.tallies.insert(), {"being": being, "kind": kind, "entries": 1})


@contextmanager
def _scratch_copy(path: Path) -> Iterator[Path]:
    """Lend a copy of a backup, since opening an older one upgrades it."""
    with scratch() as folder:
        copy = folder / "ledger.db"
        try:
            with (
                closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                source.backup(target)
        except sqlite3.Error as error:
            raise InputError(f"Cannot read the backup {path}: {error}.") from error
        yield copy


def _is_empty(connection: sa.Connection) -> bool:
    return connection.scalar(select(EntryRow.seq).limit(1)) is None


def _copy(source: sa.Connection, target: sa.Connection) -> None:
    """Copy the stored bytes, which must never be made anew."""
    for table, at_once in ((tables.entries, 500), (tables.tallies, 500), (tables.blobs, 8)):
        query = tables.select_raw(table).execution_options(yield_per=at_once)
        with source.execute(query) as result:
            for rows in result.partitions():
                target.execute(table.insert(), [row._asdict() for row in rows])
