"""What a keeper names as a memory (a file, a folder, a glob or a query), and the files in it."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import filterfalse, islice
from pathlib import Path, PurePath

from sieve.memory.loading import INSTRUCTIONS, brought_in, companions, is_outside
from sieve.memory.names import CREDENTIALS, holds_credentials, is_backup, is_leftover
from sieve.records.errors import InputError
from sieve.records.memory import BACKUP
from sieve.system import limits
from sieve.system.decoding import reading

_QUERY = re.compile(r"::(?=\s*[A-Za-z]+\s)")
_MAGIC = re.compile(r"[*?\[{]")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")


@dataclass(frozen=True)
class Spec:
    """Where a memory is. Claims' paths are relative to `root`."""

    root: Path
    pattern: str
    """A file's name, a glob, or empty for the whole folder."""
    is_file: bool = False
    query: str | None = None
    with_backups: bool = False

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

    @property
    def is_instructions(self) -> bool:
        """Whether it is a `CLAUDE.md`, which brings in other files."""
        return self.is_file and self.pattern == INSTRUCTIONS and not self.query

    def names(self) -> list[str]:
        """List the files that are there now, relative to the root and in natural order."""
        return [name for name, why in self.survey().items() if not why]

    def survey(self) -> dict[str, str]:
        """List all that is there now, each with why it is not read, or with nothing if it is."""
        if self.is_file:
            self._check_file()
            if not self.is_instructions:
                return {self.pattern: ""}
        with reading(self.root):
            self.root.stat()
            found = list(islice(filterfalse(is_leftover, self._candidates()), limits.FILES + 1))
            if len(found) > limits.FILES:
                raise limits.exceeded(str(self), f"{limits.FILES:,} files")
            ordered = sorted(natural_order(found), key=lambda name: name != self.pattern)
            survey: dict[str, str] = {}
            targets, others = set(), set(found)
            for name in ordered:
                target = Path(os.path.realpath(self.root / name))
                if why := self._why_unread(name, target, others):
                    survey[name] = why
                # A link and its target, such as CLAUDE.md and AGENTS.md, are one file.
                elif target not in targets and target.is_file():
                    targets.add(target)
                    survey[name] = ""
            return survey

    def matches(self, name: str) -> bool:
        """Tell whether a file of this name, relative to the root, is among those that it names."""
        patterns = self._globs() if self.pattern else ["**"]
        return not is_leftover(name) and any(
            _fits(name.split("/"), each.split("/")) for each in patterns
        )

    def why_left_out(self, name: str, others: Collection[str]) -> str:
        """Say why a file is not read, as far as its name and those of the others tell."""
        if holds_credentials(name):
            return CREDENTIALS
        is_wanted = self.with_backups or self.is_file or is_backup(self.pattern.rstrip("*"))
        return BACKUP if not is_wanted and is_backup(name, others) else ""

    def as_glob(self) -> "Spec":
        """Spell out what a `CLAUDE.md` brings in now; any other spec stays as it is."""
        if not self.is_instructions or self.path.is_symlink() or not self.path.exists():
            return self
        names = self.names()
        patterns = ",".join([*map(glob.escape, names), *companions(self.root)])
        return Spec(self.root, f"{{{patterns}}}") if len(names) > 1 else self

    def _why_unread(self, name: str, target: Path, others: Collection[str]) -> str:
        if self.is_file and is_outside(name):
            return "imported from outside the memory's folder"
        if why := self.why_left_out(name, others):
            return why
        if holds_credentials(target.name):
            return CREDENTIALS
        if not (self.root / name).is_symlink() or target.is_file():
            return ""
        if not target.is_dir():
            return "a broken link"
        is_read_anyway = self.pattern or target.is_relative_to(self.root.resolve())
        return "" if is_read_anyway else "a link to a folder"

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
        if holds_credentials(self.pattern):
            raise InputError(
                f"{self.path} is named like a store of credentials, and Sieve reads none.",
                hint="If it is a memory, give Sieve a copy under another name.",
            )

    def _candidates(self) -> Iterator[str]:
        if self.is_file:
            yield from brought_in(self.root, self.pattern)
            return
        if self.pattern:
            for pattern in self._globs():
                # Path.glob would take a final `**` for folders only.
                names = glob.iglob(pattern, root_dir=self.root, recursive=True, include_hidden=True)  # noqa: PTH207
                yield from (PurePath(name).as_posix() for name in names)
            return
        for folder, folders, files in os.walk(self.root, onerror=_refuse):
            inside = Path(folder).relative_to(self.root)
            closed = [
                name
                for name in folders
                if holds_credentials(f"{name}/") or Path(folder, name).is_symlink()
            ]
            folders[:] = [
                name for name in folders if name not in closed and not is_leftover(f"{name}/")
            ]
            yield from ((inside / name).as_posix() for name in files)
            yield from (f"{(inside / name).as_posix()}/" for name in closed)


def absolute_spec(spec: str | Path) -> str:
    """Return a spec that means the same from any working directory."""
    parsed = Spec.parse(spec)
    return str(Spec(parsed.root.absolute(), parsed.pattern, parsed.is_file, parsed.query))


def natural_order(names: Iterable[str]) -> list[str]:
    """Sort as people count: `v2` before `v10`."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))


def _fits(names: list[str], patterns: list[str]) -> bool:
    if not names or not patterns:
        return not names and not patterns
    if patterns[0] == "**":
        return len(patterns) == 1 or _fits(names, patterns[1:]) or _fits(names[1:], patterns)
    return fnmatch(names[0], patterns[0]) and _fits(names[1:], patterns[1:])


def _refuse(error: OSError) -> None:
    """Fail on a folder that cannot be listed, which must not pass for an emptied one."""
    with reading(error.filename):
        raise error
