"""Erasing a round's text. Its entries, receipts and counts stay, and the chain still verifies."""

from sieve.memory.redact import redact
from sieve.records.errors import OrderError
from sieve.records.sealed import Envelope
from sieve.records.wire import RoundCall
from sieve.rounds.ending import tell_adjudicator
from sieve.rounds.round import Round


def erase(audited: Round, reason: str) -> None:
    """Destroy the round's blobs here, then at its adjudicator. Doing it again is harmless."""
    household, records = audited.household, audited.records
    if records.is_open:
        raise OrderError(
            f"Round {audited.id} is still open, and needs its text.",
            hint=f"Run `sieve close {audited.being}` or `sieve abandon {audited.id}` first.",
        )
    entries = (signed.entry for signed in records.entries)
    digests = {d for entry in entries if entry.kind != "stamped" for d in entry.blobs.values()}
    household.ledger.erase(digests, round=audited.id, being=audited.being, reason=redact(reason)[0])
    household.log_of(audited.being).unlink(missing_ok=True)
    audited.refresh()

    tell_adjudicator(audited)
    adjudicator, plan = household.adjudicator, records.plan
    if adjudicator.key == plan.adjudicator:
        call = RoundCall(
            adjudicator=adjudicator.key,
            head=adjudicator.head(),
            being=plan.being,
            number=plan.number,
        )
        adjudicator.post("/v1/forget", call, Envelope)
