"""Copying a ledger to a SQLite file and back. Stored bytes are copied, never made anew."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

from sieve.ledger import tables
from sieve.ledger.chain import check_tables
from sieve.records.errors import InputError, VerificationError
from sieve.system.database import reading, run_alone, writing
from sieve.system.files import replacing


def back_up(engine: sa.Engine, path: Path) -> None:
    """Write a ledger to a new file, which appears only once it is whole."""
    if path.exists():
        raise InputError(f"{path} already exists.", hint="Name a new file for the backup.")
    with replacing(path) as temporary, _opened(temporary) as copy:
        with reading(engine) as source, writing(copy, "ledger") as target:
            _copy(source, target)
        run_alone(copy, "PRAGMA journal_mode = DELETE")  # One file, with no log beside it.


def restore(engine: sa.Engine, path: Path, *, public: str) -> None:
    """Check a backup and copy it into an empty ledger, all or nothing."""
    with _scratch_copy(path) as scratch, _opened(scratch) as backup, reading(backup) as source:
        if _is_empty(source):
            raise InputError(f"{path} holds no ledger entries, so there is nothing to restore.")
        if fault := next(check_tables(source, public=public), None):
            raise VerificationError(f"The backup {path} does not verify. {fault}")
        with writing(engine, "ledger") as target:
            if not _is_empty(target):
                raise InputError(
                    "This ledger already has entries.", hint="Restore into an empty one."
                )
            _copy(source, target)


@contextmanager
def _scratch_copy(path: Path) -> Iterator[Path]:
    """Opening an older backup upgrades it, and that must not happen to the keeper's only one."""
    with tempfile.TemporaryDirectory(prefix="sieve-") as folder:
        scratch = Path(folder, "ledger.db")
        try:
            with (
                closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as source,
                closing(sqlite3.connect(scratch)) as target,
            ):
                source.backup(target)
        except sqlite3.Error as error:
            raise InputError(f"Cannot read the backup {path}: {error}.") from error
        yield scratch


@contextmanager
def _opened(path: Path) -> Iterator[sa.Engine]:
    engine = tables.open_tables(path)
    try:
        yield engine
    finally:
        engine.dispose()


def _is_empty(connection: sa.Connection) -> bool:
    return connection.scalar(sa.select(tables.entries.c.seq).limit(1)) is None


def _copy(source: sa.Connection, target: sa.Connection) -> None:
    for table, at_once in ((tables.entries, 500), (tables.tallies, 500), (tables.blobs, 8)):
        query = tables.select(table).execution_options(yield_per=at_once)
        with source.execute(query) as result:
            for rows in result.partitions():
                target.execute(table.insert(), [row._asdict() for row in rows])
