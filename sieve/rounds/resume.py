"""Go on after a gap in the audit, with a round that still catches what changed meanwhile."""

from collections.abc import Iterator

from sieve.household.household import Household
from sieve.household.snapshots import is_read_anew
from sieve.records.entries import Applied, Captured, Planned, Reset
from sieve.records.memory import Snapshot
from sieve.records.rounds import Trouble
from sieve.records.wire import round_id
from sieve.rounds.alarms import Troubles
from sieve.rounds.register import Baseline
from sieve.rounds.round import Round, open_rounds
from sieve.rounds.staged_copy import StagedCopy, unfinished_swaps
from sieve.rounds.state import stranded


def abandon_stranded(household: Household, being: str) -> list[Round]:
    """Abandon the rounds whose adjudicator is not this household's any more, and say so."""
    ended = []
    for each in open_rounds(household, being):
        if each.records.plan.adjudicator != household.adjudicator_key():
            with household.lock(being), household.lock(being, "finish"):
                each.refresh()
                if ending := stranded(each.state):
                    Troubles(household.home, being).add(Trouble(cause=ending.reason, round=each.id))
                    each.end(ending)
                    ended.append(each)
    return ended


def settle_swaps(household: Household, being: str) -> None:
    """Clear up after a swap, and record it if it came about. The caller holds the being's lock."""
    for number in unfinished_swaps(household.home, being):
        staged = Round(household, round_id(being, number))
        if copy := StagedCopy.of(staged):
            copy.clear_up()
            if staged.state.is_unapplied and copy.is_live_new():
                staged.append(Applied())
            copy.journal.unlink()
            if staged.state.has(Applied):
                copy.drop_new()


def last_audited(household: Household, being: str) -> Baseline | None:
    """Return the memory as the audit last knew it, unless that was erased or let go."""
    rounds = _since_reset(household, being)
    if (known := next(rounds, None)) is None:
        return None
    if known.state.ending:
        for earlier in rounds:  # Rounds that were open together may have ended together.
            ending = earlier.state.ending
            if ending is None or ending.seq < known.state.need(Planned).seq:
                break
            known = earlier
    state, records = known.state, known.records
    reader, source = records.checkpoint.body.reader, records.source
    if state.has(Captured):
        source = records.consolidation.source
    if state.ending:
        return Baseline(records.memory_at(state.judged_through), source, reader)
    after = records.before if state.is_unapplied else records.consolidation.after
    # Whatever takes the place of an emptied memory is held against what it had before.
    emptied = bool(records.before.claims and not (after.claims or after.opaque))
    return Baseline(records.before if emptied else after, source, reader, emptied)


def has_moved_on(known: Baseline, memory: Snapshot) -> bool:
    """Tell whether a memory has changed since the audit last knew it, in a way that can be read."""
    return not (
        memory.opaque
        or known.memory.same_claims(memory)
        or is_read_anew(known.memory, memory, known.reader)
    )


def _since_reset(household: Household, being: str) -> Iterator[Round]:
    """Yield the being's rounds from the newest back, as far as they may be built on."""
    kinds = [Planned.KIND, Applied.KIND, Reset.KIND]
    for signed in household.ledger.entries(being=being, kinds=kinds, newest_first=True):
        found = Round(household, signed.entry.round) if signed.entry.round else None
        if found is None or found.records.erased:
            return
        yield found
