"""Read a memory's versions out of git: the current branch's commits, then the work tree."""

import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from sieve.memory.changed import ChangedFile
from sieve.memory.draft import merge, unread
from sieve.memory.file import History, MemoryFile
from sieve.memory.read import assemble, finished, read_files, survey_files, why_unread
from sieve.memory.readers.generic import as_text
from sieve.memory.spec import Spec, natural_order
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot, Unread, Version
from sieve.system import limits
from sieve.system.decoding import read_bytes
from sieve.system.processes import Process, run_program, running

_Blobs = dict[str, str]
"""The blob of each file in a memory."""

_UNFOLLOWED = "ignored by git, or behind a link"
_SETTINGS = ("log.showSignature=false", "log.follow=false", "diff.relative=false")
_LOG = ("log", "--first-parent", "-m", "--root", "--raw", "-z", "--no-abbrev", "--no-color")
_FORMAT = "--format=%H %at"
# Set inside a git hook, these would point every command at the hook's own repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class _FileChange(NamedTuple):
    """What a commit did to one file."""

    status: str
    old_path: str
    path: str
    blob: str | None
    """None once the file is deleted, or is not a regular file."""
    old_blob: str | None = None


class _Commit(NamedTuple):
    """A commit, with its changes to the memory."""

    name: str
    date: datetime
    changes: list[_FileChange]


def work_tree_of(path: Path) -> Path | None:
    """Return the top of the repository that a resolved path lies in."""
    return next((each for each in (path, *path.parents) if (each / ".git").exists()), None)


def git_history(spec: Spec) -> "GitHistory | None":
    """Find a memory's commits; None if it has none. Its path need not exist any more."""
    path = (spec.path if spec.is_file else spec.root).resolve()
    top = work_tree_of(path)
    if top is None:
        return None
    if not shutil.which("git"):
        raise InputError(f"The history of {path} is in git.", hint="Install git to read it.")
    history = GitHistory(spec, _Repository(top), path.relative_to(top).as_posix())
    return history if history.commits else None


class GitHistory:
    """The distinct states of a memory, which lies at `inside` in a repository."""

    def __init__(self, spec: Spec, repository: "_Repository", inside: str) -> None:
        self._spec = spec
        self._repository = repository
        self._latest: dict[str, tuple[str, Snapshot | str]] = {}
        self._inside = inside
        self.commits = self._find_commits(inside)

    def has_edits(self) -> bool:
        """Tell whether any file was changed after it was added."""
        return any(each.status == "M" for commit in self.commits for each in commit.changes)

    @contextmanager
    def open(self) -> Iterator[History]:
        """Yield the versions, which can be called for until the block ends."""
        with self._repository.blobs() as fetch:
            yield self._versions(fetch)

    def other_changes(self, version: int | None) -> list[ChangedFile]:
        """List what else the commit of a version changed; for an uncommitted one, the work tree."""
        states, repository = list(self._states()), self._repository
        with repository.blobs() as fetch:
            number = version or sum(1 for _ in self._versions(fetch))
            commit = states[number - 1][0] if number <= len(states) else None
            # The memory must not vouch for itself, under an earlier name or as a copy.
            around = states[max(number - 2, 0) : number]
            own = {fetch(blob) for _, state in around for blob in state.values()}
            own |= set() if commit else {read_bytes(file.path) for file in self._present[0]}
            found = []
            for change in repository.changes(commit.name if commit else None):
                if not self._holds(change.path):
                    path = repository.top / change.path
                    old, new = (
                        partial(fetch, b) if b else None for b in (change.old_blob, change.blob)
                    )
                    contents = old, new if commit else _on_disk(path)
                    found.append(ChangedFile.read(change.path, path, contents, own))
            return found

    def _holds(self, path: str) -> bool:
        if self._spec.is_file:
            return path == self._inside
        prefix = f"{self._inside}/".removeprefix("./")
        return path.startswith(prefix) and self._spec.matches(path.removeprefix(prefix))

    def _find_commits(self, inside: str) -> list[_Commit]:
        if self._spec.is_file:
            commits = self._repository.file_commits(inside)
            name = self._spec.pattern
            return [
                each._replace(changes=[each.changes[0]._replace(path=name)]) for each in commits
            ]
        return [
            commit._replace(changes=changes)
            for commit in self._repository.folder_commits(inside)
            if (changes := [each for each in commit.changes if self._belongs(each.path)])
        ]

    def _belongs(self, name: str) -> bool:
        return self._spec.matches(name) and not self._spec.why_left_out(name, ())

    def _states(self) -> Iterator[tuple[_Commit, _Blobs]]:
        state: _Blobs = {}
        for commit in self.commits:
            changed = state | {change.path: change.blob for change in commit.changes}
            following = {name: blob for name, blob in changed.items() if blob}
            if following != state:
                state = following
                yield commit, state

    def _versions(self, fetch: Callable[[str], bytes]) -> History:
        state: _Blobs = {}
        number = 0
        for number, (commit, state) in enumerate(self._states(), 1):
            yield partial(self._version, fetch, number, commit, state)
        present = assemble(self._spec, *self._present)
        if present.documents != self._snapshot(fetch, state).documents:
            yield partial(Version, number=number + 1, snapshot=present, label="uncommitted")

    @cached_property
    def _present(self) -> tuple[list[MemoryFile], list[Unread]]:
        """The work tree's files that a commit of it would hold, and what is passed over."""
        spec = self._spec
        if not (spec.path if spec.is_file else spec.root).exists() or not spec.names():
            return [], []
        files, passed = survey_files(spec)
        if spec.is_file:
            return files[:1], passed + [unread(each.name, _UNFOLLOWED) for each in files[1:]]
        names = self._repository.unignored(spec.root.resolve())
        others = {each.name for each in files if each.name not in names or each.path.is_symlink()}
        passed += [unread(name, _UNFOLLOWED) for name in natural_order(others)]
        return [each for each in files if each.name not in others], passed

    def _version(
        self, fetch: Callable[[str], bytes], number: int, commit: _Commit, state: _Blobs
    ) -> Version:
        snapshot = self._snapshot(fetch, state)
        return Version(number=number, snapshot=snapshot, label=commit.name[:8], date=commit.date)

    def _snapshot(self, fetch: Callable[[str], bytes], state: _Blobs) -> Snapshot:
        spec, read, passed = self._spec, [], []
        for name in natural_order(state):
            if self._latest.get(name, ("",))[0] != state[name]:
                file = MemoryFile(name, spec.root / name, fetch(state[name]), query=spec.query)
                self._latest[name] = state[name], why_unread(spec, file) or _read_old(file)
            found = spec.why_left_out(name, state) or self._latest[name][1]
            if isinstance(found, str):
                passed.append(unread(name, found))
            else:
                read.append(found)
        never_read = (each for each in self._present[1] if each.path not in state)
        return finished(spec, merge(read), [*passed, *never_read])


def _on_disk(path: Path) -> Callable[[], bytes] | None:
    return partial(read_bytes, path) if path.is_file() and not path.is_symlink() else None


def _read_old(file: MemoryFile) -> Snapshot:
    try:
        return read_files([file])
    except InputError:
        if file.opening not in ("{", "["):
            raise
    # JSON that was committed half-written cannot be mended now, and must not end the history.
    return as_text(file.text, file.draft()).replace(truncated=True)


class _Repository:
    """A work tree. Paths are relative to its top, with forward slashes."""

    def __init__(self, top: Path) -> None:
        self.top = top

    def file_commits(self, path: str) -> list[_Commit]:
        """List the commits that changed a file, oldest first and through its renames."""
        commits = []
        for commit in self._log("--follow", "--ignore-missing", "HEAD", "--", path):
            commits.append(commit)
            # git also follows a new file into any other that happened to look like it.
            if commit.changes[0].status == "C":
                break
        return commits[::-1]

    def folder_commits(self, folder: str, until: str = "HEAD") -> list[_Commit]:
        """List the commits that changed a folder, oldest first, with paths relative to it."""
        prefix = f"{folder}/".removeprefix("./")
        found = self._log("--no-renames", "--ignore-missing", until, "--", folder)[::-1]
        commits = [
            commit._replace(
                changes=[each._replace(path=each.path[len(prefix) :]) for each in commit.changes]
            )
            for commit in found
        ]
        if not commits or not prefix or not (former := self._former_folder(commits[0], prefix)):
            return commits
        earlier = self.folder_commits(former, f"{commits[0].name}^")
        gone = [each._replace(blob=None) for commit in earlier for each in commit.changes]
        return [*earlier, commits[0]._replace(changes=gone + commits[0].changes), *commits[1:]]

    def changes(self, commit: str | None) -> list[_FileChange]:
        """List all that a commit changed, or with None all that a commit of the work tree would."""
        if commit:
            return self._log("--no-renames", "--max-count=1", commit)[0].changes
        edits = self._run("diff-index", "-z", "--raw", "--no-abbrev", "--no-renames", "HEAD", "--")
        added = self._run("ls-files", "-z", "-o", "--exclude-standard").split(b"\0")
        names = map(os.fsdecode, filter(None, added))
        (edited,) = _parse_log(b"HEAD 0\0" + edits)
        return edited.changes + [_FileChange("A", name, name, None) for name in names]

    def unignored(self, folder: Path) -> set[str]:
        """List the files under a folder that are committed, or would be."""
        inside = folder.relative_to(self.top).as_posix()
        listed = self._run("ls-files", "-z", "-co", "--exclude-standard", "--", inside)
        return {os.fsdecode(name).removeprefix(f"{inside}/") for name in listed.split(b"\0")}

    @contextmanager
    def blobs(self) -> Iterator[Callable[[str], bytes]]:
        """Yield a way to fetch blobs, all through one process."""
        command = self._command("cat-file", "--batch")
        with running(command, stderr=subprocess.DEVNULL, env=_environment()) as process:
            yield lambda blob: self._fetch(process, blob)

    def _fetch(self, process: Process, blob: str) -> bytes:
        assert process.stdin
        assert process.stdout
        process.stdin.write(f"{blob}\n".encode())
        process.stdin.flush()
        header = process.stdout.readline().split()
        if header[1:2] != [b"blob"]:
            raise InputError(
                f"The repository {self.top} lacks an old version (blob {blob[:12]}).",
                hint="Use a full clone, and check it with `git fsck`.",
            )
        if (size := int(header[2])) > limits.FILE_BYTES:
            for left in range(size + 1, 0, -limits.MEGABYTE):  # The next blob may still be wanted.
                process.stdout.read(min(left, limits.MEGABYTE))
        limits.check_size(f"An old version in {self.top}", size, limits.FILE_BYTES)
        return process.stdout.read(size + 1)[:-1]

    def _former_folder(self, first: _Commit, prefix: str) -> str | None:
        """Name the folder from which most of the first commit's files were moved, if any."""
        moves = self._log("-M", "--max-count=1", first.name)[0].changes
        formers = Counter(
            move.old_path.removesuffix(name)
            for move in moves
            if move.status == "R" and move.path.startswith(prefix)
            if move.old_path.endswith(name := "/" + move.path[len(prefix) :])
        )
        return next((each for each, n in formers.items() if 2 * n > len(first.changes)), None)

    def _log(self, *arguments: str) -> list[_Commit]:
        commits = _parse_log(self._run(*_LOG, _FORMAT, *arguments))
        return [commit for commit in commits if commit.changes]

    def _run(self, *arguments: str) -> bytes:
        status, output, complaint = run_program(self._command(*arguments), env=_environment())
        if status:
            raise InputError(f"git cannot read the history in {self.top}.", hint=complaint)
        return output

    def _command(self, *arguments: str) -> list[str]:
        settings = [part for setting in _SETTINGS for part in ("-c", setting)]
        return ["git", "-C", str(self.top), "--literal-pathspecs", *settings, *arguments]


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    return {**kept, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}


def _parse_log(output: bytes) -> list[_Commit]:
    commits: list[_Commit] = []
    fields = map(os.fsdecode, output.split(b"\0"))
    for field in fields:
        words = field.split()
        if field.lstrip().startswith(":"):
            old_mode, mode, old_blob, blob, status = words
            old_path = next(fields)
            path = next(fields) if status[0] in "RC" else old_path
            is_regular = mode.startswith("100")
            blobs = blob if is_regular else None, old_blob if old_mode[1:4] == "100" else None
            commits[-1].changes.append(_FileChange(status[0], old_path, path, *blobs))
        elif words:
            commits.append(_Commit(words[0], datetime.fromtimestamp(int(words[1]), UTC), []))
    return commits
