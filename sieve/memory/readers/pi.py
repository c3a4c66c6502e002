"""Read pi's sessions, and OpenClaw's, which are the same rows in a database.

That database also holds API keys. Only its table of events is ever read or copied.
"""

import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from sieve.memory.database import consult, select, tables
from sieve.memory.dates import date_of_entry
from sieve.memory.draft import Place, merge, unread
from sieve.memory.fields import mapping, objects, string
from sieve.memory.file import History, MemoryFile
from sieve.memory.readers.transcripts import (
    Context,
    Message,
    TranscriptReader,
    said,
    text_of,
    tool_call,
)
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot, Version
from sieve.system import limits

_Row = dict[str, Any]

_EVENTS = "transcript_events"
_SESSION = re.compile(r"session\s+(\S+)", re.IGNORECASE)
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_SPEAKERS = {"user": "user", "assistant": "assistant", "custom": "system", "hookMessage": "system"}


class OpenClawReader:
    """An agent's database: its latest session, or the one in `PATH::session ID`."""

    def read(self, file: MemoryFile) -> Snapshot | None:
        """Read what the session's context holds; as a source, all that was said in any session."""
        if not (names := _sessions(file)):
            return file.draft().snapshot(_OPENCLAW.format_name) if names == [] else None
        wanted = names[::-1] if file.is_source else names[:1]
        found = (_OPENCLAW.read(_as_log(file, name)) for name in wanted)
        snapshot = merge(list(filter(None, found)), is_source=file.is_source)
        return snapshot if file.is_source else _among(snapshot, file, names)

    def history(self, file: MemoryFile) -> History | None:
        """Read the session's compactions."""
        names = _sessions(file)
        if not names or (versions := _OPENCLAW.history(_as_log(file, names[0]))) is None:
            return None

        def noted(load: Callable[[], Version]) -> Version:
            version = load()
            return version.replace(snapshot=_among(version.snapshot, file, names))

        return (partial(noted, load) for load in versions)


def holds_sessions(file: MemoryFile) -> bool:
    """Tell whether a file is an OpenClaw agent's database."""
    return {"session_id", "seq", "event_json"} <= tables(file).get(_EVENTS, set())


def copy_sessions(file: MemoryFile, target: Path) -> None:
    """Write a database that holds the sessions that would be read, and nothing else."""
    target.touch(mode=0o600)
    with closing(sqlite3.connect(target)) as copy, copy:
        copy.execute(f"CREATE TABLE {_EVENTS} (session_id, seq, created_at, event_json)")
        for age, name in enumerate(_sessions(file) or ()):
            events = ((name, n, -age, row.decode()) for n, row in enumerate(_lines(file, name)))
            copy.executemany(f"INSERT INTO {_EVENTS} VALUES (?, ?, ?, ?)", events)


def session_log(file: MemoryFile) -> bytes:
    """Return the session that a database stands for as the file that pi would have written."""
    if not (names := _sessions(file)):
        raise InputError(f"{file.path} holds no session of OpenClaw.", hint="Check the path.")
    return b"".join(_lines(file, names[0]))


def _lines(file: MemoryFile, name: str) -> list[bytes]:
    packed = "event_zstd" if "event_zstd" in tables(file).get(_EVENTS, ()) else "NULL"
    query = f"SELECT event_json, {packed} FROM {_EVENTS} WHERE session_id = ? ORDER BY seq"
    events = consult(file, lambda connection: connection.execute(query, (name,)).fetchall())
    lines = (text.encode() if text else _unpacked(file, data) for text, data in events)
    return [line.replace(b"\n", b" ") + b"\n" for line in lines]


def _sessions(file: MemoryFile) -> list[str] | None:
    """List the sessions that a file stands for, the latest first; None for another format."""
    chosen = _SESSION.fullmatch(file.query or "")
    if (file.query and not chosen) or not holds_sessions(file):
        return None
    query = f"SELECT session_id FROM {_EVENTS} GROUP BY 1 ORDER BY max(created_at) DESC, 1"
    names = [str(row["session_id"]) for row in select(file, query)]
    if chosen and chosen[1] not in names:
        raise InputError(
            f"{file.path} has no session {chosen[1]}.", hint="`openclaw sessions` lists them."
        )
    return [chosen[1]] if chosen else names


def _as_log(file: MemoryFile, name: str) -> MemoryFile:
    return MemoryFile(file.name, file.path, b"".join(_lines(file, name)), file.is_source)


def _among(snapshot: Snapshot, file: MemoryFile, names: list[str]) -> Snapshot:
    if len(names) == 1:
        return snapshot
    others = unread(file.name, f"in part: all sessions but the latest, {names[0]}")
    return snapshot.replace(unread=(*snapshot.unread, others))


def _unpacked(file: MemoryFile, data: bytes | None) -> bytes:
    zstd = import_module(_ZSTD)
    try:
        line: bytes = zstd.ZstdDecompressor().decompress(data or b"", limits.FILE_BYTES + 1)
    except zstd.ZstdError as error:
        raise InputError(f"An event in {file.path} is damaged: {error}.") from error
    limits.check_size(f"An event in {file.path}", len(line), limits.FILE_BYTES)
    return line


def _is_session(file: MemoryFile) -> bool:
    header = next(iter(file.first_rows), {})
    # A session's end, from a compaction on, has no header.
    marks = {"session": {"id", "cwd"}, "compaction": {"summary", "tokensBefore"}}
    return any(header.get("type") == kind and keys <= header.keys() for kind, keys in marks.items())


def _contexts(file: MemoryFile) -> Iterator[Context]:
    context = Context()
    said_so_far: list[Message] = []
    starts: dict[str, int] = {}
    for name, row in _branch(file):
        place = Place(key=name, date=date_of_entry(row))
        starts[name] = len(said_so_far)
        first = string(row.get("firstKeptEntryId")) or f"[{row.get('firstKeptEntryIndex')}]"
        if row.get("type") == "compaction":
            yield context
            summary = Message(string(row.get("summary")), place)
            kept = said_so_far[starts.get(first, starts[name]) :]
            context = Context([summary, *kept], date=place.date)
        elif row.get("type") == "reset":
            kept = said_so_far[starts.get(first, starts[name]) :]
            context.cleared = max(0, len(context.carried) + len(context.added) - len(kept))
        else:
            messages = list(_messages(row, place))
            said_so_far += messages
            context.added += messages
    yield context


def _branch(file: MemoryFile) -> list[tuple[str, _Row]]:
    """Return the rows that lead to the last one. Those of version 1 have no ids, and all do."""
    tree: dict[str, tuple[str, _Row]] = {}
    leaf = ""
    for index, row in enumerate(map(mapping, file.rows())):
        name = string(row.get("id")) or f"[{index}]"
        # OpenClaw moves to another branch with a row of its own, and keeps some rows aside.
        parent = string(row.get("targetId" if row.get("type") == "leaf" else "parentId", leaf))
        tree[name] = parent if not parent or parent in tree else leaf, row
        if row.get("type") == "leaf" or row.get("appendMode") != "side":
            leaf = name
    rows = []
    while leaf in tree:
        parent, row = tree.pop(leaf)
        rows.append((leaf, row))
        leaf = parent
    return rows[::-1]


def _messages(row: _Row, place: Place) -> Iterator[Message]:
    message = mapping(row.get("message")) if row.get("type") == "message" else {}
    role, content = string(message.get("role")), message.get("content")
    if message.get("excludeFromContext") or message.get("stopReason") in ("error", "aborted"):
        return
    if row.get("type") == "branch_summary":
        yield Message(string(row.get("summary")), place)
    elif row.get("type") == "custom_message":
        yield from said(text_of(row.get("content")), place._replace(speaker="system"))
    elif role in ("toolResult", "bashExecution"):
        text = (
            text_of(content) or f"{string(message.get('command'))}\n{string(message.get('output'))}"
        )
        yield Message(text, place._replace(speaker="tool"), is_code=True)
    elif role in _SPEAKERS:
        place = place._replace(speaker=_SPEAKERS[role])
        for block in [{"text": content}] if isinstance(content, str) else objects(content):
            if block.get("type") == "toolCall":
                yield tool_call(block.get("name"), mapping(block.get("arguments")), place)
            yield from said(string(block.get("thinking")), place.under("thinking"))
            yield from said(string(block.get("text")), place)


PI = TranscriptReader("pi", _is_session, _contexts)
_OPENCLAW = TranscriptReader("pi", lambda _: True, _contexts)
