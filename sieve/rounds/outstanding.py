"""A being's outstanding findings: those that were neither put right nor dismissed.

They follow from the ledger and the live memory. What the closed rounds add up to is kept in a
file, which can be deleted at any time, so that a long history is read only once.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path

from pydantic import TypeAdapter

from sieve.audit.following import without
from sieve.household.household import Household
from sieve.household.idle import WATCH_FOLDER
from sieve.household.snapshots import read_after
from sieve.judging.versions import derive_version
from sieve.records.entries import AppendsJudged, Captured, Dismissed, Erased, Planned, Scored
from sieve.records.errors import SieveError
from sieve.records.findings import Audit
from sieve.records.ledger import Entry, Head
from sieve.records.memory import Snapshot
from sieve.records.rounds import AppendAudit, OpenFinding
from sieve.rounds.records import RoundRecords
from sieve.rounds.resume import last_audited
from sieve.rounds.round import Round
from sieve.rounds.sessions import session_of
from sieve.rounds.tracking import Audited, Tracker
from sieve.scoring.audit import score
from sieve.system.files import write_private

SESSION_LIFE = timedelta(days=7)
"""Nothing tells when a session is over, so the findings of its compactions lapse."""


@dataclass
class _Saved:
    """A tracker that has taken in a being's first rounds, all of them closed."""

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
    return tuple(each for each in all_findings(household, being) if each.dismissed is None)


def all_findings(household: Household, being: str) -> list[OpenFinding]:
    """Return the findings that are outstanding, and those that were dismissed."""
    tracker = _replay(household, being)
    if any(not one.session for one in tracker.tracked) and (memory := _present(household, being)):
        tracker.see(memory)
    lapsed = datetime.now(UTC) - SESSION_LIFE
    tracker.tracked = [
        one for one in tracker.tracked if not one.session or one.finding.since > lapsed
    ]
    return sorted(tracker.findings(), key=lambda each: (-each.harm, each.since))


def unsettled(audited: Round, audit: Audit) -> Audit:
    """Return a round's audit for a gate: less what is dismissed, or puts an earlier finding right.

    The audit is that of its consolidation, or of an append that is not in the ledger yet.
    """
    records, household = audited.records, audited.household
    if records.plan.study or not audit.findings:
        return audit
    tracker = _replay(household, audited.being, until=audited.id)
    return without(audit, tracker.take(_audited(records, audit), household.token))


def forget(household: Household, being: str) -> None:
    """Delete what is kept of a being's findings outside the ledger, for it quotes the memory."""
    _path(household, being).unlink(missing_ok=True)


def _replay(household: Household, being: str, until: str | None = None) -> Tracker:
    """Take in the being's audits and dismissals in order, but not the consolidation of `until`."""
    head, saved = household.ledger.head(), _load(household, being)
    planned = _planned(household, being, saved.planned)
    if until and until not in planned.values():
        saved, planned = _Saved(saved.code, saved.erasures), _planned(household, being, 0)
    dismissals = [s.entry for s in household.ledger.entries(being=being, kinds=[Dismissed.KIND])]
    first, saving = saved.planned, True
    for opened, name in planned.items():
        records = Round(household, name).records
        if saving and (records.state.is_open or records.state.unjudged or name == until):
            saving = False
            _save(household, being, saved, head, since=first)
        for seq, step in _audits(records):
            if name != until or not step.before:
                saved.dismiss(entry for entry in dismissals if entry.seq < seq)
                saved.tracker.take(step, household.token)
        saved.planned = opened
        if name == until:
            break
    if saving:
        _save(household, being, saved, head, since=first)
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
    if (scored := state.all(Scored)) and not records.consolidation.after.opaque:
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
    known = last_audited(household, being)
    return known.memory if known else None


def _load(household: Household, being: str) -> _Saved:
    erasures = household.ledger.count(being=being, kinds=[Erased.KIND])
    blank = _Saved(derive_version(__name__), erasures)
    with suppress(OSError, ValueError):
        saved = TypeAdapter(_Saved).validate_json(_path(household, being).read_bytes())
        current = (saved.code, saved.erasures) == (blank.code, erasures)
        if current and not household.missing_tail(saved.head):
            return saved
    return blank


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
