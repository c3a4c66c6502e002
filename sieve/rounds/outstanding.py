"""A being's outstanding findings: those that were neither put right nor dismissed.

They follow from the ledger and the live memory. What the closed rounds add up to is kept in a
file, which can be deleted at any time, so that a long history is read only once.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path

from pydantic import TypeAdapter

from sieve.audit.following import A, subject_of, without
from sieve.household.household import Household
from sieve.household.idle import WATCH_FOLDER
from sieve.household.snapshots import read_after
from sieve.judging.versions import derive_version
from sieve.records.entries import (
    AppendsJudged,
    Applied,
    Captured,
    Dismissed,
    Erased,
    Planned,
    Scored,
)
from sieve.records.errors import SieveError
from sieve.records.findings import Audit, Finding
from sieve.records.ledger import Entry, Head
from sieve.records.memory import Snapshot
from sieve.records.rounds import AppendAudit, OpenFinding, RoundReport
from sieve.rounds.records import RoundRecords
from sieve.rounds.resume import last_audited
from sieve.rounds.round import Round, standing_round
from sieve.rounds.sessions import session_of
from sieve.rounds.tracking import Audited, Tracker, named
from sieve.scoring.audit import score
from sieve.scoring.phrases import counted, quoted
from sieve.system.files import write_private

SESSION_LIFE = timedelta(days=7)
"""Nothing tells when a session is over, so the findings of its compactions lapse."""
_IN_BRIEF = 5


@dataclass(frozen=True)
class Review:
    """Where a being stands after an audit."""

    settled: Sequence[Finding]
    """The audit's findings that are dismissed, or that put an earlier one right."""
    outstanding: Sequence[OpenFinding]


@dataclass
class _Saved:
    """A tracker that has taken in a being's closed rounds, short of the last that was scored."""

    code: str
    erasures: int
    head: Head = field(default_factory=Head)
    """The ledger's head at the time, which a restore may have cut off."""
    planned: int = 0
    """The entry that opened the last of those rounds."""
    dismissed: int = 0
    """The last dismissal that it has taken in."""
    tracker: Tracker = field(default_factory=Tracker)

    def dismiss(self, entries: Iterable[Entry]) -> None:
        """Take in the dismissals that are news."""
        for entry in (each for each in entries if each.seq > self.dismissed):
            self.tracker.dismiss(Dismissed.model_validate(entry.body))
            self.dismissed = entry.seq


def outstanding(household: Household, being: str) -> tuple[OpenFinding, ...]:
    """Return a being's outstanding findings, the most harmful first. No model is loaded."""
    return _open(all_findings(household, being))


def all_findings(household: Household, being: str) -> list[OpenFinding]:
    """Return the findings that are outstanding, and those that were dismissed."""
    return _as_of_now(_replay(household, being), household, being)


def unsettled(audited: Round, audit: A) -> A:
    """Return a round's audit for a gate: less what is dismissed, or puts an earlier finding right.

    The audit is that of its consolidation, or of an append that is not in the ledger yet.
    """
    if audited.records.plan.study or not audit.findings:
        return audit
    return without(audit, _take(audited, audit)[1])


def review(audited: Round, audit: Audit) -> Review:
    """Set an audit, as for `unsettled`, beside the being's earlier findings."""
    tracker, settled = _take(audited, audit)
    return Review(settled, _open(_as_of_now(tracker, audited.household, audited.being)))


def review_of(household: Household, report: RoundReport) -> Review | None:
    """Review a round for its report. Only the being's last scored round has anything settled."""
    if report.preregistration.study is None and not report.opaque:
        with suppress(SieveError):  # An earlier round that is damaged must not hide this one.
            last = household.ledger.last(being=report.being, kinds=[Scored.KIND])
            settled = []
            if report.findings and last and last.entry.round == report.round:
                settled = _take(Round(household, report.round), report)[1]
            return Review(settled, outstanding(household, report.being))
    return None


def findings_in(audited: Round) -> list[OpenFinding]:
    """Return all of a round's findings that are not routine, with their ids."""
    return [
        named(finding, step, audited.household.token)
        for _, step in _audits(audited.records)
        for finding in step.audit.findings
        if not finding.minor
    ]


def in_brief(being: str, findings: Sequence[OpenFinding]) -> list[str]:
    """Count what is outstanding in one line, and give a line to each of the worst."""
    lines = [f"{each.id} ({age_of(each)}): {gist_of(each)}" for each in findings[:_IN_BRIEF]]
    return [headline(being, len(findings), sum(each.new for each in findings)), *lines]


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
    return f"{finding.title} {quoted(quote.text, 120)}" if quote else finding.title


def forget(household: Household, being: str) -> None:
    """Delete what is kept of a being's findings outside the ledger, for it quotes the memory."""
    _path(household, being).unlink(missing_ok=True)


def _take(audited: Round, audit: Audit) -> tuple[Tracker, list[Finding]]:
    tracker = _replay(audited.household, audited.being, until=audited.id)
    return tracker, tracker.take(_audited(audited.records, audit), audited.household.token)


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


def _replay(household: Household, being: str, until: str | None = None) -> Tracker:
    """Take in the being's audits and dismissals in order, but not the consolidation of `until`."""
    head, saved = household.ledger.head(), _load(household, being)
    planned = _planned(household, being, saved.planned)
    saving = not until or until in planned.values()
    if not saving:
        saved, planned = _Saved(saved.code, saved.erasures), _planned(household, being, 0)
    dismissals = [s.entry for s in household.ledger.entries(being=being, kinds=[Dismissed.KIND])]
    scored = household.ledger.last(being=being, kinds=[Scored.KIND])
    first, unsaved = saved.planned, (until, scored.entry.round if scored else None)
    for opened, name in planned.items():
        records = Round(household, name).records
        if saving and (records.state.is_open or records.state.unjudged or name in unsaved):
            saving = False
            _save(household, being, saved, head, since=first)
        for seq, step in _audits(records):
            if name != until or not step.before:
                saved.dismiss(entry for entry in dismissals if entry.seq < seq)
                saved.tracker.take(step, household.token)
        saved.planned = opened
        if name == until:
            break
    saved.dismiss(dismissals)
    return saved.tracker


def _planned(household: Household, being: str, after: int) -> dict[int, str]:
    """Return the being's rounds from an entry on, oldest first, by the entries that opened them."""
    newest = household.ledger.entries(being=being, kinds=[Planned.KIND], newest_first=True)
    entries = takewhile(lambda entry: entry.seq > after, (signed.entry for signed in newest))
    return {entry.seq: str(entry.round) for entry in reversed(list(entries))}


def _audits(records: RoundRecords) -> Iterator[tuple[int, Audited]]:
    """Yield a round's audits, each with the number of the entry that recorded it."""
    if records.erased or records.plan.study:
        return
    state = records.state
    for entry, appended in zip(state.all(AppendsJudged), records.appends, strict=True):
        yield entry.seq, _audited(records, appended)
    scored = [] if state.is_unapplied else state.all(Scored)
    if scored and not records.consolidation.after.opaque:
        audit = score(records.consolidation, records.opening.verdicts.examination)
        yield scored[0].seq, _audited(records, audit)


def _audited(records: RoundRecords, audit: Audit) -> Audited:
    session = session_of(records)
    if isinstance(audit, AppendAudit):
        time, before, after = audit.time, None, None
    else:
        time, step = records.state.need(Captured).time, records.consolidation
        before, after = step.before, step.after
    return Audited(
        being=records.plan.being,
        round=records.plan.round,
        time=time,
        audit=audit,
        before=before,
        after=after,
        pins=records.setting.pins,
        session=session.transcript if session else "",
    )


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


def _load(household: Household, being: str) -> _Saved:
    erasures = household.ledger.count(being=being, kinds=[Erased.KIND])
    blank = _Saved(derive_version(__name__), erasures)
    with suppress(OSError, ValueError):
        saved = TypeAdapter(_Saved).validate_json(_path(household, being).read_bytes())
        current = (saved.code, saved.erasures) == (blank.code, erasures)
        if current and not (
            household.missing_tail(saved.head) or _applied_since(household, being, saved)
        ):
            return saved
    return blank


def _applied_since(household: Household, being: str, saved: _Saved) -> bool:
    """Tell whether a staged round has gone live that the tracker passed over as held back."""
    newest = household.ledger.entries(being=being, kinds=[Applied.KIND], newest_first=True)
    applied = takewhile(lambda entry: entry.seq > saved.head.seq, (each.entry for each in newest))
    later = _planned(household, being, saved.planned).values()
    return any(entry.round not in later for entry in applied)


def _save(household: Household, being: str, saved: _Saved, head: Head, *, since: int) -> None:
    if saved.planned == since:
        return
    saved.head = head
    with suppress(SieveError):  # It only saves time.
        data = TypeAdapter(_Saved).dump_json(saved, exclude_defaults=True)
        write_private(_path(household, being), data)
    if household.ledger.count(being=being, kinds=[Erased.KIND]) != saved.erasures:
        forget(household, being)


def _path(household: Household, being: str) -> Path:
    return household.home / WATCH_FOLDER / f"{being}.findings"
