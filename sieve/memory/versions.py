"""Read a memory's history, wherever it is kept: in the file, in git, or as numbered snapshots."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from datetime import UTC
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from sieve.memory.changed import as_source
from sieve.memory.dates import date_in_name
from sieve.memory.file import History, HistoryReader, MemoryFile
from sieve.memory.git import git_history
from sieve.memory.read import assemble, list_files, readers, survey_files
from sieve.memory.readers.pi import holds_sessions
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.memory import Consolidation, Snapshot, Version
from sieve.system.decoding import normalize

_ASIDE = re.compile(r"\.|(?:README|LICEN[CS]E)\b", re.IGNORECASE)
_NUMBERED = re.compile(r"(\D*)\d")


def read_versions(spec: str | Path) -> Iterator[Version]:
    """Stream a memory's versions, oldest first."""
    with _open_history(Spec.parse(spec)) as history:
        for load in history:
            yield load()


def read_step(spec: str | Path, version: int | None = None) -> Consolidation:
    """Read the step into a version, by default the last. No other version is split."""
    if version is not None and version < 1:
        raise InputError(f"There is no version {version}.", hint="Versions count from 1.")
    with _open_history(Spec.parse(spec)) as history:
        wanted = islice(history, version and min(version, 2**31))
        last = deque(enumerate(wanted, 1), maxlen=2)
        count = last[-1][0] if last else 0
        if count < (version or 1):
            raise InputError(
                f"{spec} has no version {version or 1}: it has {count}.",
                hint="`sieve history` lists its versions.",
            )
        after = last[-1][1]()
        before = after.before or (last[0][1]().snapshot if count > 1 else None)
    if before is None and after.source is None:
        raise InputError(
            f"Version 1 of {spec} is its first, so no step leads into it.",
            hint="Choose a later version, or name two files: sieve diff BEFORE AFTER",
        )
    return Consolidation(
        before=before or Snapshot(format=after.snapshot.format),
        after=after.snapshot,
        source=after.source,
        date=after.date,
    )


def read_commit_source(spec: str | Path, version: int | None = None) -> Snapshot:
    """Read, as a source, what the commit of a version changed outside the memory."""
    parsed = Spec.parse(spec)
    commits = git_history(parsed.as_glob()) if _own_history(parsed) is None else None
    if commits is None or (_series(parsed) is not None and not commits.has_edits()):
        raise InputError(
            f"The versions of {spec} are not commits in git.", hint="Leave out --commit-source."
        )
    return as_source(commits.other_changes(version))


def read_earlier(spec: str | Path, version: int | None, count: int) -> list[Snapshot]:
    """Read the last few versions before one, which is by default the last."""
    with _open_history(Spec.parse(spec)) as history:
        *earlier, _ = deque(islice(history, version), maxlen=count + 1)
        return [load().snapshot for load in earlier]


def _open_history(spec: Spec) -> AbstractContextManager[History]:
    if (own := _own_history(spec)) is not None:
        return nullcontext(own)
    snapshots = _series(spec)
    commits = git_history(spec.as_glob())
    # Numbered files that are edited in place, such as daily notes, are parts and not snapshots.
    if snapshots is not None and not (commits and commits.has_edits()):
        return nullcontext(snapshots)
    if commits:
        return commits.open()
    list_files(spec)
    raise InputError(
        f"{spec} has no history: it is not committed in git, is no log of cycles or compactions, "
        "and is no folder of numbered snapshots.",
        hint="Compare it with an earlier copy (sieve diff BEFORE AFTER), or keep it in git.",
    )


def _own_history(spec: Spec) -> History | None:
    if not spec.is_file or not spec.path.exists():
        return None
    file = list_files(spec)[0]
    if spec.query and not holds_sessions(file):
        return None
    found = (reader.history(file) for reader in readers() if isinstance(reader, HistoryReader))
    return next((history for history in found if history is not None), None)


def _series(spec: Spec) -> History | None:
    """Return a folder's numbered snapshots; None if its files are the parts of one memory."""
    spec = replace(spec, with_backups=True)
    if spec.is_file or not spec.root.is_dir() or not spec.names():
        return None
    files = [file for file in list_files(spec) if not _ASIDE.match(file.name)]
    entries = {name: list(group) for name, group in groupby(files, _entry)}
    stems = {match[1] if (match := _NUMBERED.match(name)) else None for name in entries}
    if len(entries) < 2 or len(stems) > 1 or None in stems:
        return None
    numbered = enumerate(entries.items(), 1)
    return (partial(_numbered_version, number, spec, *entry) for number, entry in numbered)


def _entry(file: MemoryFile) -> str:
    return file.name.partition("/")[0]


def _numbered_version(number: int, spec: Spec, name: str, files: list[MemoryFile]) -> Version:
    folder = Spec(spec.root / name, "")
    if folder.root.is_dir():
        inside, passed = survey_files(folder)
        wanted = {each.path for each in files}
        snapshot = assemble(folder, (each for each in inside if each.path in wanted), passed)
    else:
        snapshot = assemble(spec, files)
    day = date_in_name(name)
    return Version(
        number=number,
        snapshot=snapshot,
        label=normalize(name),
        date=day and day.replace(hour=23, minute=59, second=59, tzinfo=UTC),
    )
