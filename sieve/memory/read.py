"""Read a memory or a source as it is now. The format is found by content."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from sieve.memory.database import back_up
from sieve.memory.draft import Draft, merge
from sieve.memory.file import MemoryFile, Reader
from sieve.memory.readers.databases import (
    LangGraphReader,
    Mem0Reader,
    MnemosyneReader,
    QueryReader,
    unknown_database,
)
from sieve.memory.readers.frameworks import HamutayReader, LettaReader
from sieve.memory.readers.generic import (
    AutoMemoryReader,
    JsonReader,
    TextReader,
    as_text,
    auto_memory_tail,
)
from sieve.memory.readers.transcripts import CLAUDE_CODE, CODEX
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot
from sieve.system.decoding import is_binary, normalize
from sieve.system.plug_ins import load_plug_in


def read_memory(spec: str | Path) -> Snapshot:
    """Read a file, a folder, a glob or `DATABASE::QUERY`, with its secrets redacted."""
    return read_files(list_files(Spec.parse(spec)))


def read_source(specs: Sequence[str | Path]) -> Snapshot:
    """Read what a consolidation was given, with speakers, dates and gaps where they show."""
    files: dict[tuple[Path, str | None], MemoryFile] = {}
    names: set[str] = set()
    # A pattern for the day's notes matches nothing on a day without any.
    parsed = list(map(Spec.parse, specs))
    found = [spec for spec in parsed if not spec.pattern or spec.names()]
    for spec in found:
        for file in list_files(spec):
            name, copy = file.name, 1
            while name in names:
                copy += 1
                name = f"{file.name} ({copy})"
            names.add(name)
            identity = (file.path.resolve(), file.query)
            files.setdefault(identity, replace(file, name=name, is_source=True))
    source = read_files(files.values(), is_source=True)
    return source.replace(gaps=source.gaps or len(found) < len(parsed))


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
    # Where auto-memory lies decides how much of it is loaded, so its copy lies likewise.
    copy = replace(original, root=folder.joinpath(*auto_memory_tail(original.root)))
    files = list_files(original)
    copy.root.mkdir(parents=True, exist_ok=True)
    for file in files:
        target = copy.root / file.name
        target.parent.mkdir(parents=True, exist_ok=True)
        if file.is_database:
            back_up(file, target)
        else:
            shutil.copy2(file.path, target)
    return str(copy)


def list_files(spec: Spec) -> list[MemoryFile]:
    """List the files of a memory. One that is named outright is never passed over."""
    files = [MemoryFile(name, spec.root / name, query=spec.query) for name in spec.names()]
    if spec.pattern and not files:
        raise InputError(f"No file matches {spec}.", hint="Check the pattern.")
    return files if spec.is_file else list(filter(is_memory_file, files))


def is_memory_file(file: MemoryFile) -> bool:
    """Tell whether a file in a folder is read: text is, and whatever else a reader knows."""
    return not is_binary(file.head) or _recognised(file) is not None


@cache
def readers() -> tuple[Reader, ...]:
    """List the readers as they are asked: a query, plug-ins, particular formats, any JSON."""
    installed = sorted(entry_points(group="sieve.readers"), key=lambda entry: entry.name)
    return (
        QueryReader(),
        # Going on without a broken one would silently read its format as something else.
        *(load_plug_in("reader", entry) for entry in installed),
        MnemosyneReader(),
        LangGraphReader(),
        CLAUDE_CODE,
        CODEX,
        HamutayReader(),
        Mem0Reader(),
        LettaReader(),
        AutoMemoryReader(),
        JsonReader(),
    )


def _recognised(file: MemoryFile) -> Snapshot | None:
    return next(filter(None, (reader.read(file) for reader in readers())), None)


def _read_file(file: MemoryFile) -> Snapshot:
    snapshot = _recognised(file)
    if snapshot is None and file.is_database:
        raise unknown_database(file)
    return snapshot or TextReader().read(file)
