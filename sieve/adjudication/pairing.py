"""Admitting a household: its keeper gets a code that works once, and tells them whom to trust."""

import re
from datetime import UTC, datetime, timedelta

from sieve.adjudication import tickets
from sieve.adjudication.store import Store
from sieve.records.errors import InputError, VerificationError
from sieve.records.household import NAME_PATTERN
from sieve.records.ledger import Head
from sieve.sealing.keys import fingerprint

CODE_HOURS = 48
_SHELF = "admissions"


class _Admission(tickets.Ticket):
    name: str


def admit(store: Store, key: str, name: str) -> str:
    """Return a code by which one household can pair, under a name that is not taken."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(
            f"{name!r} cannot be a household's name.",
            hint="Use up to 80 letters and digits, with dots, dashes or underscores between them.",
        )
    expires = datetime.now(UTC) + timedelta(hours=CODE_HOURS)
    with store.writing(tickets.SCOPE) as tables:
        if name in tables.names():
            raise InputError(f"A household is paired as {name} already.", hint="Use another name.")
        secret = tickets.issue(tables, _SHELF, _Admission(name=name, expires=expires))
    return f"{fingerprint(key)}.{secret}"


def redeem(store: Store, household: str, secret: str) -> None:
    """Pair a household and use up its code. One that is paired already may ask again."""
    with store.writing(tickets.SCOPE) as tables:
        admission = tickets.find(tables, _SHELF, secret, _Admission)
        tables.drop(tickets.SCOPE, _SHELF, tickets.digest(secret))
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
