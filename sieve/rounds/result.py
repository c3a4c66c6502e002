"""A round's report: a pure function of its records. The same records give the same bytes."""

from datetime import datetime

from sieve.probe.copies import same_claims
from sieve.records.openings import Draw, Verdicts
from sieve.records.probes import Answers, Predictions
from sieve.records.rounds import Event, RoundReport, RoundSummary
from sieve.rounds.assurance import assurance_of, statement_for
from sieve.rounds.records import PLANNED, RoundRecords, statement_of
from sieve.scoring.audit import score
from sieve.scoring.hypotheses import decide
from sieve.scoring.measures import control_results, measures_of
from sieve.scoring.panel import panel_measures, score_panel
from sieve.scoring.recall import probe_measures, score_probes
from sieve.sealing.envelopes import digest_of

SCORING_RULES = 1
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
    audit = score(consolidation, verdicts.examination)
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
