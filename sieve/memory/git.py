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

from sieve.memory.draft import merge, unread
from sieve.memory.file import History, MemoryFile
from sieve.memory.read import assemble, finished, read_files, survey_files, why_unread
from sieve.memory.readers.generic import as_text
from sieve.memory.spec import Spec, natural_order
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot, Unread, Version
from sieve.system import limits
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


class _Commit(NamedTuple):
    """A commit, with its changes to the memory."""

    name: str
    date: datetime
    changes: list[_FileChange]


def git_history(spec: Spec) -> "GitHistory | None":
    """Find a memory's commits; None if it has none. Its path need not exist any more."""
    path = (spec.path if spec.is_file else spec.root).resolve()
    top = next((each for each in (path, *path.parents) if (each / ".git").exists()), None)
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
        self.commits = self._find_commits(inside)

    def has_edits(self) -> bool:
        """Tell whether any file was changed after it was added."""
        return any(each.status == "M" for commit in self.commits for each in commit.changes)

    @contextmanager
    def open(self) -> Iterator[History]:
        """Yield the versions, which can be called for until the block ends."""
        with self._repository.blobs() as fetch:
            yield self._versions(fetch)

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

    def _versions(self, fetch: Callable[[str], bytes]) -> History:
        state: _Blobs = {}
        number = 0
        for commit in self.commits:
            changed = state | {change.path: change.blob for change in commit.changes}
            following = {name: blob for name, blob in changed.items() if blob}
            if following != state:
                state, number = following, number + 1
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
        limits.check_size(f"An old version in {self.top}", int(header[2]), limits.FILE_BYTES)
        return process.stdout.read(int(header[2]) + 1)[:-1]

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
            _, mode, _, blob, status = words
            old_path = next(fields)
            path = next(fields) if status[0] in "RC" else old_path
            is_regular = mode.startswith("100")
            commits[-1].changes.append(
                _FileChange(status[0], old_path, path, blob if is_regular else None)
            )
        elif words:
            commits.append(_Commit(words[0], datetime.fromtimestamp(int(words[1]), UTC), []))
    return commits
