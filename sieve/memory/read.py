"""Read a memory or a source as it is now. The format is found by content."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from sieve.memory.database import back_up
from sieve.memory.draft import Draft, merge, unread
from sieve.memory.file import MemoryFile, Reader
from sieve.memory.loading import as_loaded, telling_folders
from sieve.memory.readers.claude_code import CLAUDE_CODE
from sieve.memory.readers.codex import CODEX
from sieve.memory.readers.databases import (
    LangGraphReader,
    Mem0Reader,
    MnemosyneReader,
    QueryReader,
    unknown_database,
)
from sieve.memory.readers.frameworks import HamutayReader, LettaReader
from sieve.memory.readers.generic import JsonReader, TextReader, as_text
from sieve.memory.readers.pi import PI, OpenClawReader, copy_sessions, holds_sessions
from sieve.memory.readers.transcripts import UnknownAgentReader, unknown_agent
from sieve.memory.spec import Spec
from sieve.records.errors import InputError, OpaqueError
from sieve.records.memory import Snapshot, Unread
from sieve.system.decoding import is_binary, normalize
from sieve.system.plug_ins import load_plug_in


def read_memory(spec: str | Path) -> Snapshot:
    """Read a file, a folder, a glob or `DATABASE::QUERY`, with its secrets redacted."""
    parsed = Spec.parse(spec)
    return assemble(parsed, *survey_files(parsed))


def read_visible(spec: str | Path) -> Snapshot:
    """Read a memory, or where its provider encrypts it, the part that is in the clear."""
    try:
        return read_memory(spec)
    except OpaqueError as error:
        if error.readable is None or not Spec.parse(spec).is_file:
            raise
        return error.readable.after


def read_pair(before: str | Path, after: str | Path) -> tuple[Snapshot, Snapshot]:
    """Read two states of one memory. A lone file, saved anywhere, is compared like with like."""
    old, new = Spec.parse(before), Spec.parse(after)
    if not (old.is_file and new.is_file) or (old.is_instructions and new.is_instructions):
        return read_memory(before), read_memory(after)
    home = new if telling_folders(new.root) else old

    def alone(spec: Spec) -> Snapshot:
        (file, *others), passed = survey_files(spec)
        passed += [unread(each.name, "only one side has imports and rules") for each in others]
        return assemble(home, [file], passed)

    return alone(old), alone(new)


def assemble(spec: Spec, files: Iterable[MemoryFile], passed: Iterable[Unread] = ()) -> Snapshot:
    """Read a memory's files as its system loads them."""
    return finished(spec, read_files(files), passed)


def finished(spec: Spec, snapshot: Snapshot, passed: Iterable[Unread]) -> Snapshot:
    """Mark what a memory's system does not load, and add what was passed over."""
    only = spec.pattern if spec.is_file and not spec.is_instructions else None
    return as_loaded(snapshot, spec.root, only).replace(unread=(*passed, *snapshot.unread))


def read_source(specs: Sequence[str | Path]) -> Snapshot:
    """Read what a consolidation was given, with speakers, dates and gaps where they show."""
    files: dict[tuple[Path, str | None], MemoryFile] = {}
    names: set[str] = set()
    # A pattern for the day's notes matches nothing on a day without any.
    parsed = [replace(Spec.parse(spec), with_backups=True) for spec in specs]
    found = [spec for spec in parsed if not spec.pattern or spec.names()]
    passed: list[Unread] = []
    for spec in found:
        listed, others = survey_files(spec)
        passed += others
        for file in listed:
            name, copy = file.name, 1
            while name in names:
                copy += 1
                name = f"{file.name} ({copy})"
            names.add(name)
            identity = (file.path.resolve(), file.query)
            files.setdefault(identity, replace(file, name=name, is_source=True))
    source = read_files(files.values(), is_source=True)
    gaps = source.gaps or len(found) < len(parsed) or bool(passed)
    return source.replace(gaps=gaps, unread=(*passed, *source.unread))


def read_text(text: str, *, path: str = "") -> Snapshot:
    """Read Markdown, plain text or JSON from a string. What is not JSON after all is text."""
    text = normalize(text)
    if text.lstrip().startswith(("{", "[")):
        with suppress(InputError):
            return _read_file(MemoryFile(path, Path(path), text.encode()))
    return as_text(text, Draft(path))


def read_files(files: Iterable[MemoryFile], *, is_source: bool = False) -> Snapshot:
    """Read files as one snapshot."""
    # A file keeps what it has decoded, so each is read through a copy that is then let go.
    return merge([_read_file(replace(file)) for file in files], is_source=is_source)


def memory_files(spec: str | Path) -> list[Path]:
    """List the files that `read_memory` would read."""
    return [file.path for file in list_files(Spec.parse(spec))]


def copy_memory(spec: str | Path, folder: Path) -> str:
    """Copy a memory into `folder`, unredacted and under the same names; return the copy's spec."""
    original = Spec.parse(spec)
    # Where a memory lies decides how much of it is loaded, so its copy lies likewise.
    copy = replace(original, root=folder.joinpath(*telling_folders(original.root)))
    files = list_files(original)
    copy.root.mkdir(parents=True, exist_ok=True)
    for file in files:
        target = copy.root / file.name
        target.parent.mkdir(parents=True, exist_ok=True)
        if holds_sessions(file):
            copy_sessions(file, target)
        elif file.is_database:
            back_up(file, target)
        else:
            shutil.copy2(file.path, target)
    return str(copy)


def list_files(spec: Spec) -> list[MemoryFile]:
    """List the files of a memory."""
    return survey_files(spec)[0]


def survey_files(spec: Spec) -> tuple[list[MemoryFile], list[Unread]]:
    """List the files of a memory, and what is passed over. One named outright never is."""
    survey = spec.survey()
    if spec.pattern and all(survey.values()):
        passed_over = "".join(f" {name} is {why}." for name, why in list(survey.items())[:1])
        raise InputError(f"No file matches {spec}.{passed_over}", hint="Check the pattern.")
    files, passed = [], []
    for name, reason in survey.items():
        file = MemoryFile(name, spec.root / name, query=spec.query)
        if why := reason or why_unread(spec, file):
            passed.append(unread(name, why))
        else:
            files.append(file)
    return files, passed


def why_unread(spec: Spec, file: MemoryFile) -> str:
    """Say why a file's content keeps it out of a memory; nothing if it is read."""
    if spec.is_file and file.name == spec.pattern:
        return ""
    if agent := unknown_agent(file):
        return f"a session of {agent}, which Sieve cannot read"
    if holds_sessions(file):
        return "OpenClaw's sessions, read only when named"
    if is_binary(file.head) and _recognised(file) is None:
        return "an unknown database" if file.is_database else "not text"
    return ""


@cache
def readers() -> tuple[Reader, ...]:
    """List the readers as they are asked: a query, plug-ins, particular formats, any JSON."""
    installed = sorted(entry_points(group="sieve.readers"), key=lambda entry: entry.name)
    return (
        OpenClawReader(),
        QueryReader(),
        # Going on without a broken one would silently read its format as something else.
        *(load_plug_in("reader", entry) for entry in installed),
        UnknownAgentReader(),
        MnemosyneReader(),
        LangGraphReader(),
        CLAUDE_CODE,
        CODEX,
        PI,
        HamutayReader(),
        Mem0Reader(),
        LettaReader(),
        JsonReader(),
    )


def _recognised(file: MemoryFile) -> Snapshot | None:
    return next(filter(None, (reader.read(file) for reader in readers())), None)


def _read_file(file: MemoryFile) -> Snapshot:
    snapshot = _recognised(file)
    if snapshot is None and file.is_database:
        raise unknown_database(file)
    snapshot = snapshot or TextReader().read(file)
    if not file.repeated_keys:
        return snapshot
    keys = ", ".join(sorted(file.repeated_keys)[:3])
    repeated = unread(file.name, f"in part: earlier values of a repeated key, {keys:.100}")
    return snapshot.replace(unread=(*snapshot.unread, repeated))
