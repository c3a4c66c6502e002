import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sieve.memory.read import copy_memory, read_memory, read_source
from sieve.memory.versions import read_step, read_versions
from sieve.records.errors import InputError
from sieve.system import limits
from tests.support.memories import commit, database, spoken, texts, write

MNEMOSYNE = """
PRAGMA journal_mode = WAL;
CREATE TABLE working_memory (id, content, consolidated_at, valid_until);
CREATE TABLE episodic_memory (id, content);
CREATE TABLE canonical_facts (id, category, name, body, valid_from, valid_until);
CREATE TABLE triples (id, subject, predicate, object, valid_from, valid_until);
INSERT INTO working_memory VALUES ('a', 'Slept on.', '2026-01-01', NULL),
    ('b', 'Awake.', NULL, NULL), ('c', 'Expired.', NULL, '2001-01-01');
INSERT INTO episodic_memory VALUES ('d', '[cli] oars DONE | hull OK');
INSERT INTO canonical_facts VALUES (1, 'self', 'name', 'Old', 'x', 'y'),
    (2, 'self', 'name', 'Wren', 'y', NULL);
INSERT INTO triples VALUES (1, 'Ines', 'owns', 'Tern', 'x', NULL);
"""
MEM0 = """
CREATE TABLE history (memory_id, old_memory, new_memory, event, created_at, updated_at);
CREATE TABLE messages (id, role, content, created_at);
INSERT INTO history VALUES ('a', NULL, 'Likes tea', 'ADD', '2026-03-01T10:00:00', NULL),
    ('a', 'Likes tea', 'Likes coffee', 'UPDATE', '2026-03-01T10:00:00', '2026-03-02T10:00:00'),
    ('a', 'Likes coffee', NULL, 'DELETE', '2026-03-03T10:00:00', NULL);
INSERT INTO messages VALUES (1, 'user', 'Coffee from now on.', '2026-03-02T10:00:01');
"""
LANGGRAPH = """
CREATE TABLE store (prefix, key, value);
INSERT INTO store VALUES ('users.ines', 'diet', CAST('{"avoids": "nuts"}' AS BLOB));
"""
NOTES = "CREATE TABLE notes (body, live); INSERT INTO notes VALUES ('Tern leaks.', 1), ('Old.', 0);"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_mnemosyne_tells_stored_from_loaded_and_is_left_as_it_was(tmp_path):
    path = database(tmp_path / "m.db", MNEMOSYNE)
    before = contents(tmp_path)
    claims = read_memory(path).claims
    assert [c.text for c in claims if c.loaded] == [
        "Awake.",
        "oars DONE",
        "hull OK",
        "Wren",
        "Ines owns Tern",
    ]
    assert [c.text for c in claims if not c.loaded] == ["Slept on.", "Expired.", "Old"]
    assert contents(tmp_path) == before


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_live_database_gives_what_is_committed_and_its_writer_goes_on(tmp_path, mode):
    (tmp_path / "live").mkdir()
    path = tmp_path / "live/m.db"
    spec = f"{path}::SELECT body FROM notes"
    with closing(sqlite3.connect(path, timeout=0)) as writer:
        writer.executescript(f"PRAGMA journal_mode = {mode}; {NOTES}")
        writer.execute("INSERT INTO notes VALUES ('Uncommitted.', 1)")
        names = set(path.parent.iterdir())
        assert texts(read_memory(spec)) == ["Tern leaks.", "Old."]
        assert read_memory(copy_memory(spec, tmp_path / "copy")) == read_memory(spec)
        assert set(path.parent.iterdir()) == names
        writer.commit()
        assert texts(read_memory(spec))[-1] == "Uncommitted."


def test_a_being_in_this_process_keeps_its_hold_on_its_log(tmp_path):
    path = tmp_path / "m.db"
    visit = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute('PRAGMA table_list')"
    with closing(sqlite3.connect(path)) as being:
        being.executescript(MNEMOSYNE)
        read_memory(path)
        subprocess.run([sys.executable, "-c", f"{visit}; c.close()", path], check=True)
        assert (tmp_path / "m.db-wal").exists()


@pytest.mark.parametrize("sides", [("", "-wal"), ("", "-wal", "-shm")])
def test_the_log_of_a_crashed_writer_is_read_and_left_alone(tmp_path, sides):
    crashed = tmp_path / "crashed"
    crashed.mkdir()
    with closing(sqlite3.connect(tmp_path / "m.db")) as writer:
        writer.executescript(MNEMOSYNE)
        for side in sides:
            shutil.copy(tmp_path / f"m.db{side}", crashed)
    before = contents(crashed)
    assert "Awake." in texts(read_memory(crashed))
    assert contents(crashed) == before


def test_mem0_events_are_versions(tmp_path):
    path = database(tmp_path / "history.db", MEM0)
    assert [texts(each.snapshot) for each in read_versions(path)] == [
        ["Likes tea"],
        ["Likes coffee"],
        [],
    ]
    said = [("user", "Coffee from now on.")]
    assert spoken(read_step(path, 2).source) == spoken(read_source([path])) == said


def test_the_langgraph_store(tmp_path):
    (claim,) = read_memory(database(tmp_path / "store", LANGGRAPH)).claims
    assert (claim.context, claim.text) == ("users.ines > diet", "avoids: nuts")


def test_a_query_says_what_is_loaded(tmp_path):
    path = database(tmp_path / "odd ?#%.db", NOTES)
    claims = read_memory(f"{path}::SELECT body, live AS loaded FROM notes").claims
    assert [(claim.text, claim.loaded) for claim in claims] == [
        ("Tern leaks.", True),
        ("Old.", False),
    ]


def test_a_database_in_git_has_versions(tmp_path):
    path = database(tmp_path / "m.db", MNEMOSYNE)
    commit(tmp_path, {})
    database(path, "DELETE FROM triples")
    step = read_step(path)
    assert set(texts(step.before)) - set(texts(step.after)) == {"Ines owns Tern"}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("", "tables: notes"),
        ("::SELECT nothing_here FROM notes", "no such column"),
        ("::DELETE FROM notes", "not a SELECT"),
        ("::WITH a AS (SELECT 1) DELETE FROM notes", "readonly"),
        ("::SELECT 1; DROP TABLE notes", "one statement"),
        ("::WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT max(i) FROM n", "seconds"),
    ],
)
def test_a_bad_query_is_refused_and_changes_nothing(tmp_path, monkeypatch, query, cause):
    monkeypatch.setattr(limits, "QUERY_SECONDS", 0)
    path = database(tmp_path / "m.db", NOTES)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=cause):
        read_memory(f"{path}{query}")
    assert contents(tmp_path) == before


def test_a_query_needs_a_database(tmp_path):
    with pytest.raises(InputError, match="not a SQLite database"):
        read_memory(f"{write(tmp_path / 'm.md', 'Rain.')}::SELECT 1")


@pytest.mark.parametrize("script", [MNEMOSYNE, MEM0, LANGGRAPH], ids=["mnemosyne", "mem0", "store"])
@given(damage=st.lists(st.tuples(st.integers(0, 2**16), st.integers(0, 255)), max_size=4))
def test_a_damaged_database_is_read_or_refused(tmp_path_factory, script, damage):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        data = bytearray(connection.serialize())
    used = [index for index, byte in enumerate(data) if byte]
    for index, byte in damage:
        data[used[index % len(used)]] = byte
    path = tmp_path_factory.getbasetemp() / "damaged.db"
    path.write_bytes(data)
    with suppress(InputError):
        memory = read_memory(path)
        assert memory.from_bytes(memory.to_bytes()) == memory
