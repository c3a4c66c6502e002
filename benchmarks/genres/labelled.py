"""The model-labelled claims: written ones in full, real ones by their place and digest."""

import hashlib
import json
import lzma
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sieve.memory.read import read_memory, read_text
from sieve.memory.versions import read_step
from sieve.records.memory import Passage


class Labelled(NamedTuple):
    claim: Passage
    genre: str
    vivid: bool
    memory: str


def read_labelled(name: str, memories: Path) -> list[Labelled]:
    """Read one file of this folder; say how many real claims are no longer split as they were."""
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    found = []
    for row in map(json.loads, lines):
        if "text" in row:
            claim = Passage(text=row["text"], context=row.get("context", ""))
        else:
            claim = _claims(memories / row["memory"], row["version"]).get(row["digest"])
        if claim:
            found.append(Labelled(claim, row["genre"], row["vivid"], row.get("memory", "written")))
    print(f"{name}: {len(found)} of {len(lines)} claims found")
    return found


@cache
def _claims(path: Path, version: int | None) -> dict[str, Passage]:
    """Return a memory's claims by digest. Version 0 is a memory without a history."""
    if path.suffix == ".xz":
        row = lzma.decompress(path.read_bytes()).splitlines()[(version or 0) - 1]
        snapshot = read_text(json.loads(row)["text"], path="MEMORY.md")
    else:
        snapshot = read_memory(path) if version == 0 else read_step(path, version).after
    return {
        hashlib.sha256(claim.text.encode()).hexdigest()[:12]: claim.passage()
        for claim in snapshot.claims
    }
