"""Derive a judge's version from all that decides its verdicts, so that nobody has to raise it."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_DIGITS = 12
_IMPORT = re.compile(rb"^ *(?:from|import) (sieve[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def derive_version(module: str, *more: bytes) -> str:
    """Return a digest of a judge's files, and of anything `more`. No model is loaded.

    The names and revisions of the local models are in one of those files.
    """
    digest = hashlib.sha256()
    for content in (*(path.read_bytes() for path in deciding_files(module)), *more):
        digest.update(hashlib.sha256(content.replace(b"\r\n", b"\n")).digest())
    return digest.hexdigest()[:_DIGITS]


def deciding_files(module: str) -> list[Path]:
    """Return the judge's module, the annotator, all that they import of Sieve, and their data."""
    found: set[Path] = set()
    waiting = [module, "sieve.judging.annotate"]
    while waiting:
        path = _ROOT.joinpath(*waiting.pop().split(".")).with_suffix(".py")
        if path not in found and path.is_file():
            found.add(path)
            waiting += _imported(path)
    for pattern in ("*.json", "*.toml"):
        found.update(_ROOT.joinpath("sieve", "judging").rglob(pattern))
    return sorted(found, key=lambda path: path.parts)


def _imported(path: Path) -> Iterator[str]:
    """Yield each name that a file imports, inside functions too, and that may be a module."""
    for origin, names in _IMPORT.findall(path.read_bytes()):
        yield origin.decode()
        yield from (f"{origin.decode()}.{name}" for name in re.findall(r"\w+", names.decode()))
