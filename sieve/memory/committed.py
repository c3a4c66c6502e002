"""A memory's commits as its versions, and last what has not been committed yet."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sieve.memory.draft import merge
from sieve.memory.file import MemoryFile
from sieve.memory.git import Commit, Repository
from sieve.memory.read import is_memory_file, list_files, read_files
from sieve.memory.readers.base import History
from sieve.memory.readers.generic import as_text
from sieve.memory.spec import Spec, natural_order
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot, Version

State = dict[str, str]
"""The blob of each file in a memory."""


class GitHistory:
    """The distinct states of a memory in a repository."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        path = (spec.path if spec.is_file else spec.root).resolve()
        self._repository = Repository.around(path)
        self._commits = self._find_commits(path)
        self._latest: dict[str, tuple[str, Snapshot | None]] = {}

    def __bool__(self) -> bool:
        return bool(self._commits)

    def has_edits(self) -> bool:
        """Tell whether any file was changed after it was added."""
        return any(each.status == "M" for commit in self._commits for each in commit.changes)

    @contextmanager
    def open(self) -> Iterator[History]:
        """Yield the versions, which can be called for until the block ends."""
        assert self._repository
        with self._repository.blobs() as fetch:
            yield self._versions(fetch)

    def _find_commits(self, path: Path) -> list[Commit]:
        if self._repository is None:
            return []
        inside = path.relative_to(self._repository.top).as_posix()
        if self._spec.is_file:
            commits = self._repository.file_commits(inside)
            name = self._spec.pattern
            return [
                each._replace(changes=[each.changes[0]._replace(path=name)]) for each in commits
            ]
        return [
            commit._replace(changes=changes)
            for commit in self._repository.folder_commits(inside)
            if (changes := [each for each in commit.changes if self._spec.matches(each.path)])
        ]

    def _versions(self, fetch: Callable[[str], bytes]) -> History:
        state: State = {}
        number = 0
        for commit in self._commits:
            changed = state | {change.path: change.blob for change in commit.changes}
            following = {name: blob for name, blob in changed.items() if blob}
            if following != state:
                state, number = following, number + 1
                yield partial(self._version, fetch, number, commit, state)
        present = self._present()
        if present.documents != self._snapshot(fetch, state).documents:
            yield partial(Version, number=number + 1, snapshot=present, label="uncommitted")

    def _present(self) -> Snapshot:
        """Read the work tree as a commit of it would be read."""
        assert self._repository
        spec = self._spec
        if spec.is_file:
            return read_files(list_files(spec) if spec.path.exists() else [])
        files = list_files(spec) if spec.root.exists() and spec.names() else []
        names = self._repository.unignored(spec.root.resolve())
        return read_files(
            each for each in files if each.name in names and not each.path.is_symlink()
        )

    def _version(
        self, fetch: Callable[[str], bytes], number: int, commit: Commit, state: State
    ) -> Version:
        snapshot = self._snapshot(fetch, state)
        return Version(number=number, snapshot=snapshot, label=commit.name[:8], date=commit.date)

    def _snapshot(self, fetch: Callable[[str], bytes], state: State) -> Snapshot:
        for name, blob in state.items():
            if name not in self._latest or self._latest[name][0] != blob:
                file = MemoryFile(name, self._spec.root / name, fetch(blob), query=self._spec.query)
                is_read = self._spec.is_file or is_memory_file(file)
                self._latest[name] = blob, _read_old(file) if is_read else None
        return merge([each for name in natural_order(state) if (each := self._latest[name][1])])


def _read_old(file: MemoryFile) -> Snapshot:
    try:
        return read_files([file])
    except InputError:
        if file.opening not in ("{", "["):
            raise
    # JSON that was committed half-written cannot be mended now, and must not end the history.
    return as_text(file.text, file.draft()).replace(truncated=True)
