"""mem0: what `get_all` returns, and its history database."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import partial

from sieve.memory.database import Row, select, tables
from sieve.memory.dates import date_of_entry, parse_date
from sieve.memory.draft import Draft, Place
from sieve.memory.fields import mapping, objects, string
from sieve.memory.file import MemoryFile
from sieve.memory.readers.base import History
from sieve.memory.speakers import role
from sieve.records.memory import Snapshot, Version

_DEFAULT_PAGE = 20
_SAVED_WITHIN = timedelta(seconds=10)
"""An `add()` saves its messages just after the memories that it drew from them."""


class Mem0Reader:
    """Each event in the history makes a version."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read the memories that stand now; as a source, the messages that the database kept."""
        if _is_history(file):
            if file.is_source and (messages := _messages(file)):
                return _source(file, messages)
            standing: dict[str, Row] = {}
            for event in _events(file):
                _apply(event, standing)
            return _snapshot(file, standing.values())
        results = mapping(file.value).get("results", file.value)
        entries = objects(results)
        if not entries or not all({"id", "memory"} <= entry.keys() for entry in entries):
            return None
        # `get_all` stops at its default page without saying so.
        return _snapshot(file, entries).replace(gaps=len(entries) == _DEFAULT_PAGE)

    def history(self, file: MemoryFile) -> History | None:
        """Replay the events."""
        return _replay(file) if _is_history(file) else None


def _is_history(file: MemoryFile) -> bool:
    return {"memory_id", "new_memory", "event"} <= tables(file).get("history", set())


def _events(file: MemoryFile) -> list[Row]:
    return select(file, "SELECT * FROM history ORDER BY rowid")


def _messages(file: MemoryFile) -> list[Row]:
    return (
        select(file, "SELECT * FROM messages ORDER BY rowid") if "messages" in tables(file) else []
    )


def _apply(event: Row, standing: dict[str, Row]) -> None:
    name = str(event["memory_id"])
    if event["event"] == "DELETE":
        standing.pop(name, None)
    elif event["new_memory"] is not None:
        standing[name] = {**event, "id": name, "memory": event["new_memory"]}


def _replay(file: MemoryFile) -> History:
    standing: dict[str, Row] = {}
    messages = _messages(file)
    for number, event in enumerate(_events(file), 1):
        _apply(event, standing)
        yield partial(_version, file, number, event, list(standing.values()), messages)


def _version(
    file: MemoryFile, number: int, event: Row, entries: list[Row], messages: list[Row]
) -> Version:
    date = _when(event)
    given = [
        {**message, "created_at": None}
        for message in messages
        if date and (said := _when(message)) and said - date <= _SAVED_WITHIN
    ]
    return Version(
        number=number,
        snapshot=_snapshot(file, entries),
        label=file.draft().clean(f"{event['event']} {str(event['memory_id'])[:8]}"),
        date=date,
        source=_source(file, given) if given else None,
    )


def _when(row: Row) -> datetime | None:
    return parse_date(row.get("updated_at") or row.get("created_at"), zone=UTC)


def _snapshot(file: MemoryFile, entries: Iterable[Row]) -> Snapshot:
    draft = file.draft()
    for entry in entries:
        draft.text(string(entry["memory"]), Place(key=str(entry["id"]), date=date_of_entry(entry)))
    return draft.snapshot("mem0")


def _source(file: MemoryFile, messages: Iterable[Row]) -> Snapshot:
    draft = Draft(file.name, is_source=True)
    for message in messages:
        speaker = role(string(message.get("role"))) or None
        place = Place(key=f"messages.{message.get('id')}", speaker=speaker, date=_when(message))
        draft.text(string(message.get("content")), place)
    # mem0 keeps only the latest few messages.
    return draft.snapshot("mem0").replace(gaps=True)
