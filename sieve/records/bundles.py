"""One round, exported whole so that a stranger can check it; and what checking finds."""

from typing import Literal

from pydantic import Field, computed_field

from sieve.records.base import Record
from sieve.records.ledger import SignedEntry
from sieve.records.sealed import Blob, Envelope, Hex32

MANIFEST = "application/vnd.sieve.manifest+json;v=1"


class Manifest(Record):
    """The household's word on which entries make up a round, so that none can be left out."""

    round: str
    entries: dict[Hex32, int]
    """Each entry's digest, and its number in the ledger."""


class Bundle(Record):
    """A round's entries and blobs. Unlike a study's export, it holds the memory's text."""

    schema_: Literal["sieve.bundle/1"] = Field(default="sieve.bundle/1", alias="schema")
    manifest: Envelope
    entries: tuple[SignedEntry, ...]
    blobs: dict[Hex32, Blob]


class Verification(Record):
    """What `verify` found."""

    schema_: Literal["sieve.verification/1"] = Field(default="sieve.verification/1", alias="schema")
    faults: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """What could not be checked, and why."""
    entries: int = 0
    rounds: int = 0
    scored_again: int = 0
    household: Hex32 | None = None
    adjudicators: tuple[Hex32, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        """Whether no fault was found."""
        return not self.faults
