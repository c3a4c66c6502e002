"""A patch for `git apply` that puts losses back into a memory's files as they are now."""

import base64
import difflib
import hashlib
import os
import re
import string
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sieve.memory.git import work_tree_of
from sieve.memory.redact import MARK
from sieve.memory.reinsert import put_back
from sieve.memory.spec import Spec
from sieve.records.findings import Audit, Finding, OldClaim
from sieve.records.memory import Consolidation
from sieve.reports.restore import with_reasons
from sieve.scoring.phrases import counted
from sieve.system.decoding import HEAD_BYTES, encoding_of, is_binary, reading

_WHOLESALE = ("empty", "skeleton", "collapse")
_BINARY_LINE = 52
_PLAIN_NAME = re.compile(rb'[^\x00-\x20"\\\x7f-\xff]+')


@dataclass(frozen=True)
class Losses:
    """Some findings of one audit, and the memory on either side of it."""

    findings: Sequence[Finding]
    audit: Audit
    step: Consolidation

    @classmethod
    def in_gated(cls, audit: Audit, gated: Audit, step: Consolidation) -> "Losses":
        """Take an audit's findings, less the findings and claims that the keeper has accepted."""
        left = {claim.id for claim in gated.before}
        findings = [
            each.replace(old_claims=[key for key in each.old_claims if key in left])
            for each in gated.findings
        ]
        return cls(findings, audit, step)

    def claims(self) -> list[OldClaim]:
        """Return the old claims to put back."""
        grave = [each for each in self.findings if not each.minor]
        named = {key for each in grave for key in _claims_lost(each, self.audit)}
        reasons = {
            each.id for each in with_reasons(self.audit.before, named) if each.fate == "lost"
        }
        return [claim for claim in self.audit.before if claim.id in named | reasons]


@dataclass
class Patch:
    """The memory's files with losses put back, and what could not be."""

    memory: Spec
    restored: int = 0
    left: Counter[str] = field(default_factory=Counter)
    """How many claims were left out, by the reason."""
    _files: dict[Path, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, memory: str, steps: Iterable[Losses]) -> "Patch":
        """Put back the losses of some audits, the newest first, as each builds on the next."""
        patch = cls(Spec.parse(memory))
        for losses in steps:
            claims = losses.claims()
            for path in dict.fromkeys(claim.path for claim in claims):
                patch._restore(losses, path, [claim for claim in claims if claim.path == path])
        return patch

    @property
    def folder(self) -> Path:
        """Where to apply it: the top of the memory's repository, or else a folder above it."""
        files = self._files or [self.memory.path.resolve()]
        common = Path(os.path.commonpath([path.parent for path in files]))
        here = Path.cwd().resolve()
        while not common.exists():
            common = common.parent
        top = work_tree_of(common)
        return top or (here if common.is_relative_to(here) and not work_tree_of(here) else common)

    def to_bytes(self) -> bytes:
        """Return the patch, in which each line has its file's own encoding and line end."""
        folder = self.folder
        return b"".join(
            line
            for path, new in sorted(self._files.items())
            for line in _file_patch(path, path.relative_to(folder), new)
        )

    def remarks(self) -> list[str]:
        """Say what the patch leaves out."""
        return [
            f"Not in the patch: {counted(n, 'claim')} {why}." for why, n in (+self.left).items()
        ]

    def _restore(self, losses: Losses, name: str, claims: Sequence[OldClaim]) -> None:
        path = self._file_for(losses, name)
        data = self._files.get(path, _content(path)) if path else None
        keyed = any(each.line is None for each in losses.step.after.claims if each.path == name)
        if (
            keyed
            or any(each.line is None for each in claims)
            or is_binary((data or b"")[:HEAD_BYTES])
        ):
            self.left["in JSON, a log or a database; `diff --restore` lists them"] += len(claims)
            return
        if path is None:
            self.left["whose file is gone"] += len(claims)
            return
        encoding = encoding_of(data or b"", path=str(path))
        fit = [claim for claim in claims if _is_encodable(claim.text, encoding)]
        self.left[f"that {path.name} cannot hold in its encoding"] += len(claims) - len(fit)
        secret = sum(MARK in claim.text for claim in fit)
        self.left["with a secret, which Sieve did not keep"] += secret
        old = next(each.text for each in losses.step.before.documents if each.path == name)
        later = {claim.id: claim for claim in losses.audit.after}
        own = [c for c in losses.audit.before if c.path == name and c.fate != "lost"]
        text, done = put_back(
            old,
            (data or b"").decode(encoding),
            {(claim.line, claim.text) for claim in fit},
            {(c.line, c.text): later[c.counterpart].text for c in own if c.counterpart in later},
            {(claim.line, claim.text) for claim in _replacing(fit, losses.audit)},
        )
        self.left["already there, or with no place to go"] += len(fit) - secret - len(done)
        if done:
            self._files[path] = text.encode(encoding, errors="replace")
            self.restored += len(done)

    def _file_for(self, losses: Losses, name: str) -> Path | None:
        """Find where an old file's claims belong. One that the audit saw deleted is made again."""
        memory, names = self.memory, [each.path for each in losses.step.after.documents]
        if memory.is_file and name == losses.step.before.documents[0].path:
            return memory.path.resolve()
        if len(losses.step.before.documents) == len(names) == 1:
            name = names[0]
        path = (memory.root / name).resolve()
        return path if path.is_file() or name not in names else None


def _claims_lost(finding: Finding, audit: Audit) -> Iterable[str]:
    if finding.kind in _WHOLESALE:
        return (claim.id for claim in audit.before if claim.fate == "lost" and claim.counted)
    return finding.old_claims if finding.group == "loss" or finding.kind == "shed" else ()


def _replacing(claims: Sequence[OldClaim], audit: Audit) -> Iterator[OldClaim]:
    """Pick the changed claims whose new words can go: they carry no other claim, and no news."""
    ids = {claim.id for claim in claims}
    needed = {claim.counterpart for claim in audit.before if claim.id not in ids}
    needed |= {claim.id for claim in audit.after if claim.origin == "sourced"}
    for claim in claims:
        if claim.fate != "lost" and claim.counterpart not in needed:
            needed.add(claim.counterpart)
            yield claim


def _is_encodable(text: str, encoding: str) -> bool:
    return text.encode(encoding, errors="replace").decode(encoding) == text


def _content(path: Path) -> bytes | None:
    with reading(path):
        return path.read_bytes() if path.exists() else None


def _file_patch(path: Path, name: Path, new: bytes) -> Iterator[bytes]:
    old = _content(path)
    first, second = (_quoted(f"{side}/{name.as_posix()}") for side in "ab")
    yield b"diff --git %s %s\n" % (first, second)
    if old is None:
        yield b"new file mode 100644\n"
    if b"\0" in new:  # git takes UTF-16 and UTF-32 for binary.
        yield b"index %s..%s\n" % (_blob_name(old or b""), _blob_name(new))
        yield from _literal(new)
        return
    lines = (re.findall(rb"[^\n]*\n|[^\n]+", data or b"") for data in (old, new))
    source = b"/dev/null" if old is None else first
    for line in difflib.diff_bytes(difflib.unified_diff, next(lines), next(lines), source, second):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _quoted(name: str) -> bytes:
    data = os.fsencode(name)
    if _PLAIN_NAME.fullmatch(data):
        return data
    return b'"%s"' % re.sub(rb'[\x00-\x1f"\\\x7f-\xff]', lambda odd: b"\\%03o" % ord(odd[0]), data)


def _blob_name(data: bytes) -> bytes:
    return (
        hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest().encode()
    )


def _literal(data: bytes) -> Iterator[bytes]:
    """Write a whole file as git's binary patches do: deflated, in base 85, after each length."""
    yield b"GIT binary patch\nliteral %d\n" % len(data)
    packed = zlib.compress(data)
    for start in range(0, len(packed), _BINARY_LINE):
        part = packed[start : start + _BINARY_LINE]
        length = (string.ascii_uppercase + string.ascii_lowercase)[len(part) - 1]
        yield length.encode() + base64.b85encode(part, pad=True) + b"\n"
    yield b"\n"
