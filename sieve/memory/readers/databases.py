"""Read memories in SQLite: any database by a query, Mnemosyne, the LangGraph store and mem0."""

import re
import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import partial

from sieve.memory.database import Cells, consult, rows, select, tables
from sieve.memory.dates import date_of_entry, parse_date
from sieve.memory.draft import Draft, Place, role
from sieve.memory.fields import add_entry, add_value, mapping, objects, string, unpacked
from sieve.memory.file import History, MemoryFile
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot, Version

_OPAQUE_KEY = re.compile(r"[0-9a-f-]{16,}")
_FOLDING = re.compile(r"\A\[[\w-]+\] | \| ")
"""Mnemosyne's model-free sleep names the entries' origin, and joins them with bars."""
_MNEMOSYNE_TEXTS = {
    "working_memory": "content",
    "episodic_memory": "content",
    "canonical_facts": "body",
    "triples": "subject || ' ' || predicate || ' ' || object",
}

_DEFAULT_PAGE = 20
_SAVED_WITHIN = timedelta(seconds=10)
"""An `add()` saves its messages just after the memories that it drew from them."""


def unknown_database(file: MemoryFile) -> InputError:
    """Say how to read a database that no reader knows."""
    names = ", ".join(sorted(tables(file))[:12]) or "none"
    return InputError(
        f"{file.path} is a SQLite database of a kind that Sieve does not know (tables: {names}).",
        hint=f"Say what the memory is: '{file.path}::SELECT text FROM memories'",
    )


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


def _mnemosyne_rows(
    connection: sqlite3.Connection, known: dict[str, set[str]]
) -> list[tuple[str, Cells]]:
    return [
        (table, row)
        for table, text in _MNEMOSYNE_TEXTS.items()
        if table in known
        for row in rows(connection, f"SELECT *, {text} AS claim_text FROM {table} ORDER BY rowid")
    ]


def _is_loaded(row: Cells) -> bool:
    if row.get("consolidated_at") or row.get("superseded_by"):
        return False
    if "valid_from" in row:
        return not row.get("valid_until")
    # As Mnemosyne does it: text against the local time.
    return str(row.get("valid_until") or "9999") > datetime.now().astimezone().isoformat()


class Mem0Reader:
    """mem0: what `get_all` returns, or its history database, where each event is a version."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read the memories that stand now; as a source, the messages that the database kept."""
        if _is_mem0_history(file):
            if file.is_source and (messages := _messages(file)):
                return _mem0_source(file, messages)
            standing: dict[str, Cells] = {}
            for event in _events(file):
                _apply(event, standing)
            return _mem0_memory(file, standing.values())
        results = mapping(file.value).get("results", file.value)
        entries = objects(results)
        if not entries or not all({"id", "memory"} <= entry.keys() for entry in entries):
            return None
        # `get_all` stops at its default page without saying so.
        return _mem0_memory(file, entries).replace(gaps=len(entries) == _DEFAULT_PAGE)

    def history(self, file: MemoryFile) -> History | None:
        """Replay the events."""
        return _replay(file) if _is_mem0_history(file) else None


def _is_mem0_history(file: MemoryFile) -> bool:
    return {"memory_id", "new_memory", "event"} <= tables(file).get("history", set())


def _events(file: MemoryFile) -> list[Cells]:
    return select(file, "SELECT * FROM history ORDER BY rowid")


def _messages(file: MemoryFile) -> list[Cells]:
    return (
        select(file, "SELECT * FROM messages ORDER BY rowid") if "messages" in tables(file) else []
    )


def _apply(event: Cells, standing: dict[str, Cells]) -> None:
    name = str(event["memory_id"])
    if event["event"] == "DELETE":
        standing.pop(name, None)
    elif event["new_memory"] is not None:
        standing[name] = {**event, "id": name, "memory": event["new_memory"]}


def _replay(file: MemoryFile) -> History:
    standing: dict[str, Cells] = {}
    messages = _messages(file)
    for number, event in enumerate(_events(file), 1):
        _apply(event, standing)
        yield partial(_version, file, number, event, list(standing.values()), messages)


def _version(
    file: MemoryFile, number: int, event: Cells, entries: list[Cells], messages: list[Cells]
) -> Version:
    date = _when(event)
    given = [
        {**message, "created_at": None}
        for message in messages
        if date and (said := _when(message)) and said - date <= _SAVED_WITHIN
    ]
    return Version(
        number=number,
        snapshot=_mem0_memory(file, entries),
        label=file.draft().clean(f"{event['event']} {str(event['memory_id'])[:8]}"),
        date=date,
        source=_mem0_source(file, given) if given else None,
    )


def _when(row: Cells) -> datetime | None:
    return parse_date(row.get("updated_at") or row.get("created_at"), zone=UTC)


def _mem0_memory(file: MemoryFile, entries: Iterable[Cells]) -> Snapshot:
    draft = file.draft()
    for entry in entries:
        draft.text(string(entry["memory"]), Place(key=str(entry["id"]), date=date_of_entry(entry)))
    return draft.snapshot("mem0")


def _mem0_source(file: MemoryFile, messages: Iterable[Cells]) -> Snapshot:
    draft = Draft(file.name, is_source=True)
    for message in messages:
        speaker = role(string(message.get("role"))) or None
        place = Place(key=f"messages.{message.get('id')}", speaker=speaker, date=_when(message))
        draft.text(string(message.get("content")), place)
    # mem0 keeps only the latest few messages.
    return draft.snapshot("mem0").replace(gaps=True)
