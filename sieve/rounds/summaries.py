"""Rounds as counts with no text: what the ledger keeps for trends and exports."""

import hashlib
from collections import Counter
from collections.abc import Iterator

from sieve.records.rounds import RoundReport, RoundSummary
from sieve.records.words import SIGNATURES
from sieve.rounds.household import Household
from sieve.rounds.records import PLANNED
from sieve.rounds.result import report_of
from sieve.rounds.round import Round


def report_digest(report: RoundReport) -> str:
    """Return the digest that scoring again must meet. Fields added later leave it unchanged."""
    return hashlib.sha256(report.to_bytes(exclude_defaults=True)).hexdigest()


def summarise(report: RoundReport) -> RoundSummary:
    """Strip a report of its text."""
    plan = report.preregistration
    flagged: Counter[str] = Counter()
    for claims in (report.before, report.after):
        flagged.update(name for claim in claims if claim.counted for name in claim.signatures)
    return RoundSummary(
        round=report.round,
        being=report.being,
        number=plan.number,
        status=report.status,
        registered=plan.time,
        compromised=report.compromised,
        exploratory=report.exploratory,
        unchanged=report.unchanged,
        protocol_name=plan.protocol_name,
        series=plan.series,
        prompt=plan.prompt,
        study=plan.study,
        judge=report.judge or plan.judges[0],
        assurance=report.assurance,
        sizes=report.sizes,
        survival=report.survival,
        mesh=report.mesh,
        origins=report.origins,
        signatures={name: flagged[name] for name in SIGNATURES if flagged[name]},
        measures=report.measures,
    )


def summaries(household: Household, being: str | None = None) -> Iterator[RoundSummary]:
    """Yield every registered round, oldest first: failed, abandoned and open ones too."""
    ledger = household.ledger
    scored = {
        signed.entry.round: signed.entry.body["summary"]
        for signed in ledger.entries(being=being, kinds=["scored"])
    }
    for signed in ledger.entries(being=being, kinds=[PLANNED]):
        name = str(signed.entry.round)
        if name in scored:
            yield RoundSummary.model_validate(scored[name])
        else:
            yield summarise(report_of(Round(household, name).records))
