"""A household's settings, as `household.toml` holds them."""

from sieve.records.base import Record
from sieve.records.sealed import Hex32


class RemoteAdjudicator(Record):
    """An adjudicator that someone else runs, pinned at pairing."""

    url: str
    key: Hex32
    certificate: str | None = None
    """A PEM file to trust for TLS, where the certificate is not from a public authority."""
    self_witnessed: bool = True
    """False only if the keeper declares that neither they nor the being control it."""


class TimestampSettings(Record):
    """Outside witnesses of time. Only a digest is sent to them."""

    authority: str | None = None
    """The URL of an RFC 3161 authority."""
    roots: str | None = None
    """A PEM file of roots to trust in place of the public ones."""
    calendar: str | None = None
    """The URL of an OpenTimestamps calendar."""


class HouseholdSettings(Record):
    """With nothing set, everything stays on this machine."""

    ledger: str | None = None
    """A PostgreSQL URL, in place of the SQLite file in the household's folder."""
    adjudicator: RemoteAdjudicator | None = None
    timestamps: TimestampSettings = TimestampSettings()
