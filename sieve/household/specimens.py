"""Specimens: memory errors that a keeper met in daily work, dated by the ledger."""

from collections.abc import Iterator
from typing import Literal

from pydantic import AwareDatetime, Field

from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.records.base import Record
from sieve.records.entries import Captured, SpecimenNoted
from sieve.records.errors import InputError
from sieve.records.ledger import Entry
from sieve.records.sealed import Blob
from sieve.records.words import SIGNATURES

KINDS = ("lost", "altered", "accreted", *SIGNATURES)


class NotedError(Record):
    """One memory error. It is an anecdote, and enters no measure."""

    being: str
    time: AwareDatetime
    text: str
    kind: str | None = None
    after_round: str | None = None
    """The being's last captured round at the time."""


class NotedErrors(Record):
    """What `sieve note --json` prints."""

    schema_: Literal["sieve.specimens/1"] = Field(default="sieve.specimens/1", alias="schema")
    specimens: tuple[NotedError, ...]


def record_specimen(household: Household, being: str, text: str, kind: str | None) -> NotedError:
    """Sign a specimen into the ledger, with its secrets redacted."""
    if not text.strip():
        raise InputError("The note is empty.", hint="Say what the being got wrong.")
    if kind is not None and kind not in KINDS:
        raise InputError(f"{kind!r} is no kind of error.", hint=f"Choose from: {', '.join(KINDS)}.")
    last = household.ledger.last(being=being, kinds=[Captured.KIND])
    blob = Blob.of(redact(text.strip())[0].encode(errors="replace"))
    body = SpecimenNoted(kind=kind, after_round=last.entry.round if last else None)
    signed = household.record(body, being=being, blobs={"text": blob})
    return _specimen(signed.entry, blob)


def specimens(household: Household, being: str) -> Iterator[NotedError]:
    """Yield a being's specimens, oldest first."""
    for signed in household.ledger.entries(being=being, kinds=[SpecimenNoted.KIND]):
        if blob := household.ledger.blob(signed.entry.blobs["text"]):
            yield _specimen(signed.entry, blob)


def _specimen(entry: Entry, blob: Blob) -> NotedError:
    fields = {"being": entry.being, "time": entry.time, "text": blob.data.decode()}
    return NotedError.model_validate(fields | entry.body)
