"""Memories in SQLite: Mnemosyne, the LangGraph store, and any database by a query."""

import re
import sqlite3
from datetime import datetime

from sieve.memory.database import Row, consult, rows, select, tables
from sieve.memory.dates import date_of_entry
from sieve.memory.draft import Place
from sieve.memory.fields import add_entry, add_value, string, unpacked
from sieve.memory.file import MemoryFile
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot

_OPAQUE_KEY = re.compile(r"[0-9a-f-]{16,}")
_FOLDING = re.compile(r"\A\[[\w-]+\] | \| ")
"""Mnemosyne's model-free sleep names the entries' origin, and joins them with bars."""
_MNEMOSYNE_TEXTS = {
    "working_memory": "content",
    "episodic_memory": "content",
    "canonical_facts": "body",
    "triples": "subject || ' ' || predicate || ' ' || object",
}


class QueryReader:
    """Any database, by the query in `PATH::SELECT ...`."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read each row as an entry. A column named `loaded` says whether the being gets it."""
        if file.query is None:
            return None
        if not file.is_database:
            raise InputError(f"{file.path} is not a SQLite database.", hint="Leave out the query.")
        if not re.match(r"(?i)(?:SELECT|WITH)\b", file.query):
            raise InputError("The query is not a SELECT.", hint="Sieve only reads a memory.")
        draft = file.draft()
        for index, row in enumerate(select(file, file.query)):
            place = Place(key=f"[{index}]", loaded=bool(row.pop("loaded", True)))
            add_entry(draft, row if len(row) != 1 else next(iter(row.values())), place)
        return draft.snapshot("sqlite")


class MnemosyneReader:
    """Mnemosyne, whose sleep keeps what it consolidates but stops loading it."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read working and episodic memory, facts and triples."""
        known = tables(file)
        if not {"working_memory", "episodic_memory"} <= known.keys():
            return None
        draft = file.draft()
        for table, row in consult(file, lambda connection: _mnemosyne_rows(connection, known)):
            above = tuple(filter(None, (string(row.get("category")), string(row.get("name")))))
            key = f"{table}.{row.get('id')}"
            place = Place(above, key, date=date_of_entry(row), loaded=_is_loaded(row))
            text = string(row["claim_text"])
            draft.text(_FOLDING.sub("\n\n", text) if table == "episodic_memory" else text, place)
        return draft.snapshot("mnemosyne")


class LangGraphReader:
    """The LangGraph store."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read each value under its namespace and key."""
        if not {"prefix", "key", "value"} <= tables(file).get("store", set()):
            return None
        draft = file.draft()
        for row in select(file, "SELECT * FROM store ORDER BY prefix, key"):
            prefix, key = str(row["prefix"]), str(row["key"])
            place = Place(key=f"{prefix}.{key}", date=date_of_entry(row)).under(prefix)
            name = "" if _OPAQUE_KEY.fullmatch(key) else key
            add_value(draft, unpacked(row["value"]), place, name, depth=2)
            draft.section(f"{prefix}.{key}")
        return draft.snapshot("langgraph")


def unknown_database(file: MemoryFile) -> InputError:
    """Say how to read a database that no reader knows."""
    names = ", ".join(sorted(tables(file))[:12]) or "none"
    return InputError(
        f"{file.path} is a SQLite database of a kind that Sieve does not know (tables: {names}).",
        hint=f"Say what the memory is: '{file.path}::SELECT text FROM memories'",
    )


def _mnemosyne_rows(
    connection: sqlite3.Connection, known: dict[str, set[str]]
) -> list[tuple[str, Row]]:
    return [
        (table, row)
        for table, text in _MNEMOSYNE_TEXTS.items()
        if table in known
        for row in rows(connection, f"SELECT *, {text} AS claim_text FROM {table} ORDER BY rowid")
    ]


def _is_loaded(row: Row) -> bool:
    if row.get("consolidated_at") or row.get("superseded_by"):
        return False
    if "valid_from" in row:
        return not row.get("valid_until")
    # As Mnemosyne does it: text against the local time.
    return str(row.get("valid_until") or "9999") > datetime.now().astimezone().isoformat()
