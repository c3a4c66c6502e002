import os
import socket
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
import sqlalchemy as sa
from sqlalchemy.schema import CreateIndex, CreateTable

from sieve.adjudication.store import AdjudicatorTable, Store
from sieve.ledger.store import Ledger
from sieve.ledger.tables import LedgerTable
from sieve.records.errors import InputError, UnavailableError, VerificationError
from sieve.system.database import open_database, reading, writing

REVISION = """
from alembic import op
revision, down_revision = {this!r}, {previous!r}
def upgrade():
    for statement in {statements!r}:
        op.execute(statement)
"""


@pytest.fixture
def notes(database, tmp_path):
    """Open another store, after giving it one more migration if there are statements."""
    folder, engines = tmp_path / "100% of versions", []
    folder.mkdir()

    def open_notes(*statements):
        count = len(list(folder.glob("*.py")))
        this, previous = f"{count + 1:04}", f"{count:04}" if count else None
        if statements:
            source = REVISION.format(this=this, previous=previous, statements=statements)
            (folder / f"{this}_step.py").write_text(source)
        engines.append(open_database(database, migrations=folder, version_table="notes_version"))
        return engines[-1]

    yield open_notes
    for engine in engines:
        engine.dispose()


def rows(engine):
    with reading(engine) as connection:
        return connection.exec_driver_sql("SELECT * FROM notes").all()


def definitions(engine):
    """Each table's CREATE statements, as the database reports it."""
    found = sa.MetaData()
    found.reflect(engine, only=lambda name, _: not name.endswith("_version"))
    statements = [CreateTable(table) for table in found.tables.values()]
    statements += [CreateIndex(index) for table in found.tables.values() for index in table.indexes]
    return sorted(str(statement.compile(engine)) for statement in statements)


@pytest.mark.parametrize(
    ("open_store", "base", "names"),
    [
        (Ledger, LedgerTable, {"entries", "tallies", "blobs"}),
        (partial(Store, locks=None), AdjudicatorTable, {"households", "cases", "vault", "marks"}),
    ],
    ids=["ledger", "adjudicator"],
)
def test_the_migrations_make_exactly_the_models_tables(database, identity, open_store, base, names):
    assert set(base.metadata.tables) == names
    with closing(open_store(database, identity)) as store:
        migrated = definitions(store.engine)
        base.metadata.drop_all(store.engine)
        assert definitions(store.engine) == []
        base.metadata.create_all(store.engine)
        assert definitions(store.engine) == migrated


@pytest.mark.parametrize("arguments", ["--help", "diff m.md m.md --judge lexical"])
def test_commands_without_a_store_import_no_database_library(tmp_path, arguments):
    (tmp_path / "m.md").write_text("Never deploy on a Friday.")
    command = [sys.executable, "-X", "importtime", "-m", "sieve", *arguments.split()]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & {"sqlmodel", "sqlalchemy", "alembic", "anthropic"}


def test_an_older_store_is_upgraded_wholly_or_not_at_all(notes):
    notes("CREATE TABLE notes (text TEXT)", "INSERT INTO notes VALUES ('kept')")
    engine = notes("ALTER TABLE notes ADD COLUMN n INTEGER DEFAULT 7")
    assert rows(engine) == [("kept", 7)]
    with pytest.raises((VerificationError, UnavailableError)):
        notes("ALTER TABLE notes ADD COLUMN more TEXT", "DROP TABLE absent")
    assert rows(engine) == [("kept", 7)]


def test_a_reader_sees_one_moment_and_holds_up_no_writer(notes):
    engine = notes("CREATE TABLE notes (text TEXT)")
    with reading(engine) as before:
        assert before.exec_driver_sql("SELECT * FROM notes").all() == []
        with writing(engine, "notes") as connection:
            connection.exec_driver_sql("INSERT INTO notes VALUES ('new')")
        assert before.exec_driver_sql("SELECT * FROM notes").all() == []
    assert rows(engine) == [("new",)]


def test_a_broken_constraint_is_left_to_the_caller(notes):
    engine = notes("CREATE TABLE notes (n INTEGER PRIMARY KEY, parent INTEGER REFERENCES notes)")
    with pytest.raises(sa.exc.IntegrityError), writing(engine, "notes") as connection:
        connection.exec_driver_sql("INSERT INTO notes VALUES (1, 2)")


def test_a_newer_store_is_refused_untouched(database, identity, tmp_path):
    with Ledger(database, identity) as ledger, writing(ledger.engine, "ledger") as connection:
        connection.exec_driver_sql("UPDATE ledger_version SET version_num = '9999'")
    before = {path: path.read_bytes() for path in tmp_path.glob("store/*")}
    for _ in range(2):
        with pytest.raises(InputError, match=r"newer Sieve.*'9999'"):
            Ledger(database, identity)
    assert {path: path.read_bytes() for path in tmp_path.glob("store/*")} == before


def test_a_current_store_opens_without_alembic(sqlite_ledger):
    program = (
        "import sys; from sieve.ledger.tables import open_tables; "
        "open_tables(sys.argv[1]); sys.exit('alembic' in sys.modules)"
    )
    path = sqlite_ledger.engine.url.database
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_the_file_and_its_log_are_private(sqlite_ledger):
    sqlite_ledger.append("a")
    folder = Path(sqlite_ledger.engine.url.database).parent
    assert [path.stat().st_mode & 0o777 for path in folder.iterdir()] == [0o600] * 3


def test_a_file_of_another_kind_is_left_alone(tmp_path, identity):
    path = tmp_path / "notes.txt"
    path.write_text("not a database " * 50)
    with pytest.raises(VerificationError, match="is damaged"):
        Ledger(path, identity)
    assert path.read_text() == "not a database " * 50


def test_errors_never_show_a_password(identity):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"keeper:hunter2@127.0.0.1:{closed.getsockname()[1]}/sieve?password=hunter2"
        for scheme, error in [("postgresql", UnavailableError), ("mysql", InputError)]:
            with pytest.raises(error) as raised:
                Ledger(f"{scheme}://{place}", identity)
            assert "hunter2" not in str(raised.value)
