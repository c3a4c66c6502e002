"""Check old claims against the world outside the memory."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from sieve.history.retractions import Neighbours
from sieve.history.states import distinct
from sieve.memory.file import MemoryFile
from sieve.memory.read import memory_files, read_files
from sieve.memory.spec import Spec
from sieve.records.errors import InputError
from sieve.records.history import AgedClaim, OutsideFinding
from sieve.records.judging import Judge
from sieve.records.memory import Claim
from sieve.system.console import Progress
from sieve.system.decoding import is_binary, read_file
from sieve.text.sentences import CODE_SPAN, wording
from sieve.text.terms import keys

_DOCUMENTS = frozenset({"", ".md", ".mdx", ".markdown", ".txt", ".rst", ".adoc", ".org"})
_CODE_NAME = re.compile(r"\w+")
_NEIGHBOURS = 12
_FEWEST_TERMS = 3
_EXTENSIONS = (
    "md|mdx|rst|txt|pdf|csv|tsv|json|jsonl|toml|ya?ml|ini|cfg|conf|lock|xml|html|css|sql|db|"
    "py|pyi|ipynb|rs|go|js|jsx|mjs|ts|tsx|rb|java|kt|swift|php|exs?|cpp|hpp|c|h|sh|ps1|tf|proto"
)
_FILE_NAME = re.compile(
    rf"(?<![\w./~:@*$<>{{}}\\-])(?:\./|/)?[\w.][\w./-]*\.(?:{_EXTENSIONS})(?![\w/(*]|\.\w)"
)
_FOLDER = re.compile(r"(?:\./|/)?[\w.][\w./-]*/")
_NAME = re.compile(r"(?:\w+(?:\.|::))*(\w*(?:[^\W_]_[^\W_]|[a-z][A-Z])\w*|\w{3,}(?=\())(?:\(.*\))?")
_CALL = re.compile(r"\b([^\W\d]\w{2,})\(\)")
_PRODUCT = re.compile(r"[A-Z]\w*\.js")
_PATTERN = re.compile(r"YYYY|NNN|XXX|\.\.")
_NOT_THERE = re.compile(
    r"\b(deleted|removed|renamed|dropped|no longer|used to|formerly|missing|non-?existent|"
    r"(not|n['’]t|never) (yet )?(exist|create|use|add)\w*|no \S+ (file )?exists?|"
    r"(will|to|should) (create|add|write)|e\.g\.|for example)(?!\w)|^(create|add|write)\b",
    re.IGNORECASE,
)


@dataclass
class World:
    """What there is under some paths, apart from the memory itself."""

    memory_folder: Path
    """A memory also names the files that lie beside it."""
    folders: list[Spec] = field(default_factory=list)
    """Only a folder can show that something is missing."""
    paths: set[str] = field(default_factory=set)
    """Every run of names in a path: a memory often leaves out the first folders."""
    names: set[str] = field(default_factory=set)
    passages: list[Claim] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, specs: Sequence[str | Path], memory: str, progress: Progress) -> Self:
        """Read documents as claims, and all other text for its names; skip the memory itself."""
        world, seen = cls(Spec.parse(memory).root), _own_files(memory)
        for spec in map(Spec.parse, specs):
            if not (names := spec.names()):
                raise InputError(f"There is no file in {spec} to check against.")
            if not spec.pattern:
                world.folders.append(spec)
            for done, name in enumerate(names, 1):
                parts = name.split("/")
                ends = range(len(parts) + 1)
                world.paths.update("/".join(parts[a:b]) for b in ends for a in range(b))
                if (path := (spec.root / name).resolve()) not in seen:
                    seen.add(path)
                    world._add(MemoryFile((spec.root / name).as_posix(), path), bool(spec.pattern))
                progress("Reading outside files", done, len(names))
        return world

    def lacks_file(self, name: str) -> bool:
        """Tell whether a file should be in these folders and is not."""
        if name.startswith("/"):
            inside = any(Path(name).is_relative_to(each.root.resolve()) for each in self.folders)
            return inside and not _exists(Path(name))
        name = name.removeprefix("./").rstrip("/")
        roots = (self.memory_folder, *(each.root for each in self.folders))
        # A folder's listing leaves out credentials and the like, so it cannot show those missing.
        listed = self.folders[0].matches(name)
        return listed and name not in self.paths and not any(_exists(root / name) for root in roots)

    def _add(self, file: MemoryFile, is_named: bool) -> None:
        self.names.update(_CODE_NAME.findall(file.name))
        try:
            if is_binary(file.head) and not is_named:
                return
            if is_named or file.path.suffix.lower() in _DOCUMENTS:
                snapshot = read_files([file])
                self.passages += (claim for claim in snapshot.claims if claim.form != "code")
                text = "\n".join(document.text for document in snapshot.documents)
            else:
                text = read_file(file.path)
        except InputError:
            if is_named:
                raise
            self.unread.append(file.name)
        else:
            self.names.update(_CODE_NAME.findall(text))


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - Path's raises on a name that is too long


def _own_files(memory: str) -> set[Path]:
    try:
        return {path.resolve() for path in memory_files(memory)}
    except InputError:
        return set()  # A memory may be gone and still have a history.


def check_against(
    claims: Sequence[AgedClaim], world: World, judge: Judge, progress: Progress
) -> tuple[OutsideFinding, ...]:
    """Check each claim that was carried over, the oldest first; copies come last."""
    oldest = max((claim.lineage_age for claim in claims), default=0)
    old = distinct(claim for claim in claims if claim.lineage_age >= min(2, oldest))
    by_age = sorted(old, key=lambda claim: -claim.age)
    found = [each for claim in by_age for each in _missing(claim, world)] if world.folders else []
    statements = [c for c in by_age if c.form != "heading" and len(keys(c.text)) >= _FEWEST_TERMS]
    if world.passages:
        found += _elsewhere(statements, world.passages, judge, progress)
    return tuple(sorted(found, key=lambda finding: finding.kind == "copy"))


def _missing(claim: AgedClaim, world: World) -> Iterator[OutsideFinding]:
    files, names = references(claim.text)
    for name in filter(world.lacks_file, files):
        yield OutsideFinding(kind="missing file", claim=claim.id, words=name)
    for name in names:
        if name not in world.names:
            yield OutsideFinding(kind="missing name", claim=claim.id, words=name)


def _elsewhere(
    claims: Sequence[AgedClaim], passages: Sequence[Claim], judge: Judge, progress: Progress
) -> Iterator[OutsideFinding]:
    """Judge each distinct wording once, and report every place that has it."""
    places: dict[str, list[Claim]] = {}
    for passage in passages:
        places.setdefault(wording(passage.text), []).append(passage)
    groups = list(places.values())
    neighbours = Neighbours([group[0] for group in groups], judge)
    for done, claim in enumerate(claims, 1):
        same = places.get(wording(claim.text), [])
        near = [(groups[at], support) for at, support in neighbours.judge(claim, _NEIGHBOURS)]
        against = [p for group, says in near if says == "contradicted" for p in group]
        copies = [p for group, says in near if says == "present" and group != same for p in group]
        if against := [passage for passage in against if passage not in same]:
            yield OutsideFinding(kind="contradicted", claim=claim.id, elsewhere=tuple(against))
        if same or copies:
            yield OutsideFinding(kind="copy", claim=claim.id, elsewhere=(*same, *copies))
        progress("Checking claims against them", done, len(claims))


def references(text: str) -> tuple[list[str], list[str]]:
    """Return the files and the names; none where the claim says that they are gone or to come."""
    if _NOT_THERE.search(text):
        return [], []
    spans = [span.strip("` ") for span in re.findall(CODE_SPAN, text)]
    files = [
        name for name in _FILE_NAME.findall(text) if name in spans or not _PRODUCT.fullmatch(name)
    ]
    files += filter(_FOLDER.fullmatch, spans)
    names = [found[1] for span in spans if span not in files and (found := _NAME.fullmatch(span))]
    return (
        [name for name in dict.fromkeys(files) if not _PATTERN.search(name)],
        list(dict.fromkeys(names + _CALL.findall(text))),
    )
