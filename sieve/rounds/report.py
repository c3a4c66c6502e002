"""A round's report and summary: pure functions of its records.

The counts that the household stored are its own word, so they are not used while anything better
is there: the text and the verdicts, or else the counts that the adjudicator countersigned.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import Literal

from sieve.household.snapshots import only_appended
from sieve.records.base import Record
from sieve.records.entries import (
    Amended,
    Announced,
    Answered,
    AnswerGiven,
    AppendsJudged,
    Applied,
    Captured,
    Checkpointed,
    Compromised,
    Consolidating,
    HeldBack,
    Paused,
    Planned,
    Scored,
    SessionNamed,
    SourceGrowth,
    Staged,
    Stamped,
    Unstamped,
)
from sieve.records.findings import Survival
from sieve.records.panels import PERSON
from sieve.records.protocol import Preregistration
from sieve.records.rounds import (
    Assurance,
    Counts,
    Event,
    RoundReport,
    RoundScores,
    RoundSummary,
    Staging,
)
from sieve.rounds.records import RoundRecords
from sieve.rounds.scorecard import scorecard_of
from sieve.rounds.stamps import STATEMENTS
from sieve.rounds.state import Stage
from sieve.scoring.hypotheses import Standard, decide
from sieve.scoring.measures import OF_NEW_CLAIMS
from sieve.scoring.phrases import counted
from sieve.scoring.round import SCORING_RULES, count_signatures, score_round
from sieve.sealing.keys import fingerprint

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
_STEP_STAMPED = {"planned": "register", "captured": "capture"}
_COUNTED = (
    "judge",
    "unchanged",
    "only_appended",
    "opaque",
    "sizes",
    "survival",
    "mesh",
    "origins",
    "measures",
)
"""The fields that counts, summaries and reports have in common."""


def report_of(records: RoundRecords) -> RoundReport:
    """Report on a round as far as it has come."""
    if records.state.stage is not Stage.SCORED:
        return _outline(records).replace(appends=() if records.erased else records.appends)
    return _from_counts(records)[0] if records.erased else scored_report(records)


def summary_of(records: RoundRecords) -> RoundSummary:
    """Return a round's counts without its text, scoring it again only where that is needed.

    A memory that was not rewritten could lose nothing, so it gives no survival; but in a study,
    appending is one of the ways to consolidate that are compared.
    """
    if records.state.stage is not Stage.SCORED:
        return summarise(_outline(records))
    if records.erased or _counts_are_current(records):
        report, counts = _from_counts(records)
        summary = summarise(report).replace(signatures=counts.signatures)
    else:
        summary = summarise(scored_report(records))
    if summary.study or not (summary.unchanged or summary.only_appended):
        return summary
    measures = {name: each for name, each in summary.measures.items() if name in OF_NEW_CLAIMS}
    return summary.replace(survival=Survival(), mesh={}, measures=measures)


def scores_of(records: RoundRecords) -> RoundScores:
    """Score a round whose commitment and verdicts have been opened."""
    return score_round(records.opening, records.protocol, records.predictions)


def scored_report(records: RoundRecords, scores: RoundScores | None = None) -> RoundReport:
    """Report on a revealed round from its text and verdicts."""
    outline, protocol, scores = _outline(records), records.protocol, scores or scores_of(records)
    measures, standard = scores.counts.measures, Standard()
    if records.plan.format > 1:  # A round is decided as its preregistration promised.
        standard = Standard.of(protocol.analysis, scores.counts.judge, scores.judged)
    return outline.replace(
        **dict(scores.audit) | {"caveats": (*outline.caveats, *scores.audit.caveats)},
        status="scored",
        reason="",
        unchanged=scores.counts.unchanged,
        only_appended=scores.counts.only_appended,
        opaque=scores.counts.opaque,
        appends=records.appends,
        controls=scores.controls,
        checks=scores.checks,
        panel=scores.panel,
        probes=scores.probes,
        measures=measures,
        hypotheses=[
            decide(
                hypothesis, measures, protocol.stopping, standard, compromised=outline.compromised
            )
            for hypothesis in protocol.hypotheses
        ],
    )


def summarise(report: RoundReport) -> RoundSummary:
    """Strip a report of its text."""
    plan = report.preregistration
    counts = {name: getattr(report, name) for name in _COUNTED}
    return RoundSummary(
        round=report.round,
        being=report.being,
        number=plan.number,
        status=report.status,
        registered=plan.time,
        compromised=report.compromised,
        exploratory=report.exploratory,
        unverified=report.unverified,
        protocol_name=plan.protocol_name,
        series=plan.series,
        prompt=plan.prompt,
        study=plan.study,
        assurance=report.assurance,
        signatures=count_signatures(report),
        **counts | {"judge": report.judge or plan.judges[0]},
    )


def facts_digest(report: RoundReport) -> str:
    """Hash a report's fates, origins, signatures, counts and outcomes, and none of its wording."""
    facts = {
        "before": {claim.id: (claim.fate, claim.signatures) for claim in report.before},
        "after": {claim.id: (claim.origin, claim.signatures) for claim in report.after},
        "controls": {each.control.id: each.outcome for each in report.controls},
        "hypotheses": {each.hypothesis.id: each.outcome for each in report.hypotheses},
        "mesh": {genre: survival.fates for genre, survival in report.mesh.items()},
        "measures": {name: rounded(measure) for name, measure in report.measures.items()},
    }
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def rounded(record: Record) -> object:
    """Return a record as JSON values, less the last digits, in which two machines may differ."""
    return json.loads(record.to_bytes(), parse_float=lambda digits: round(float(digits), 9))


def reason_of(records: RoundRecords) -> str:
    """Say why a round failed or was abandoned, or what an open one is waiting for."""
    state, close = records.state, f"sieve close {records.plan.being}"
    if ending := state.ending:
        output = records.blob(ending.blobs["output"]) if "output" in ending.blobs else None
        return ending.body.reason + (f"\n{output.data.decode()}" if output else "")
    if state.is_standing and state.has(Consolidating):
        return f"The consolidation began. If Sieve was stopped: {close}"
    if state.is_standing and (judged := [entry.body for entry in state.all(AppendsJudged)]):
        claims = counted(sum(each.claims for each in judged), "claim")
        findings = counted(sum(each.findings for each in judged), "finding")
        return f"Waiting for the consolidation. Appended so far: {claims}, with {findings}."
    if state.is_standing:
        return "Waiting for the consolidation."
    if (paused := state.last(Paused)) and paused.body.status == state.status:
        return paused.body.reason
    return f"Waiting for: {close}" if state.is_open else ""


def staging_of(records: RoundRecords) -> Staging | None:
    """Say what became of a round's copy, if it was staged."""
    state = records.state
    if (staged := state.last(Staged)) is None:
        return None
    held = state.last(HeldBack)
    texts = {
        name: tuple(blob.data.decode().split("\n"))
        for entry in state.all(HeldBack, Applied)
        for name in ("reasons", "left_out")
        if name in entry.blobs and (blob := records.blob(entry.blobs[name]))
    }
    return Staging(
        attempt=staged.body.attempt,
        fail_on=staged.body.fail_on,
        outcome="applied" if state.has(Applied) else "held back" if held else "pending",
        hold=held.body.why if held else None,
        **texts,
    )


def source_caveats(growth: SourceGrowth | None) -> Iterator[str]:
    """Say how the claims were treated that reached the source around a change of the memory."""
    if growth and growth.late:
        yield (
            "What may have been written to the source during the consolidation is the being's "
            f"own word, and backs nothing: {counted(growth.late, 'claim')}."
        )
    if growth and growth.unwatched:
        yield (
            f"The source gained {counted(growth.unwatched, 'claim')} ahead of the memory's change. "
            "Nobody saw the consolidation begin, so that counts as the record, though the "
            "consolidation may have written it. Hooks or `sieve run` tell the two apart."
        )


def _counts_are_current(records: RoundRecords) -> bool:
    """Tell whether the countersigned counts are by today's rules and the latest plan."""
    counts, state = records.countersigned_counts, records.state
    amended = state.amended_after(state.countersigned("lock"))
    return counts is not None and counts.rules == SCORING_RULES and not amended


def _from_counts(records: RoundRecords) -> tuple[RoundReport, Counts | RoundSummary]:
    """Report on a scored round without reading its verdicts."""
    signed, stored = records.countersigned_counts, records.state.need(Scored).body.summary
    counts = signed or stored
    closed_book = signed.closed_book if signed else stored.assurance.probes == "closed-book"
    report = _outline(records, closed_book).replace(
        unverified=signed is None, **{name: getattr(counts, name) for name in _COUNTED}
    )
    return report, counts


def _outline(records: RoundRecords, closed_book: bool | None = None) -> RoundReport:
    """Return all that can be said without the verdicts."""
    state, plan, erased = records.state, records.plan, records.erased
    if closed_book is None:
        closed_book = state.has(Answered) and not erased and records.answers.closed_book
    assurance = _assurance(records, closed_book)
    compromises = [entry.body.reason for entry in state.all(Compromised)]
    new_prompt = state.has(Captured) and records.capture.prompt != plan.prompt
    growth = state.need(Captured).body.source if state.has(Captured) else None
    seen = any(map(state.has, (Consolidating, Announced, SessionNamed)))
    unseen = state.has(Captured) and not (seen or erased) and _is_out_of_sight(records)
    staging = staging_of(records)
    is_retry = staging is not None and staging.attempt > 1
    caveats = {
        "Sieve saw no consolidation, and cannot tell whether there was one.": unseen,
        **dict.fromkeys(source_caveats(growth), True),
        "The consolidation prompt changed after the registration.": new_prompt,
        "The round has entries that cannot occur, which were ignored. See: sieve verify": (
            state.faults
        ),
    }
    return RoundReport(
        round=plan.round,
        being=plan.being,
        status=state.status,
        reason=reason_of(records),
        compromised=bool(compromises),
        compromises=tuple(compromises),
        exploratory=new_prompt or is_retry or state.has(Amended),
        staging=staging,
        caveats=tuple(caveat for caveat, applies in caveats.items() if applies),
        erased=erased,
        preregistration=plan,
        preregistration_digest=records.plan_digest,
        protocol=None if erased else records.protocol,
        predictions=None if erased else records.predictions,
        scorecard=scorecard_of(records),
        amendments=tuple(records.amendments),
        assurance=assurance,
        statement=_in_words(assurance, records),
        timeline=_timeline(records),
        earlier_rounds=plan.earlier_rounds,
    )


def _is_out_of_sight(records: RoundRecords) -> bool:
    step = records.consolidation
    return step.after.opaque and only_appended(step.before, step.after)


def _timeline(records: RoundRecords) -> tuple[Event, ...]:
    events = {
        entry.seq: Event(step=receipt.step, time=receipt.time, witness="adjudicator")
        for entry, receipt in records.receipts()
    }
    for kind, step in ((Checkpointed, "checkpoint"), (Consolidating, "consolidate")):
        if last := records.state.last(kind):
            events[last.seq] = Event(step=step, time=last.time, witness="household")
    for entry in records.state.all(Stamped):
        if time := entry.body.time:
            step = _STEP_STAMPED[entry.body.of]
            events[entry.seq] = Event(step=step, time=time, witness="authority")
    return tuple(events[seq] for seq in sorted(events))


def _assurance(records: RoundRecords, closed_book: bool) -> Assurance:
    state = records.state
    stamped = {entry.body.of for entry in state.all(Stamped) if entry.body.by == "authority"}
    stated = {kind.KIND for kind in (Planned, Captured) if state.has(kind)}
    probed: Literal["closed-book", "open-book"] = "closed-book" if closed_book else "open-book"
    return Assurance(
        self_witnessed=records.plan.self_witnessed,
        time="authority" if stated <= stamped else "adjudicator",
        probes=probed if state.has(AnswerGiven) else "none",
        shared_weights=_shared_weights(records.plan),
    )


def _shared_weights(plan: Preregistration) -> Literal["no", "yes", "unknown"]:
    chat_models = {judge.name for judge in plan.judges} - {"local", "lexical", PERSON.name}
    if not chat_models:
        return "no"
    return "yes" if plan.being_model in chat_models else "unknown"


def _in_words(assurance: Assurance, records: RoundRecords) -> tuple[str, ...]:
    adjudicator = f"the adjudicator ({fingerprint(records.plan.adjudicator)})"
    unstamped = (entry.body for entry in records.state.all(Unstamped))
    return (
        f"Self-witnessed: the keeper or the being controls {adjudicator}, and could read or "
        "forge anything in this round."
        if assurance.self_witnessed
        else f"The keeper declares that someone else controls {adjudicator}.",
        "The adjudicator and an RFC 3161 authority witnessed the time."
        if assurance.time == "authority"
        else "The adjudicator witnessed the time, by its own clock.",
        *(
            f"The {STATEMENTS[each.of]} has no stamp from the {each.by}: {each.reason}"
            for each in unstamped
        ),
        "A timestamp proves that the plan existed by then, not that this consolidation was the "
        "first attempt.",
        _PROBES[assurance.probes],
        _WEIGHTS[assurance.shared_weights],
        *([_PEOPLE] if any(judge.name == PERSON.name for judge in records.plan.judges) else []),
        "Judges were blind to labels, not to content: they and the adjudicator read the redacted "
        "memory.",
    )
