"""What a keeper names as a memory (a file, a folder, a glob or a query), and the files in it."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path, PurePath

from sieve.records.errors import InputError
from sieve.system import limits
from sieve.system.decoding import reading

_QUERY = re.compile(r"::(?=\s*[A-Za-z]+\s)")
_MAGIC = re.compile(r"[*?\[{]")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_SKIPPED_FOLDERS = frozenset(
    {".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__", "__MACOSX", ".obsidian"}
)
_LEFTOVER = re.compile(
    r"\.DS_Store|\._.*|\.git\w*|.*(?:~|\.(?:sw[op]|tmp|lock)|-(?:wal|shm|journal))"
)
_CREDENTIAL_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", "credentials", "secrets"})
_CREDENTIALS = re.compile(
    r"""\.env(?:\..*|rc)? | .*\.(?:env|pem|key|p12|pfx|jks|keystore|kdbx|ppk|gpg)
      | id_(?:rsa|dsa|ecdsa|ed25519).* | [._](?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)
      | \.?(?:o?auth|credentials?|secrets?|tokens?|cookies|client_secret|service[-_]account)
        (?:[-_.][\w.-]*)?\.(?:json|ya?ml|toml|ini|db|sqlite3?)
      | \.?(?:credentials|secrets?|token)(?:\.txt)? | openclaw\.json | \.claude\.json""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Spec:
    """Where a memory is. Claims' paths are relative to `root`."""

    root: Path
    pattern: str
    """A file's name, a glob, or empty for the whole folder."""
    is_file: bool = False
    query: str | None = None

    @classmethod
    def parse(cls, spec: str | Path) -> "Spec":
        """Parse `PATH`, `GLOB` or `DATABASE::QUERY`. The path need not exist."""
        if not str(spec).strip() or "\0" in str(spec):
            raise InputError(
                "The memory's path is empty or malformed.", hint="Name a file or folder."
            )
        name, *query = _QUERY.split(str(spec), maxsplit=1)
        path = Path(os.path.expanduser(name))  # noqa: PTH111 - Path's raises on an unknown user
        with reading(path):
            if path.is_dir() and not query:
                return cls(path, "")
            if query or path.exists() or not _MAGIC.search(name):
                return cls(path.parent, path.name, True, query[0].strip() if query else None)
            root = next(
                parent
                for parent in path.parents
                if parent.is_dir() or not _MAGIC.search(str(parent))
            )
        return cls(root, path.relative_to(root).as_posix())

    @property
    def path(self) -> Path:
        """The file, folder or glob, without the query."""
        return self.root / self.pattern

    def __str__(self) -> str:
        return f"{self.path}::{self.query}" if self.query else str(self.path)

    def names(self) -> list[str]:
        """List the files that are there now, relative to the root and in natural order."""
        if self.is_file:
            self._check_file()
            return [self.pattern]
        with reading(self.root):
            self.root.stat()
            found = list(islice(filter(_belongs, self._candidates()), limits.FILES + 1))
            if len(found) > limits.FILES:
                raise limits.exceeded(str(self), f"{limits.FILES:,} files")
            # A link and its target, such as CLAUDE.md and AGENTS.md, are one file.
            targets = {(self.root / name).resolve(): name for name in natural_order(found)[::-1]}
            return natural_order(
                name
                for target, name in targets.items()
                if target.is_file() and not _CREDENTIALS.fullmatch(target.name)
            )

    def matches(self, name: str) -> bool:
        """Tell whether a file of this name, relative to the root, would belong to the memory."""
        patterns = self._globs() if self.pattern else ["**"]
        return _belongs(name) and any(_fits(name.split("/"), each.split("/")) for each in patterns)

    def _globs(self) -> list[str]:
        """Spell out the `{a,b}` choices in the pattern."""
        patterns = [self.pattern]
        while choice := _CHOICE.search(patterns[0]):
            first = patterns.pop(0)
            start, end = first[: choice.start()], first[choice.end() :]
            patterns += [start + option + end for option in choice[1].split(",")]
            if len(patterns) > limits.FILES:
                raise limits.exceeded(str(self), f"{limits.FILES:,} files")
        return patterns

    def _check_file(self) -> None:
        with reading(self.path):
            self.path.stat()
        if not self.path.is_file():
            raise InputError(f"{self.path} is not a regular file.", hint="Save it to a file first.")
        if _CREDENTIALS.fullmatch(self.pattern):
            raise InputError(
                f"{self.path} is named like a store of credentials, and Sieve reads none.",
                hint="If it is a memory, give Sieve a copy under another name.",
            )

    def _candidates(self) -> Iterator[str]:
        if self.pattern:
            for pattern in self._globs():
                # Path.glob would take a final `**` for folders only.
                names = glob.iglob(pattern, root_dir=self.root, recursive=True, include_hidden=True)  # noqa: PTH207
                yield from (PurePath(name).as_posix() for name in names)
            return
        for folder, folders, files in os.walk(self.root, onerror=_refuse):
            folders[:] = filter(_is_entered, folders)
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in files)


def absolute_spec(spec: str | Path) -> str:
    """Return a spec that means the same from any working directory."""
    parsed = Spec.parse(spec)
    return str(Spec(parsed.root.absolute(), parsed.pattern, parsed.is_file, parsed.query))


def natural_order(names: Iterable[str]) -> list[str]:
    """Sort as people count: `v2` before `v10`."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))


def _belongs(name: str) -> bool:
    *folders, base = name.split("/")
    if _CREDENTIALS.fullmatch(base) or _LEFTOVER.fullmatch(base):
        return False
    return all(map(_is_entered, folders))


def _fits(names: list[str], patterns: list[str]) -> bool:
    if not names or not patterns:
        return not names and not patterns
    if patterns[0] == "**":
        return len(patterns) == 1 or _fits(names, patterns[1:]) or _fits(names[1:], patterns)
    return fnmatch(names[0], patterns[0]) and _fits(names[1:], patterns[1:])


def _is_entered(folder: str) -> bool:
    return folder not in _SKIPPED_FOLDERS and folder not in _CREDENTIAL_FOLDERS


def _refuse(error: OSError) -> None:
    """Fail on a folder that cannot be listed, which must not pass for an emptied one."""
    with reading(error.filename):
        raise error
