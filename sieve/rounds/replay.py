"""Hand a being's audits and dismissals to a tracker, in the order of the ledger.

The result is kept in a file, so that a long history is read only once. That file can be deleted at
any time, and is passed over after an upgrade, a restore or an erasure.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

from pydantic import TypeAdapter

from sieve.household.household import Household
from sieve.household.idle import WATCH_FOLDER
from sieve.judging.versions import derive_version
from sieve.records.entries import (
    AppendsJudged,
    Applied,
    Captured,
    Dismissed,
    Erased,
    Scored,
    Staged,
)
from sieve.records.errors import SieveError
from sieve.records.findings import Audit, Finding
from sieve.records.ledger import Head
from sieve.records.rounds import AppendAudit
from sieve.rounds.records import RoundRecords
from sieve.rounds.remedies import Audited
from sieve.rounds.round import Round
from sieve.rounds.sessions import session_of
from sieve.rounds.tracking import Tracker, named
from sieve.scoring.audit import score
from sieve.system.files import write_private

_KINDS = [kind.KIND for kind in (AppendsJudged, Scored, Applied, Dismissed)]


@dataclass
class Replay:
    """A tracker that has taken in the ledger up to an entry."""

    code: str
    erasures: int
    head: Head = field(default_factory=Head)
    tracker: Tracker = field(default_factory=Tracker)
    last_round: str = ""
    """The last consolidation that it took in."""
    settled: set[str] = field(default_factory=set)
    """The ids of those of its findings that needed no attention."""

    def take(self, step: Audited, household: Household) -> list[Finding]:
        """Take in an audit, unless it is the last one again, and return its settled findings."""
        if step.before and step.round == self.last_round:
            ids = self.settled.union(self.tracker.dismissals)
            return [f for f in step.audit.findings if named(f, step, household.token).id in ids]
        settled = self.tracker.take(step, household.token)
        if step.before:
            self.last_round = step.round
            self.settled = {named(each, step, household.token).id for each in settled}
        return settled


def replay(household: Household, being: str) -> Replay:
    """Return what all of a being's audits and dismissals add up to."""
    saved, end = _load(household, being), household.ledger.head().seq
    newest = household.ledger.entries(being=being, kinds=_KINDS, newest_first=True)
    since = takewhile(lambda signed: signed.entry.seq > saved.head.seq, newest)
    news = [signed for signed in since if signed.entry.seq <= end]  # Later ones may have gaps.
    records = lru_cache(maxsize=2)(lambda name: Round(household, name).records)
    for entry in (signed.entry for signed in reversed(news)):
        if entry.kind == Dismissed.KIND:
            saved.tracker.dismiss(Dismissed.model_validate(entry.body))
        elif step := _audit_at(records(entry.round), entry.seq):
            saved.take(step, household)
    if news:
        saved.head = Head(seq=news[0].entry.seq, digest=news[0].digest)
        _save(household, being, saved)
    return saved


def forget(household: Household, being: str) -> None:
    """Delete the file, for it quotes the memory."""
    _path(household, being).unlink(missing_ok=True)


def audits_of(records: RoundRecords) -> Iterator[Audited]:
    """Yield all of a round's audits, even that of a copy which the live memory never took."""
    if not records.erased:
        yield from (as_step(records, each) for each in records.appends)
        if records.state.has(Scored) and (step := _consolidation(records)):
            yield step


def as_step(records: RoundRecords, audit: Audit) -> Audited:
    """Set one of a round's audits beside what a tracker must know of it."""
    session = session_of(records)
    if isinstance(audit, AppendAudit):
        time, before, after = audit.time, None, None
    else:
        time, texts = records.state.need(Captured).time, records.consolidation
        before, after = texts.before, texts.after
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


def _audit_at(records: RoundRecords, seq: int) -> Audited | None:
    """Return the audit that counts from an entry on. A staged one does once it is applied."""
    state = records.state
    if records.erased or records.plan.study:
        return None
    for entry in state.all(AppendsJudged):
        if entry.seq == seq:
            return as_step(records, records.append_audit(entry))
    counted = state.all(Applied) if state.has(Staged) else state.all(Scored)
    return _consolidation(records) if counted and counted[0].seq == seq else None


def _consolidation(records: RoundRecords) -> Audited | None:
    if records.consolidation.after.opaque:
        return None
    return as_step(records, score(records.consolidation, records.opening.verdicts.examination))


def _load(household: Household, being: str) -> Replay:
    blank = Replay(derive_version(__name__), _erasures(household, being))
    with suppress(OSError, ValueError):
        saved = TypeAdapter(Replay).validate_json(_path(household, being).read_bytes())
        current = (saved.code, saved.erasures) == (blank.code, blank.erasures)
        if current and not household.missing_tail(saved.head):
            return saved
    return blank


def _save(household: Household, being: str, saved: Replay) -> None:
    with suppress(SieveError):  # It only saves time.
        data = TypeAdapter(Replay).dump_json(saved, exclude_defaults=True)
        write_private(_path(household, being), data)
    if _erasures(household, being) != saved.erasures:  # Another process was erasing meanwhile.
        forget(household, being)


def _erasures(household: Household, being: str) -> int:
    return household.ledger.count(being=being, kinds=[Erased.KIND])


def _path(household: Household, being: str) -> Path:
    return household.home / WATCH_FOLDER / f"{being}.findings"
