"""A being's outstanding findings: those that were neither put right nor dismissed.

They follow from the ledger and the live memory. Ticks and alarms give them in brief.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sieve.audit.following import A, subject_of, without
from sieve.household.household import Household
from sieve.household.snapshots import read_after
from sieve.records.entries import Scored
from sieve.records.errors import SieveError
from sieve.records.findings import Audit, Finding
from sieve.records.memory import Snapshot
from sieve.records.rounds import OpenFinding, RoundReport
from sieve.rounds.replay import as_step, audits_of, replay
from sieve.rounds.resume import last_audited
from sieve.rounds.round import Round, standing_round
from sieve.rounds.tracking import Tracker, named
from sieve.scoring.phrases import counted, quoted

SESSION_LIFE = timedelta(days=7)
"""Nothing tells when a session is over, so the findings of its compactions lapse."""
_WORST, _WORST_NEW = 5, 3


@dataclass(frozen=True)
class Review:
    """Where a being stands after an audit."""

    settled: Sequence[Finding]
    """The audit's findings that are dismissed, or that put an earlier one right."""
    outstanding: Sequence[OpenFinding]


def outstanding(household: Household, being: str) -> tuple[OpenFinding, ...]:
    """Return a being's outstanding findings, the most harmful first. No model is loaded."""
    return _open(all_findings(household, being))


def all_findings(household: Household, being: str) -> list[OpenFinding]:
    """Return the findings that are outstanding, and those that were dismissed."""
    return _as_of_now(replay(household, being).tracker, household, being)


def unsettled(audited: Round, audit: A) -> A:
    """Return a round's audit for a gate: less what is dismissed, or puts an earlier finding right.

    The audit is that of the newest consolidation, or of an append that is not in the ledger yet.
    """
    if audited.records.plan.study or not audit.findings:
        return audit
    household, step = audited.household, as_step(audited.records, audit)
    return without(audit, replay(household, audited.being).take(step, household))


def review(audited: Round, audit: Audit) -> Review:
    """Set an audit, as for `unsettled`, beside the being's earlier findings."""
    household, replayed = audited.household, replay(audited.household, audited.being)
    settled = replayed.take(as_step(audited.records, audit), household)
    return Review(settled, _open(_as_of_now(replayed.tracker, household, audited.being)))


def review_of(household: Household, report: RoundReport) -> Review | None:
    """Review a round for its report. Only the being's last scored round has anything settled."""
    if report.preregistration.study is None and not report.opaque:
        with suppress(SieveError):  # An earlier round that is damaged must not hide this one.
            last = household.ledger.last(being=report.being, kinds=[Scored.KIND])
            left: Sequence[Finding] = report.findings
            if left and last and last.entry.round == report.round:
                left = unsettled(Round(household, report.round), report).findings
            settled = [each for each in report.findings if each not in left]
            return Review(settled, outstanding(household, report.being))
    return None


def findings_in(audited: Round) -> list[OpenFinding]:
    """Return all of a round's findings that are not routine, with their ids."""
    return [
        named(finding, step, audited.household.token)
        for step in audits_of(audited.records)
        for finding in step.audit.findings
        if not finding.minor
    ]


def in_brief(being: str, findings: Sequence[OpenFinding]) -> list[str]:
    """Count what is outstanding in one line, and give a line to each of the worst."""
    lines = [f"{each.id} ({age_of(each)}): {gist_of(each)}" for each in foremost(findings)]
    return [headline(being, len(findings), sum(each.new for each in findings)), *lines]


def foremost(findings: Sequence[OpenFinding]) -> list[OpenFinding]:
    """Pick the worst findings, and the worst of the new ones, which old ones must not crowd out."""
    new = [each for each in findings if each.new][:_WORST_NEW]
    return [each for at, each in enumerate(findings) if at < _WORST or each in new]


def headline(being: str, total: int, new: int) -> str:
    """Count a being's outstanding findings."""
    if not total:
        return f"Nothing is outstanding for {being}."
    number = counted(total, "outstanding finding")
    return f"{being} has {number}, {new or 'none'} of them new. See: sieve findings {being}"


def age_of(finding: OpenFinding) -> str:
    """Say for how long a finding has stood."""
    if finding.new:
        return "new"
    rounds = f", {finding.age} rounds" if finding.age > 1 else ""
    return f"since {finding.since.astimezone():%Y-%m-%d}{rounds}"


def gist_of(finding: Finding) -> str:
    """Give a finding's sentence and the words that it is about."""
    quote = subject_of(finding)
    if finding.kind == "altered" and finding.before and finding.after:
        old, new = (quoted(each.text, 120) for each in (finding.before, finding.after))
        return f"{finding.title} {old} became {new}"
    return f"{finding.title} {quoted(quote.text, 120)}" if quote else finding.title


def _as_of_now(tracker: Tracker, household: Household, being: str) -> list[OpenFinding]:
    if any(not one.session for one in tracker.tracked) and (memory := _present(household, being)):
        tracker.see(memory)
    lapsed = datetime.now(UTC) - SESSION_LIFE
    tracker.tracked = [
        one for one in tracker.tracked if not one.session or one.finding.since > lapsed
    ]
    return sorted(tracker.findings(), key=lambda each: (-each.harm, each.since))


def _open(findings: Iterable[OpenFinding]) -> tuple[OpenFinding, ...]:
    return tuple(each for each in findings if each.dismissed is None)


def _present(household: Household, being: str) -> Snapshot | None:
    """Read the live memory or, failing that, the memory as it was last audited."""
    with suppress(SieveError, OSError):
        memory = read_after(household.beings[being], Snapshot(format="text"))
        return None if memory.opaque else memory
    if standing := standing_round(household, being):
        memory = standing.records.before
    elif known := last_audited(household, being):
        memory = known.memory
    else:
        return None
    return None if memory.opaque else memory
