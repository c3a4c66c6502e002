"""Secrets that expire: pairing codes and invitations. The store holds only their digests."""

import hashlib
import re
import secrets
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from pydantic import AwareDatetime

from sieve.adjudication.store import Store, Tables
from sieve.records.base import Record
from sieve.records.errors import InputError, VerificationError
from sieve.records.household import NAME_PATTERN
from sieve.records.ledger import Head
from sieve.sealing.keys import fingerprint

SCOPE = "tickets"
"""Their part of the vault, and the lock under which they are written."""
CODE_HOURS = 48
_ADMISSIONS = "admissions"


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


class _Admission(Ticket):
    name: str


def admit(store: Store, key: str, name: str) -> str:
    """Return a code by which one household can pair, under a name that is not taken."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f"{name!r} cannot be a household's name.",
            hint="Use up to 80 letters and digits, with dots, dashes or underscores between them.",
        )
    expires = datetime.now(UTC) + timedelta(hours=CODE_HOURS)
    with store.writing(SCOPE) as tables:
        if name in tables.names():
            raise InputError(f"A household is paired as {name} already.", hint="Use another name.")
        secret = issue(tables, _ADMISSIONS, _Admission(name=name, expires=expires))
    return f"{fingerprint(key)}.{secret}"


def redeem(store: Store, household: str, secret: str) -> None:
    """Pair a household and use up its code. One that is paired already may ask again."""
    with store.writing(SCOPE) as tables:
        admission = find(tables, _ADMISSIONS, secret, _Admission)
        tables.drop(SCOPE, _ADMISSIONS, digest(secret))
        if tables.head(household) is not None:
            return
        if admission is None or admission.name in tables.names():
            raise VerificationError(
                "The pairing code is mistyped, used up or expired.",
                hint="Ask the adjudicator's keeper for a new one.",
            )
        tables.set_head(household, Head())
        tables.set_name(household, admission.name)


def household_named(store: Store, name: str) -> str:
    """Return the key of the household that was admitted under a name."""
    with store.reading() as tables:
        names = tables.names()
    if name not in names:
        paired = f"Paired are: {', '.join(names)}." if names else "None is paired yet."
        raise InputError(f"No household is paired as {name!r}.", hint=paired)
    return names[name]


def _has_expired(ticket: Ticket) -> bool:
    return ticket.expires <= datetime.now(UTC)
