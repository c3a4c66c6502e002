"""Rounds on one session's compaction, for a being whose memory is a folder of transcripts.

A transcript only grows, so a round need record only which one it is and how long it was. The state
on either side of the compaction is then a prefix of the file, however far the session has gone on.
"""

import json
import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sieve.memory.fields import mapping
from sieve.memory.file import MemoryFile
from sieve.memory.readers.pi import session_log
from sieve.memory.spec import Spec
from sieve.memory.versions import read_step
from sieve.probe.copies import scratch
from sieve.records.base import Record
from sieve.records.entries import SessionNamed
from sieve.records.errors import InputError, OpaqueError, OrderError
from sieve.records.household import Being
from sieve.records.memory import Consolidation
from sieve.rounds.records import RoundRecords
from sieve.system.decoding import reading

_MARKS = (b'"isCompactSummary"', b'"compacted"', b'"compaction"')


class Session(Record):
    """A transcript, and its length in bytes when a compaction was announced."""

    transcript: str
    length: int

    @classmethod
    def announced(cls, transcript: str, length: str) -> "Session":
        """Return a session as a hook named it. Without a length, it is as long as it is now."""
        with _mapped(transcript) as data:
            return cls(transcript=transcript, length=int(length or len(data)))

    @property
    def file_name(self) -> str:
        """What a copy of the transcript is called."""
        return Path(self.transcript).name.replace("::", " ")

    def compacted_at(self) -> int | None:
        """Return where that compaction's summary ends, once it is written."""
        with _mapped(self.transcript) as data:
            return min((end for _, end in _summaries(data, self.length)), default=None)

    def last_compaction(self) -> "Session | None":
        """Return the session as it was just short of its newest summary, if it has one."""
        with _mapped(self.transcript) as data:
            return next((self.replace(length=end - 1) for _, end in _summaries(data)), None)

    def last_context(self, folder: Path) -> Path:
        """Copy the transcript from its newest summary on, so without what that preserved."""
        copy = folder / self.file_name
        with _mapped(self.transcript) as data:
            start = next((start for start, _ in _summaries(data)), 0)
            copy.write_bytes(data[start:])
        return copy

    def compacted_copy(self, folder: Path) -> Path:
        """Copy the transcript as it was when the summary had just been written."""
        left = self.compacted_at()
        if left is None:
            raise InputError(f"{self.transcript} does not hold the compaction.")
        folder.mkdir(parents=True, exist_ok=True)
        copy = folder / self.file_name
        with _mapped(self.transcript) as data, memoryview(data) as view:
            copy.write_bytes(view[:left])
        return copy

    def compaction(self) -> Consolidation:
        """Read the context on either side of the compaction."""
        with scratch() as folder:
            copy = self.compacted_copy(folder)
            try:
                return read_step(copy)
            except InputError as error:
                if isinstance(error, OpaqueError) and error.readable:
                    return error.readable
                raise InputError(error.cause.replace(str(copy), copy.name)) from error

    def being(self, described: Being) -> Being:
        """Return the being whose memory is this session alone."""
        return described.replace(memory=self.transcript, sessions=None)


def session_of(records: RoundRecords) -> Session | None:
    """Return the session that a round is about, if it is about one."""
    entry = records.state.last(SessionNamed)
    return records.read(entry.blobs["session"], Session) if entry else None


def as_audited(records: RoundRecords, being: Being) -> Being:
    """Return the being as a round sees it: narrowed to the round's session, if it has one."""
    session = session_of(records)
    return session.being(being) if session else being


def session_copy(records: RoundRecords, folder: Path) -> str | None:
    """Copy a round's transcript without what was said after its compaction."""
    with suppress(InputError):
        if session := session_of(records):
            return str(session.compacted_copy(folder))
    return None


def refuse_sessions(being: Being) -> None:
    """Refuse to take a whole folder of sessions for one memory."""
    if being.sessions:
        raise OrderError(
            f"{being.name} is audited a session at a time, in rounds that its hooks open.",
            hint=f"Run: sieve hook install {being.name}",
        )


@contextmanager
def _mapped(transcript: str) -> Iterator[mmap.mmap | bytes]:
    """Lend a transcript's bytes, of which only those that are looked at are read."""
    if (spec := Spec.parse(transcript)).query:
        yield session_log(MemoryFile(spec.pattern, spec.path, query=spec.query))
        return
    with reading(transcript), Path(transcript).open("rb") as file:
        if not file.seek(0, os.SEEK_END):
            yield b""
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield data


def _summaries(data: mmap.mmap | bytes, beyond: int = 0) -> Iterator[tuple[int, int]]:
    """Yield where each summary's row starts and ends, from the newest back to byte `beyond`."""
    end = data.rfind(b"\n") + 1
    while end > beyond:
        start = data.rfind(b"\n", 0, end - 1) + 1
        line = data[start:end]
        row = _summary(line) if any(mark in line for mark in _MARKS) else None
        if row and not _is_repeated(data, start, row.get("uuid")):
            yield start, end
        end = start


def _is_repeated(data: mmap.mmap | bytes, start: int, name: object) -> bool:
    """Tell whether a summary's row was written before, as rows can be."""
    wanted = json.dumps(name).encode()
    while name and (found := data.rfind(wanted, 0, start)) >= 0:
        start = data.rfind(b"\n", 0, found) + 1
        row = _summary(data[start : data.find(b"\n", found) + 1])
        if row and row.get("uuid") == name:
            return True
    return False


def _summary(line: bytes) -> dict[str, object] | None:
    try:
        row = mapping(json.loads(line)) if line.endswith(b"\n") else {}
    except (ValueError, RecursionError):
        return None
    is_summary = row.get("isCompactSummary") or row.get("type") in ("compacted", "compaction")
    return row if is_summary and not row.get("isSidechain") else None
