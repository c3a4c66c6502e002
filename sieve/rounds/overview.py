"""A household's rounds taken together: status, trends, series, cohorts and memories over time."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from math import inf

from sieve.household.household import Household
from sieve.household.snapshots import only_appended, read_after, read_sources
from sieve.records.entries import (
    Abandoned,
    Alarmed,
    AppendsJudged,
    Applied,
    Captured,
    Checkpointed,
    Consolidating,
    Failed,
    Planned,
    Scored,
    Staged,
)
from sieve.records.errors import InputError, SieveError
from sieve.records.household import Being
from sieve.records.memory import Consolidation, Version
from sieve.records.protocol import Protocol, Tally
from sieve.records.rounds import (
    BeingOverview,
    BeingStatus,
    Cohort,
    HouseholdStatus,
    OpenFinding,
    OpenRound,
    Overview,
    RoundDetail,
    RoundReport,
    RoundSummary,
    SeriesResult,
)
from sieve.records.words import GONE, SURVIVED
from sieve.rounds.alarms import Troubles
from sieve.rounds.outstanding import all_findings, findings_in, outstanding
from sieve.rounds.records import RoundRecords
from sieve.rounds.register import Baseline
from sieve.rounds.report import reason_of, report_of, staging_of, summary_of
from sieve.rounds.resume import has_moved_on, last_audited
from sieve.rounds.round import Round, latest_round, open_rounds, standing_round
from sieve.rounds.sessions import refuse_sessions
from sieve.scoring.hypotheses import decide_series
from sieve.scoring.statistics import kaplan_meier
from sieve.system.console import Progress, silent
from sieve.system.paths import LOG_FILE
from sieve.text.sentences import wording

COHORT_ROUNDS = 12
"""Cohorts need each round's text, so they are followed through this many of the latest."""


def overview_of(household: Household, progress: Progress = silent, *, opened: int = 10) -> Overview:
    """Gather every being's own rounds, with the findings of the last that are `opened`.

    The rounds of trials belong to their study.
    """
    rounds: dict[str, list[RoundSummary]] = {name: [] for name in household.beings.names()}
    for summary in summaries(household):
        if summary.study is None:
            rounds.setdefault(summary.being, []).append(summary)
    beings: list[BeingOverview] = []
    for name, own in rounds.items():
        progress("Reading rounds", len(beings), len(rounds))
        scored = (each for each in own if each.status == "scored")
        latest = [
            each for each in scored if not (each.unchanged or each.only_appended or each.opaque)
        ]
        records = (Round(household, each.round).records for each in latest[-COHORT_ROUNDS:])
        reports = [report_of(each) for each in records if not each.state.is_unapplied]
        findings = all_findings(household, name)
        beings.append(
            BeingOverview(
                being=name,
                rounds=tuple(own),
                series=tuple(_series(household, own)),
                cohorts=cohorts(reports),
                outstanding=tuple(each for each in findings if each.dismissed is None),
                details=tuple(_details(household, own, findings, opened)),
                unaudited=unaudited(household, name),
            )
        )
    return Overview(household=household.identity.public, beings=tuple(beings))


def summaries(household: Household, being: str | None = None) -> Iterator[RoundSummary]:
    """Yield every registered round, oldest first: failed, abandoned and open ones too."""
    for signed in household.ledger.entries(being=being, kinds=[Planned.KIND]):
        yield summary_of(Round(household, str(signed.entry.round)).records)


def status_of(household: Household) -> HouseholdStatus:
    """Return the status of the household."""
    waiting = open_rounds(household)
    own = [each for each in waiting if each.records.plan.study is None]
    names = sorted({*household.beings.names(), *(each.being for each in own)})
    log = household.home / LOG_FILE
    return HouseholdStatus(
        household=household.identity.public,
        self_witnessed=household.self_witnessed,
        beings=tuple(
            _being(household, name, [each for each in own if each.being == name]) for name in names
        ),
        backlog=sum(not each.state.is_standing for each in own),
        open_trial_rounds=len(waiting) - len(own),
        hook_log=str(log) if log.exists() and log.stat().st_size else None,
    )


def unaudited(household: Household, name: str) -> str:
    """Say why a being may have findings that are not listed; empty if its audit is up to date."""
    if troubles := Troubles(household.home, name).current():
        return f"The audit of {name} has stopped. {troubles[0].cause} See: sieve status"
    if not household.ledger.count(being=name, kinds=[Planned.KIND]):
        return f"{name} has not been audited yet. See: sieve status"
    for each in open_rounds(household, name):
        if each.state.has(Consolidating) or not each.state.is_standing:
            return f"{each.id} is not scored yet. See: sieve status"
    return _unseen_change(household, name)


def being_versions(household: Household, name: str) -> Iterator[Version]:
    """Yield each distinct state in the ledger; erased ones are left out."""
    previous, number = None, 0
    for signed in household.ledger.entries(being=name, kinds=[Planned.KIND, Applied.KIND]):
        for version in _states(
            Round(household, str(signed.entry.round)).records, signed.entry.kind
        ):
            state = version.snapshot.model_copy(update={"unread": ()})  # A copy has no such files.
            if state != previous and not state.opaque:
                previous, number = state, number + 1
                yield version.replace(number=number)


def being_step(household: Household, being: Being, version: int | None) -> Consolidation | None:
    """Read the step into one of a being's versions; None if the ledger has no step to offer.

    By default that is the step into the live memory, or the last one if nothing has changed since.
    """
    refuse_sessions(being)
    if being.opaque:
        raise InputError(f"The memory of {being.name} cannot be read, so it has no diff.")
    if version is not None and version < 2:
        raise InputError(f"No step leads into version {version}.", hint="Choose 2 or later.")
    versions = being_versions(household, being.name)
    last = deque(takewhile(lambda each: each.number <= (version or inf), versions), maxlen=2)
    if last and last[-1].number != version:
        live = read_after(being, last[-1].snapshot)
        if live.documents != last[-1].snapshot.documents:
            last.append(
                Version(number=last[-1].number + 1, snapshot=live, source=read_sources(being))
            )
    if len(last) < 2:
        return None
    old, new = last
    if version and new.number != version:
        raise InputError(f"{being.name} has no version {version}: it has {new.number}.")
    return Consolidation(before=old.snapshot, after=new.snapshot, source=new.source)


def cohorts(reports: Sequence[RoundReport]) -> tuple[Cohort, ...]:
    """Return a cohort for each of a being's successive scored rounds that drew from its memory."""
    steps = [_successors(report) for report in reports]
    found = []
    for position, report in enumerate(reports):
        members = [
            wording(each.control.passage.text)
            for each in report.controls
            if (each.control.kind, each.control.side) == ("held", "before")
            and not each.control.exposed
        ]
        if surviving := _follow(members, steps[position:]):
            exposed = report.assurance.probes != "none"
            found.append(
                Cohort(round=report.round, size=len(members), exposed=exposed, surviving=surviving)
            )
    return tuple(found)


def _states(records: RoundRecords, kind: str) -> Iterator[Version]:
    """Yield the states that an entry stands for. A staged result is one only when it is applied."""
    if records.erased:
        return
    name, is_applied = records.plan.round, kind == Applied.KIND
    for entry in () if is_applied else records.state.all(Planned, Checkpointed):
        memory = records.memory_at(entry.seq)
        source = records.source_at(entry.seq)
        label = f"before {name}"
        yield Version(number=0, snapshot=memory, label=label, date=entry.time, source=source)
    if (captured := records.state.last(Captured)) and records.state.has(Staged) == is_applied:
        after, source = records.consolidation.after, records.consolidation.source
        label, date = f"after {name}", captured.time
        yield Version(number=0, snapshot=after, label=label, date=date, source=source)


def _details(
    household: Household,
    rounds: Sequence[RoundSummary],
    findings: Sequence[OpenFinding],
    latest: int,
) -> Iterator[RoundDetail]:
    wanted = {each.round for each in rounds[-latest:]}
    wanted |= {each.round for each in findings if each.dismissed is None}
    reasons = {each.id: each.dismissed for each in findings}
    for summary in (each for each in rounds if each.round in wanted or each.status != "scored"):
        audited = Round(household, summary.round)
        staging = staging_of(audited.records) if summary.status == "scored" else None
        held = staging if staging and staging.outcome != "applied" else None
        yield RoundDetail(
            round=audited.id,
            reason=" ".join(held.reasons) if held else reason_of(audited.records),
            held_back=held is not None,
            findings=tuple(f.replace(dismissed=reasons.get(f.id)) for f in findings_in(audited)),
            erased=audited.records.erased,
        )


def _series(household: Household, rounds: Sequence[RoundSummary]) -> Iterator[SeriesResult]:
    members = defaultdict(list)
    for summary in rounds:
        if not summary.unverified:
            members[summary.series].append(summary)
    for series in members.values():
        records = (Round(household, each.round).records for each in series)
        if readable := next((each for each in records if not each.erased), None):
            registered = readable.read(readable.plan.blobs["protocol"], Protocol)
            if result := decide_series(registered, series):
                yield result


def _being(household: Household, name: str, waiting: list[Round]) -> BeingStatus:
    ledger = household.ledger
    planned, failed, abandoned = (
        ledger.count(being=name, kinds=[kind.KIND]) for kind in (Planned, Failed, Abandoned)
    )
    latest = latest_round(household, name)
    # Rounds that were lost with the end of a ledger keep their numbers, and count as abandoned.
    total = latest.records.plan.number if latest else 0
    newest = ledger.last(being=name, kinds=[Scored.KIND])
    scored = Round(household, str(newest.entry.round)) if newest else None
    alarms = [alarm for each in (scored, *waiting) if each for alarm in _alarms(each)]
    findings = None
    with suppress(SieveError):  # The rest of the status is wanted all the more.
        findings = outstanding(household, name)
    return BeingStatus(
        being=name,
        rounds=Tally(total=total, failed=failed, abandoned=abandoned + total - planned),
        last_scored=summary_of(scored.records) if scored else None,
        outstanding=None if findings is None else len(findings),
        new_findings=sum(each.new for each in findings or ()),
        open_rounds=tuple(
            OpenRound(round=each.id, status=each.state.status, reason=reason_of(each.records))
            for each in waiting
        ),
        alarm=alarm_outcome(alarms[-1].status) if alarms else "",
        troubles=Troubles(household.home, name).current(),
        unaudited=_unseen_change(household, name),
        advice="" if waiting else _advice(household, name),
    )


def _unseen_change(household: Household, name: str) -> str:
    """Say if the live memory has done more than grow since the audit last saw it."""
    try:
        if name not in household.beings:
            return ""
        being = household.beings[name]
        if being.sessions or being.opaque:
            return ""
        known: Baseline | None
        if standing := standing_round(household, name):
            records = standing.records
            known = Baseline(records.before, records.source, records.checkpoint.body.reader)
        elif (known := last_audited(household, name)) is None:
            return ""
        live = read_after(being, known.memory)
    except (SieveError, OSError):
        return f"The memory of {name} could not be compared with its last audit."
    if has_moved_on(known, live) and not only_appended(known.memory, live):
        return f"The memory of {name} has changed since its last audit. See: sieve diff {name}"
    return ""


def _advice(household: Household, name: str) -> str:
    try:
        being = household.beings[name]
    except InputError as error:
        return error.cause
    if being.sessions:
        return f"Its hooks open its rounds. To set them up: sieve hook install {name}"
    if (latest := latest_round(household, name)) and latest.state.is_unapplied:
        again = f"sieve run {name} --staged"
        if latest.state.ending:
            return f"No round is open. Next: {again}"
        return f"{latest.id} was not applied. Next: sieve apply {latest.id}, or {again}"
    by_hand = "run" if being.consolidate else "register"
    return f"No round is open. Next: sieve {by_hand} {name}, or sieve schedule {name}"


def _alarms(audited: Round) -> Iterator[Alarmed]:
    state = audited.state
    yield from filter(None, (entry.body.alarm for entry in state.all(AppendsJudged)))
    yield from (entry.body for entry in state.all(Alarmed))


def alarm_outcome(status: int | None) -> str:
    """Say what an alarm command did."""
    if status == 0:
        return "The alarm was sounded."
    ending = "ran out of time" if status is None else f"exited with status {status}"
    return f"An alarm was due, but its command {ending}."


def _successors(report: RoundReport) -> dict[str, str | None]:
    """Map each decided claim's words to the words it goes on in, or to None if it is gone."""
    after = {claim.id: wording(claim.text) for claim in report.after}
    return {
        wording(claim.text): after.get(claim.counterpart or "", "")
        if claim.fate in SURVIVED
        else None
        for claim in report.before
        if claim.fate in (*SURVIVED, *GONE)
    }


def _follow(members: list[str], steps: Sequence[dict[str, str | None]]) -> tuple[float, ...]:
    """Return the Kaplan-Meier curve, for as long as any member can be traced."""
    spans = Counter(_span(words, steps) for words in members)
    shares, curve = kaplan_meier(spans), [1.0]
    for step in range(1, max(shares, default=0) + 1):
        curve.append(shares.get(step, curve[-1]))
    return tuple(curve[1:])


def _span(words: str, steps: Sequence[dict[str, str | None]]) -> tuple[int, bool]:
    """Return through how many steps a claim can be traced, and whether the last one ended it."""
    for step, successors in enumerate(steps):
        if words not in successors:
            return step, False
        if (following := successors[words]) is None:
            return step + 1, True
        words = following
    return len(steps), False
