"""The links of a household's chain."""

from functools import cached_property

from pydantic import AwareDatetime, Field, JsonValue

from sieve.records.base import Record
from sieve.records.dsse import digest_of, payload_of
from sieve.records.sealed import Envelope, Hex32

ENTRY_TYPE = "application/vnd.sieve.entry.v1+json"
ERASED = "erased"
"""The kind of a tombstone. Its body lists the `digests` of the blobs that were erased."""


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
