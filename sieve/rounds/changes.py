"""Store a snapshot as what changed since the one before. This is a stored format.

A snapshot is first spelt as rows, such that adding a claim leaves the other rows as they were.
The rows come from its JSON and not from its fields, so that a later field changes no stored round.
"""

import json
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, Self

from sieve.records.base import Record
from sieve.records.memory import Snapshot


class Changes(Record):
    """The new rows in order: each part is a row, or a slice of the old rows."""

    parts: tuple[str | tuple[int, int], ...]

    @classmethod
    def between(cls, old: Sequence[str], new: Sequence[str]) -> Self:
        """Describe new rows in terms of old ones."""
        parts: list[str | tuple[int, int]] = []
        for change, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes():
            parts += [(start, end)] if change == "equal" else new[first:last]
        return cls(parts=tuple(parts))

    def applied_to(self, old: Sequence[str]) -> list[str]:
        """Return the new rows."""
        new: list[str] = []
        for part in self.parts:
            new += [part] if isinstance(part, str) else old[slice(*part)]
        return new


def rows_of(stored: str | bytes) -> list[str]:
    """Spell a snapshot's JSON as rows."""
    encode = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode
    return list(map(encode, _taken_apart(json.loads(stored))))


def snapshot_of(rows: Sequence[str]) -> Snapshot:
    """Put rows together again."""
    fields: dict[str, Any] = {"claims": [], "documents": []}
    ids, line = [], 0
    for kind, value in json.loads(f"[{','.join(rows)}]"):
        match kind:
            case "values":
                fields |= value
            case "id":
                ids.append(value)
            case "text":
                fields["documents"][-1]["text"].append(value)
            case _:
                fields.setdefault(kind, []).append(value)
    for claim, name in zip(fields["claims"], ids, strict=True):
        claim["id"] = name
        if claim["line"] is not None:
            claim["line"] = line = line + claim["line"]
    for document in fields["documents"]:
        document["text"] = "\n".join(document["text"])
    return Snapshot.model_validate(fields)


def _taken_apart(fields: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    claims, line = fields.pop("claims"), 0
    # An inserted claim moves the ids and lines of all later ones: so ids stand apart, and each
    # line is counted from the last.
    yield from (("id", claim.pop("id")) for claim in claims)
    for claim in claims:
        if claim["line"] is not None:
            claim["line"], line = claim["line"] - line, claim["line"]
        yield "claims", claim
    for document in fields.pop("documents"):
        yield "documents", document | {"text": []}
        yield from (("text", each) for each in document["text"].split("\n"))
    for name in sorted(name for name, value in fields.items() if isinstance(value, list)):
        yield from ((name, each) for each in fields.pop(name))
    yield "values", fields
