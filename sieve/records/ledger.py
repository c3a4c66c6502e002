"""The links of a household's chain, a round exported from it, and what checking them finds."""

from functools import cached_property
from typing import Literal

from pydantic import AwareDatetime, Field, JsonValue, computed_field

from sieve.records.base import Record
from sieve.records.sealed import Blob, Envelope, Hex32, digest_of, payload_of

ENTRY_TYPE = "application/vnd.sieve.entry.v1+json"
ERASED = "erased"
"""The kind of a tombstone. Its body lists the `digests` of the blobs that were erased."""
MANIFEST = "application/vnd.sieve.manifest+json;v=1"


class Entry(Record):
    """One event. Text stays out of it, in blobs, so that text can be erased."""

    seq: int = Field(ge=1)
    previous: Hex32
    time: AwareDatetime
    kind: str
    being: str | None = None
    round: str | None = None
    body: dict[str, JsonValue] = Field(default_factory=dict)
    blobs: dict[str, Hex32] = Field(default_factory=dict)
    """The digest of each blob, by what it is to this entry."""


class SignedEntry(Record):
    """An entry as it is stored and exported."""

    envelope: Envelope

    @cached_property
    def entry(self) -> Entry:
        """What the envelope says. Reading it does not check the signature."""
        return Entry.from_bytes(payload_of(self.envelope), what="A ledger entry")

    @cached_property
    def digest(self) -> str:
        """What the next entry's `previous` holds."""
        return digest_of(self.envelope)


class Head(Record):
    """The end of a chain; by default, of an empty one."""

    seq: int = Field(default=0, ge=0, lt=2**53)
    digest: Hex32 = "0" * 64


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
