"""Closing a round that will never be scored. It stays in the ledger, and is counted."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.records.errors import InputError, OpaqueError, OrderError, UnavailableError
from sieve.records.household import Being
from sieve.records.sealed import Blob
from sieve.rounds.round import Round, standing_round

_LONGEST_OUTPUT = 2000


def end(
    audited: Round, how: Literal["failed", "abandoned"], reason: str, *, output: str = ""
) -> None:
    """Close a round. `output` is what a failed command printed, which may quote the memory."""
    if not audited.records.is_open:
        raise OrderError(f"Round {audited.id} is {audited.records.status} already.")
    if audited.records.countersigned("reveal"):
        raise OrderError(
            f"The verdicts of round {audited.id} are known, so it can only be scored.",
            hint=f"Run: sieve close {audited.being}",
        )
    tail = redact(output)[0].strip()[-_LONGEST_OUTPUT:]
    blobs = {"output": Blob.of(tail.encode())} if tail else {}
    audited.append(how, {"reason": redact(reason)[0]}, blobs)
    with suppress(UnavailableError):  # The being's next registration tells it instead.
        tell_adjudicator(audited)


def abandon_if_moved(household: Household, being: Being) -> Round | None:
    """Abandon a round that stands for another memory, or the switch would pass for a rewrite."""
    with suppress(InputError):  # The being is new, or its description is being mended.
        if household.beings[being.name].memory != being.memory:
            with household.lock(being.name):
                if standing := standing_round(household, being.name):
                    end(standing, "abandoned", "The being was given another memory.")
                return standing
    return None


@contextmanager
def failing_if_opaque(standing: Round) -> Iterator[None]:
    """Close a round as failed if its memory turns out to be encrypted, as no retry can help."""
    try:
        yield
    except OpaqueError as error:
        end(standing, "failed", "The consolidation cannot be read.", output=error.cause)


def tell_adjudicator(audited: Round) -> None:
    """Have the end of a failed or abandoned round countersigned, unless it is."""
    records = audited.records
    if records.status not in ("failed", "abandoned") or records.countersigned("end"):
        return
    if audited.household.adjudicator.key == records.plan.adjudicator:
        # It refuses if it had revealed the round just before the household crashed.
        with suppress(OrderError):
            audited.countersign("end")
        audited.household.adjudicator.witness()
