"""A household's settings and its beings, as their TOML files hold them."""

from operator import not_
from typing import Annotated, Literal

from pydantic import Field

from sieve.records.base import Record
from sieve.records.sealed import Hex32

NAME_PATTERN = r"^[^\W_][\w.-]{0,79}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN)]


class Being(Record):
    """A memory and, optionally, ways to consolidate it and to ask it things."""

    name: Name
    memory: str = ""
    opaque: bool = Field(default=False, exclude_if=not_)
    """Its memory is out of sight, so it has no path, and its rounds are of probes alone."""
    source: tuple[str, ...] = ()
    notes: str | None = None
    """What the being saves for itself and can look up; scored apart from its memory."""
    prompt: str | None = None
    """The file that holds the consolidation prompt."""
    consolidate: str | None = None
    ask: str | None = None
    channel: str | None = None
    """How to ask when there is no `ask` command: sheet, mcp, a model's name or a plug-in."""
    folder: str | None = None
    """Where the commands run."""
    honours_paths: bool = False
    """The keeper declares that the commands use only SIEVE_MEMORY, SIEVE_NOTES and SIEVE_PROMPT."""
    present: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    protocol: str = "default"
    judge: str | None = None
    """Takes the place of the protocol's judge."""
    alarm: str | None = None
    """A command of the keeper's, run when a pin is lost or something in `alarm_on` appears."""
    alarm_on: tuple[str, ...] = ()
    sessions: Literal["claude-code", "codex", "openclaw"] | None = None
    """The memory is a folder of this agent's transcripts, and only its hooks open rounds."""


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
