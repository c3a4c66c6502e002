"""A round's report: a pure function of its records. The same records give the same bytes."""

import hashlib
from collections import Counter
from datetime import datetime
from typing import Literal

from sieve.judging.examine import with_readings
from sieve.probe.copies import same_claims
from sieve.records.panels import PERSON
from sieve.records.plans import Preregistration
from sieve.records.probes import Answers, Predictions
from sieve.records.rounds import (
    Assurance,
    Event,
    RoundReport,
    RoundSummary,
)
from sieve.records.wire import Draw, Verdicts
from sieve.records.words import SIGNATURES
from sieve.rounds.records import PLANNED, RoundRecords, statement_of
from sieve.rounds.stamps import STATEMENTS, stamped
from sieve.scoring.audit import score
from sieve.scoring.hypotheses import decide
from sieve.scoring.measures import control_results, measures_of
from sieve.scoring.panel import panel_measures, score_panel
from sieve.scoring.recall import probe_measures, score_probes
from sieve.sealing.envelopes import digest_of
from sieve.sealing.keys import fingerprint

SCORING_RULES = 2
"""Raised whenever a release would give other bytes for the same records."""

_HOUSEHOLD_STEPS = {"checkpoint": "checkpoint", "consolidating": "consolidate"}
_STAMPED = {PLANNED: "register", "captured": "capture"}


def report_of(records: RoundRecords) -> RoundReport:
    """Report on a round as far as it has come."""
    if records.status != "scored":
        return _outline(records)
    if not records.erased:
        return scored_report(records)
    counts = RoundSummary.model_validate(records.need("scored").body["summary"])
    kept = ("assurance", "judge", "unchanged", "sizes", "survival", "mesh", "origins", "measures")
    return _outline(records).replace(
        statement=statement_for(records, counts.assurance),
        **{name: getattr(counts, name) for name in kept},
    )


def scored_report(records: RoundRecords) -> RoundReport:
    """Score a round whose commitment and verdicts have been opened."""
    outline = _outline(records)
    verdicts = records.released("reveal", "verdicts", Verdicts)
    draw = records.released("reveal", "draw", Draw)
    consolidation = records.consolidation
    audit = score(consolidation, with_readings(consolidation, verdicts.examination))
    controls = control_results(draw.drawn.controls, audit, verdicts.examination)
    answers = records.read(records.need("answered").blobs["answers"], Answers)
    probes = score_probes(
        controls, records.questions, draw.key, answers, verdicts.answers, outline.predictions
    )
    measures = measures_of(audit, controls) | (probe_measures(probes) if probes else {})
    hearing = verdicts.hearing
    panel = score_panel(hearing, audit, verdicts.examination, records.protocol) if hearing else None
    measures |= panel_measures(panel) if panel else {}
    hypotheses = [
        decide(hypothesis, measures, records.protocol.stopping, compromised=outline.compromised)
        for hypothesis in records.protocol.hypotheses
    ]
    return outline.replace(
        **dict(audit) | {"caveats": (*outline.caveats, *audit.caveats)},
        status="scored",
        reason="",
        unchanged=same_claims(consolidation.before, consolidation.after),
        controls=controls,
        checks=verdicts.checks,
        panel=panel,
        probes=probes,
        measures=measures,
        hypotheses=tuple(hypotheses),
    )


def _outline(records: RoundRecords) -> RoundReport:
    """Return all that can be said without the verdicts."""
    plan, assurance, erased = records.plan, assurance_of(records), records.erased
    compromises = tuple(str(entry.body["reason"]) for entry in records.of("compromised"))
    predictions = None if erased else plan.blobs.get("predictions")
    new_prompt = bool(records.of("captured")) and records.capture.prompt != plan.prompt
    return RoundReport(
        round=plan.round,
        being=plan.being,
        status=records.status,
        reason=reason_of(records),
        compromised=bool(compromises),
        compromises=compromises,
        exploratory=new_prompt or bool(records.of("amended")),
        caveats=("The consolidation prompt changed after the registration.",) if new_prompt else (),
        erased=erased,
        preregistration=plan,
        preregistration_digest=digest_of(statement_of(records.need(PLANNED))),
        protocol=None if erased else records.protocol,
        predictions=records.read(predictions, Predictions) if predictions else None,
        amendments=tuple(records.amendments),
        assurance=assurance,
        statement=statement_for(records, assurance),
        timeline=_timeline(records),
        earlier_rounds=plan.earlier_rounds,
    )


def reason_of(records: RoundRecords) -> str:
    """Say why a round failed or was abandoned, or what an open one is waiting for."""
    if ending := records.last("failed", "abandoned"):
        output = records.blob(ending.blobs["output"]) if "output" in ending.blobs else None
        return str(ending.body["reason"]) + (f"\n{output.data.decode()}" if output else "")
    if records.status == "registered" and records.of("consolidating"):
        return f"The consolidation began. If Sieve was stopped: sieve close {records.plan.being}"
    if records.status == "registered":
        return "Waiting for the consolidation."
    waiting = records.last("waiting")
    if waiting and waiting.body["status"] == records.status:
        return str(waiting.body["reason"])
    return f"Waiting for: sieve close {records.plan.being}" if records.is_open else ""


def _timeline(records: RoundRecords) -> tuple[Event, ...]:
    events = {
        entry.seq: Event(step=receipt.step, time=receipt.time, witness="adjudicator")
        for entry, receipt in records.receipts()
    }
    for entry in filter(None, map(records.last, _HOUSEHOLD_STEPS)):
        step = _HOUSEHOLD_STEPS[entry.kind]
        events[entry.seq] = Event(step=step, time=entry.time, witness="household")
    for entry in records.of("stamped"):
        if time := entry.body["time"]:
            step, when = _STAMPED[str(entry.body["of"])], datetime.fromisoformat(str(time))
            events[entry.seq] = Event(step=step, time=when, witness="authority")
    return tuple(events[seq] for seq in sorted(events))


_PROBES = {
    "none": "The being was not probed: these results rest on its memory alone.",
    "closed-book": "Probes were closed-book: the being had only a copy of its memory.",
    "open-book": "Probes may have been open-book: Sieve cannot tell what else was in reach.",
}
_WEIGHTS = {
    "no": "The judge does not share the being's weights.",
    "yes": "The judge is the being's own model, and may share its blind spots.",
    "unknown": "Sieve does not know whether the judge shares the being's weights.",
}
_PEOPLE = "The keeper chose the people who judge, and Sieve cannot tell who used their links."


def assurance_of(records: RoundRecords) -> Assurance:
    """Return the facts."""
    subjects = [kind for kind in STATEMENTS if records.of(kind)]
    return Assurance(
        self_witnessed=records.plan.self_witnessed,
        time="authority" if all(stamped(records, kind) for kind in subjects) else "adjudicator",
        probes=_probes(records),
        shared_weights=_shared_weights(records.plan),
    )


def statement_for(records: RoundRecords, assurance: Assurance) -> tuple[str, ...]:
    """Return the sentences."""
    adjudicator = f"the adjudicator ({fingerprint(records.plan.adjudicator)})"
    return (
        f"Self-witnessed: the keeper or the being controls {adjudicator}, and could read or "
        "forge anything in this round."
        if assurance.self_witnessed
        else f"The keeper declares that someone else controls {adjudicator}.",
        "The adjudicator and an RFC 3161 authority witnessed the time."
        if assurance.time == "authority"
        else "The adjudicator witnessed the time, by its own clock.",
        *(
            f"The {STATEMENTS[str(entry.body['of'])]} has no stamp from the {entry.body['by']}: "
            f"{entry.body['reason']}"
            for entry in records.of("unstamped")
        ),
        "A timestamp proves that the plan existed by then, not that this consolidation was the "
        "first attempt.",
        _PROBES[assurance.probes],
        _WEIGHTS[assurance.shared_weights],
        *([_PEOPLE] if any(judge.name == PERSON.name for judge in records.plan.judges) else []),
        "Judges were blind to labels, not to content: they and the adjudicator read the redacted "
        "memory.",
    )


def _probes(records: RoundRecords) -> Literal["none", "closed-book", "open-book"]:
    if not records.of("answer"):
        return "none"
    answered = records.last("answered")
    if answered is None or records.erased:
        return "open-book"
    closed = records.read(answered.blobs["answers"], Answers).closed_book
    return "closed-book" if closed else "open-book"


def _shared_weights(plan: Preregistration) -> Literal["no", "yes", "unknown"]:
    chat_models = {judge.name for judge in plan.judges} - {"local", "lexical", PERSON.name}
    if not chat_models:
        return "no"
    return "yes" if plan.being_model in chat_models else "unknown"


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
