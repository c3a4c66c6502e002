"""Read a memory or a source as it is now. The format is found by content."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sieve.memory.decode import is_binary, normalize, reading
from sieve.memory.draft import merge
from sieve.memory.file import MemoryFile
from sieve.memory.readers.generic import TextReader
from sieve.memory.readers.known import readers
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot


def read_memory(spec: str | Path) -> Snapshot:
    """Read a file, a folder, a glob or `DATABASE::QUERY`, with its secrets redacted."""
    return read_files(_files(Spec.parse(spec)))


def read_source(specs: Sequence[str | Path]) -> Snapshot:
    """Read what a consolidation was given, with speakers, dates and gaps where they show."""
    files: dict[tuple[Path, str | None], MemoryFile] = {}
    names: set[str] = set()
    for spec in map(Spec.parse, specs):
        for file in _files(spec):
            name, copy = file.name, 1
            while name in names:
                copy += 1
                name = f"{file.name} ({copy})"
            names.add(name)
            identity = (file.path.resolve(), file.query)
            files.setdefault(identity, replace(file, name=name, is_source=True))
    return read_files(files.values(), is_source=True)


def read_text(text: str, *, path: str = "") -> Snapshot:
    """Read Markdown, plain text or JSON from a string."""
    return read_files([MemoryFile(path, Path(path or "the text"), normalize(text).encode())])


def read_files(files: Iterable[MemoryFile], *, is_source: bool = False) -> Snapshot:
    """Read files as one snapshot."""
    return merge([_read_file(replace(file)) for file in files], is_source=is_source)


def memory_files(spec: str | Path) -> list[Path]:
    """List the files that `read_memory` would read."""
    return [file.path for file in _files(Spec.parse(spec))]


def copy_memory(spec: str | Path, folder: Path) -> str:
    """Copy a memory into `folder`, unredacted and under the same names; return the copy's spec."""
    original = Spec.parse(spec)
    copy = replace(original, root=folder)
    folder.mkdir(parents=True, exist_ok=True)
    for file in _files(original):
        target = copy.root / file.name
        target.parent.mkdir(parents=True, exist_ok=True)
        with reading(file.path):
            shutil.copy2(file.path, target)
    return str(copy)


def _files(spec: Spec) -> list[MemoryFile]:
    files = [MemoryFile(name, spec.root / name, query=spec.query) for name in spec.names()]
    if spec.pattern and not files:
        raise InputError(f"No file matches {spec}.", hint="Check the pattern.")
    return files if spec.is_file else [file for file in files if not is_binary(file.head)]


def _read_file(file: MemoryFile) -> Snapshot:
    for reader in readers():
        if (snapshot := reader.read(file)) is not None:
            return snapshot
    return TextReader().read(file)
