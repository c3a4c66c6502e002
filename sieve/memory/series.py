"""A folder of snapshots: files or folders whose names count up, each one version."""

import re
from datetime import UTC
from functools import partial
from itertools import groupby

from sieve.memory.dates import date_in_name
from sieve.memory.file import MemoryFile
from sieve.memory.read import list_files, read_files
from sieve.memory.readers.base import History
from sieve.memory.spec import Spec
from sieve.records.memory import Version
from sieve.system.decoding import normalize

_ASIDE = re.compile(r"\.|(?:README|LICEN[CS]E)\b", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)\d")


def series(spec: Spec) -> History | None:
    """Return the snapshots, or None where the files are the parts of one memory instead."""
    if spec.is_file or not spec.root.is_dir() or not spec.names():
        return None
    files = [file for file in list_files(spec) if not _ASIDE.match(file.name)]
    entries = {name: list(group) for name, group in groupby(files, _entry)}
    stems = {match[1] if (match := _NUMBERED.match(name)) else None for name in entries}
    if len(entries) < 2 or len(stems) > 1 or None in stems:
        return None
    numbered = enumerate(entries.items(), 1)
    return (partial(_version, number, name, group) for number, (name, group) in numbered)


def _entry(file: MemoryFile) -> str:
    return file.name.partition("/")[0]


def _version(number: int, name: str, files: list[MemoryFile]) -> Version:
    day = date_in_name(name)
    return Version(
        number=number,
        snapshot=read_files(
            MemoryFile(each.name.removeprefix(f"{name}/"), each.path) for each in files
        ),
        label=normalize(name),
        date=day and day.replace(hour=23, minute=59, second=59, tzinfo=UTC),
    )
