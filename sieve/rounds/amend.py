"""Changing a round's plan in the open."""

from datetime import UTC, datetime

from sieve.memory.redact import redact
from sieve.records.errors import InputError, OrderError
from sieve.records.plans import AMENDMENT, Amendment
from sieve.records.protocol import Protocol
from sieve.records.sealed import Blob
from sieve.rounds.finish import record_score
from sieve.rounds.records import PLANNED, RoundRecords, statement_of
from sieve.rounds.report import scored_report
from sieve.rounds.round import Round
from sieve.sealing.envelopes import digest_of, sign


def amend(audited: Round, protocol: Protocol, reason: str) -> Amendment:
    """Sign a new protocol for a round, which makes it exploratory; a scored one is scored again."""
    with audited.household.lock(audited.being, "finish"):
        audited.refresh()
        records = audited.records
        _check(records, protocol, reason)
        blob = Blob.of(protocol)
        amendment = Amendment(
            round=audited.id,
            preregistration=digest_of(statement_of(records.need(PLANNED))),
            time=datetime.now(UTC),
            reason=redact(reason)[0],
            results_seen=bool(records.countersigned("reveal")),
            protocol=blob.digest,
        )
        statement = sign(amendment, audited.household.identity, AMENDMENT)
        reply = audited.request("amend", statement, {"protocol": blob})
        body = {"statement": statement, "receipt": reply.receipt}
        audited.append("amended", body, {"protocol": blob, **reply.blobs})
        if records.status == "scored":
            record_score(audited, scored_report(records))
        return amendment


def _check(records: RoundRecords, protocol: Protocol, reason: str) -> None:
    if records.status in ("failed", "abandoned"):
        raise OrderError(f"Round {records.plan.round} is {records.status}: it has no plan left.")
    if not reason.strip():
        raise InputError("An amendment needs its reason.")
    current = records.protocol
    fixed = {
        "controls": "the adjudicator has committed to them",
        "probes": records.countersigned("draw") and "the questions are released",
        "judge": records.countersigned("lock") and "the verdicts are locked",
    }
    for table, why in fixed.items():
        if why and getattr(protocol, table) != getattr(current, table):
            raise InputError(f"The protocol's [{table}] cannot be amended: {why}.")
