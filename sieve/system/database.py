"""Open a store on SQLite or PostgreSQL, with transactions that mean the same on both."""

import hashlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import sqlalchemy as sa

from sieve.records.errors import (
    InputError,
    SieveError,
    UnavailableError,
    VerificationError,
    missing_extra,
)

_PATIENCE_SECONDS = 60
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")
_ONE_THREAD = threading.Lock()


def open_database(url_or_path: str | Path, *, migrations: Path, version_table: str) -> sa.Engine:
    """Open a store, creating or upgrading it if need be.

    `migrations` is a folder of Alembic revisions, named `0001_what.py` for revision "0001".
    """
    engine = _engine(url_or_path)
    known = sorted(file.name[:4] for file in migrations.glob("[0-9][0-9][0-9][0-9]_*.py"))
    try:
        with reading(engine) as connection:
            current = _is_current(connection, version_table, known)
        if engine.name == "sqlite":
            _keep_a_log(engine)
        if not current:
            with _ONE_THREAD, writing(engine, "migrations") as connection:
                if not _is_current(connection, version_table, known):
                    _upgrade(connection, migrations, version_table)
    except BaseException:
        engine.dispose()
        raise
    return engine


@contextmanager
def reading(engine: sa.Engine) -> Iterator[sa.Connection]:
    """Read the store as it stood at one moment, without holding up writers."""
    with _explained(engine), engine.connect() as connection:
        if engine.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


@contextmanager
def writing(engine: sa.Engine, lock: str) -> Iterator[sa.Connection]:
    """Write all or nothing, while nobody else in any process writes under the same `lock`."""
    with _explained(engine), engine.connect() as connection:
        if engine.name == "postgresql":
            # A server's stricter default would hide what was written during the wait for the lock.
            connection.execution_options(isolation_level="READ COMMITTED")
        with connection.execution_options(begin="BEGIN IMMEDIATE").begin():
            if engine.name == "postgresql":
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(advisory_key(lock))))
            yield connection


def advisory_key(lock: str) -> sa.BindParameter[int]:
    """Return the number by which PostgreSQL knows a lock of this name."""
    number = int.from_bytes(hashlib.sha256(lock.encode()).digest()[:8], signed=True)
    return sa.literal(number, sa.BigInteger)


def scrub(engine: sa.Engine, table: sa.Table) -> None:
    """Rewrite the files that held a table's deleted bytes."""
    if engine.name == "postgresql":
        run_alone(engine, f'VACUUM FULL "{table.name}"')
        return
    run_alone(engine, "VACUUM")
    if run_alone(engine, "PRAGMA wal_checkpoint(TRUNCATE)"):
        raise UnavailableError(
            f"Another process is reading {_name(engine)}, so deleted text is still in its log.",
            hint="Erase again when that process has finished.",
        )


def run_alone(engine: sa.Engine, statement: str) -> object:
    """Run a statement that no transaction may surround, and return its first value."""
    with _explained(engine), engine.connect() as connection:
        if engine.name == "postgresql":
            connection.execution_options(isolation_level="AUTOCOMMIT")
        result = connection.execution_options(begin=None).exec_driver_sql(statement)
        return result.scalar() if result.returns_rows else None


def _engine(url_or_path: str | Path) -> sa.Engine:
    if isinstance(url_or_path, Path) or "://" not in url_or_path:
        return _sqlite(Path(url_or_path))
    try:
        url = sa.make_url(url_or_path)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unreadable")
    if url.get_backend_name() == "sqlite" and url.database:
        return _sqlite(Path(url.database))
    if url.get_backend_name() in ("postgres", "postgresql"):
        return _postgresql(url)
    # The address is left out of the message because it may hold a password.
    raise InputError(
        "The database's address is neither a file nor a PostgreSQL URL.",
        hint="Give a path, or postgresql://USER@HOST/DATABASE.",
    )


def _postgresql(url: sa.URL) -> sa.Engine:
    url = url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})
    try:
        return sa.create_engine(url, pool_pre_ping=True, hide_parameters=True)
    except ImportError as error:
        raise missing_extra("postgres", "A store on PostgreSQL") from error


def _sqlite(path: Path) -> sa.Engine:
    path = path.expanduser().absolute()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Only a new file is opened here: closing one in use would drop this process's locks on it.
        with _ONE_THREAD, suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError as error:
        raise UnavailableError(f"Cannot create {path}: {error.strerror}.") from error
    engine = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _PATIENCE_SECONDS, "isolation_level": None},
        max_overflow=-1,
        hide_parameters=True,
    )
    sa.event.listen(engine, "connect", _configure_sqlite)
    sa.event.listen(engine, "begin", _begin_sqlite)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.text_factory = lambda data: data.decode(errors="replace")
    for setting in ("foreign_keys = ON", "secure_delete = ON", "synchronous = FULL"):
        connection.execute(f"PRAGMA {setting}")


def _begin_sqlite(connection: sa.Connection) -> None:
    if statement := connection.get_execution_options().get("begin", "BEGIN"):
        connection.exec_driver_sql(statement)


def _keep_a_log(engine: sa.Engine) -> None:
    """Turn on write-ahead logging. For this one change, SQLite does not wait its turn."""
    for _ in range(100):
        with suppress(UnavailableError):
            run_alone(engine, "PRAGMA journal_mode = WAL")
            return
        time.sleep(0.02)
    run_alone(engine, "PRAGMA journal_mode = WAL")


def _is_current(connection: sa.Connection, version_table: str, known: list[str]) -> bool:
    if not sa.inspect(connection).has_table(version_table):
        return False
    version = connection.scalar(sa.table(version_table, sa.column("version_num")).select())
    if version not in known:
        raise InputError(
            f"{_name(connection.engine)} was written by a newer Sieve, and is left as it is "
            f"(its format is {version!r}; this Sieve knows up to {known[-1]!r}).",
            hint="Upgrade Sieve.",
        )
    return bool(version == known[-1])


def _upgrade(connection: sa.Connection, migrations: Path, version_table: str) -> None:
    from alembic import command, config  # Slow to import, and seldom needed.

    settings = config.Config(attributes={"connection": connection, "version_table": version_table})
    options = {
        "script_location": Path(__file__).with_name("migrations"),
        "version_locations": migrations,
        "path_separator": "newline",
    }
    for name, value in options.items():
        settings.set_main_option(name, str(value).replace("%", "%%"))
    command.upgrade(settings, "head")


@contextmanager
def _explained(engine: sa.Engine) -> Iterator[None]:
    try:
        yield
    except sa.exc.IntegrityError:
        raise  # What a broken constraint means is for the caller to say.
    except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
        raise _explanation(_name(engine), error) from error


def _explanation(name: str, error: Exception) -> SieveError:
    cause = getattr(error, "orig", error)
    said = str(cause).partition("\n")[0].rstrip(".")
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None) or ""
    if code in ("SQLITE_FULL", "53100"):
        return UnavailableError(
            f"The disk that holds {name} is full.",
            hint="What was stored before is intact. Make room, then try again.",
        )
    if code.startswith(_DAMAGE):
        return VerificationError(f"{name} is damaged: {said}.", hint="Restore it from a backup.")
    if isinstance(error, sa.exc.DataError):
        return InputError(f"{name} cannot hold this value: {said}.")
    return UnavailableError(
        f"Cannot use {name}: {said}.",
        hint="Check that it can be reached and written and that its disk has room, then retry.",
    )


def _name(engine: sa.Engine) -> str:
    url = engine.url
    return str(url.database if engine.name == "sqlite" else url.set("postgresql", query={}))
