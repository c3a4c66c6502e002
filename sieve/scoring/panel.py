"""What a panel shows: how far its judges agree, and the rates corrected by people's sample."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Literal

from sieve.records.examination import Examination
from sieve.records.findings import Audit, Quote
from sieve.records.panels import (
    PERSON,
    UNDECIDED,
    Agreement,
    Assignment,
    Correction,
    Direction,
    Dissent,
    PanelRecord,
    PanelResults,
    Votes,
    person_name,
)
from sieve.records.protocol import JudgeSettings, Protocol
from sieve.records.rounds import Measure
from sieve.records.words import SURVIVED, Support
from sieve.scoring.statistics import Stratum, estimate, kappa

_DECIDED: tuple[Support, ...] = ("present", "partial", "contradicted", "absent")
_CARRIED = {"present": True, "partial": True, "contradicted": False, "absent": False}
_ACCRETED = {"present": False, "partial": True, "contradicted": False, "absent": True}
_OUTCOMES = (True, False, None)
_PLACES = 6


def score_panel(
    panel_record: PanelRecord, audit: Audit, examination: Examination, protocol: Protocol
) -> PanelResults:
    """Return the panel's part of a report."""
    settings, confidence, assigned = (
        protocol.judge,
        protocol.analysis.confidence,
        panel_record.assigned,
    )
    old = {
        claim.id: None if claim.fate in UNDECIDED else claim.fate in SURVIVED
        for claim in audit.before
        if claim.counted and claim.fate != "superseded"
    }
    new = {
        claim.id: None if claim.origin in UNDECIDED else claim.origin == "accreted"
        for claim in audit.after
        if claim.counted
    }
    corrected: dict[Literal["survival", "accretion"], Correction | None] = {}
    alone = settings.name == PERSON.name

    def rate(
        outcomes: dict[str, bool | None], direction: Direction, meaning: Mapping[str, bool]
    ) -> Correction | None:
        """A withheld claim keeps the machines' outcome, and without one is left out."""
        seen = _by_claim(assigned, direction)
        withheld = set(panel_record.withheld.get(direction, ())) - seen.keys()
        outcomes = {k: v for k, v in outcomes.items() if k not in withheld or v is not None}
        changed = getattr(examination, direction).keys() - withheld
        return correct(outcomes, changed, seen, meaning, confidence, alone=alone)

    corrected["survival"] = rate(old, "old", _CARRIED)
    corrected["accretion"] = rate(new, "new", _ACCRETED)
    sampled = sum(each.sampled for each in assigned)
    referred = {**panel_record.referred, PERSON.name: len(assigned) - sampled}
    agreements = map(_agreement, (*panel_record.votes, *_peoples_votes(assigned, settings)))
    return PanelResults(
        people=settings.people if assigned else 0,
        sampled=sampled,
        referred={name: count for name, count in referred.items() if count},
        confidence=confidence,
        corrected={name: each for name, each in corrected.items() if each and settings.sample_size},
        agreements=tuple(each for each in agreements if each.items),
        dissents=tuple(_dissents(assigned, audit)),
    )


def panel_measures(panel: PanelResults) -> dict[str, Measure]:
    """Return the corrected rates as measures, with their intervals for worst and best case."""
    return {
        f"corrected.{name}": Measure(value=c.value, low=c.low, high=c.high, count=c.claims)
        for name, c in panel.corrected.items()
    }


def correct(
    outcomes: Mapping[str, bool | None],
    changed: Collection[str],
    assigned: Mapping[str, Assignment],
    meaning: Mapping[str, bool],
    confidence: float,
    *,
    alone: bool,
) -> Correction | None:
    """Estimate a rate as people would have found it; None if they saw none of the changed claims.

    An unchanged claim needs no judge, and a referred one is known. The others are grouped by the
    machines' outcome, and within each group the sampled claims are a simple random sample.
    """
    known: list[bool | None] = []
    groups: defaultdict[bool | None, list[str]] = defaultdict(list)
    for claim, outcome in outcomes.items():
        if claim not in changed:
            known.append(outcome)
        elif claim in assigned and not assigned[claim].sampled:
            known.append(meaning.get(assigned[claim].verdict))
        else:
            groups[None if alone else outcome].append(claim)
    said = {
        group: [meaning.get(assigned[claim].verdict) for claim in claims if claim in assigned]
        for group, claims in groups.items()
    }
    sample = [each for group in said.values() for each in group]
    if not outcomes or (groups and _share_true(sample) is None):
        return None
    overall = _share_true(sample or known) or 0.0
    strata = [
        *(_stratum(known.count(each), [each] * known.count(each), overall) for each in _OUTCOMES),
        *(
            _stratum(len(groups[group]), each, overall if group is None else group)
            for group, each in said.items()
        ),
    ]
    value, low, high = (
        round(min(max(count / len(outcomes), 0), 1), _PLACES)
        for count in estimate(strata, confidence)
    )
    return Correction(
        machine=None if alone else _share_true(list(outcomes.values())),
        value=value,
        low=low,
        high=high,
        sampled=len(sample),
        claims=len(outcomes),
    )


def _stratum(size: int, said: Sequence[bool | None], guess: float) -> Stratum:
    return Stratum(size, said.count(True), said.count(False), said.count(None), float(guess))


def _share_true(outcomes: Sequence[bool | None]) -> float | None:
    decided = len(outcomes) - outcomes.count(None)
    return outcomes.count(True) / decided if decided else None


def _by_claim(assigned: Sequence[Assignment], direction: str) -> dict[str, Assignment]:
    return {each.claim: each for each in assigned if each.direction == direction}


def _peoples_votes(assigned: Sequence[Assignment], settings: JudgeSettings) -> Iterator[Votes]:
    """Compare each person with the machines on the sample alone, and with each other on all."""
    machines = " + ".join(settings.machines)
    names = [person_name(seat + 1, settings.people) for seat in range(settings.people)]
    for seat, name in enumerate(names):
        yield Votes.of(machines, name, ((h.machine, h.people[seat]) for h in assigned if h.sampled))
    for one, other in combinations(range(settings.people), 2):
        yield Votes.of(
            names[one], names[other], ((h.people[one], h.people[other]) for h in assigned)
        )


def _agreement(votes: Votes) -> Agreement:
    table = [[votes.counts.get(one, {}).get(other, 0) for other in _DECIDED] for one in _DECIDED]
    return Agreement(
        judges=votes.judges,
        items=sum(map(sum, table)),
        agreed=sum(row[at] for at, row in enumerate(table)),
        kappa=kappa(table),
    )


def _dissents(assigned: Sequence[Assignment], audit: Audit) -> Iterator[Dissent]:
    differing = {
        (each.direction, each.claim): each
        for each in assigned
        if each.machine != each.verdict and {each.machine, each.verdict}.isdisjoint(UNDECIDED)
    }
    quotes = (
        *(Quote.of("before", claim) for claim in audit.before if ("old", claim.id) in differing),
        *(Quote.of("after", claim) for claim in audit.after if ("new", claim.id) in differing),
    )
    for quote in quotes:
        each = differing["old" if quote.side == "before" else "new", quote.id]
        yield Dissent(claim=quote, machine=each.machine, people=each.verdict)
