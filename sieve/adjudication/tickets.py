"""Secrets that expire: pairing codes and invitations. The store holds only their digests."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import TypeVar

from pydantic import AwareDatetime

from sieve.adjudication.store import Tables
from sieve.records.base import Record

SCOPE = "tickets"
"""Their part of the vault, and the lock under which they are written."""


class Ticket(Record):
    """What a secret is good for, and until when."""

    expires: AwareDatetime


T = TypeVar("T", bound=Ticket)


def digest(secret: str) -> str:
    """Return the name under which a secret's ticket is kept."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(tables: Tables, shelf: str, ticket: Ticket) -> str:
    """Return a new secret for a ticket, and drop those of its kind that have expired."""
    for name, earlier in tables.shelf(SCOPE, shelf, type(ticket)).items():
        if _has_expired(earlier):
            tables.drop(SCOPE, shelf, name)
    secret = secrets.token_hex(16)
    tables.put(SCOPE, shelf, digest(secret), ticket)
    return secret


def find(tables: Tables, shelf: str, secret: str, kind: type[T]) -> T | None:
    """Return a secret's ticket, while it is good."""
    ticket = tables.get(SCOPE, shelf, digest(secret), kind)
    return None if ticket is None or _has_expired(ticket) else ticket


def _has_expired(ticket: Ticket) -> bool:
    return ticket.expires <= datetime.now(UTC)
