"""Whole rounds: steps 1 to 7, or 3 to 7 after a consolidation that ran by itself."""

from collections.abc import Callable
from contextlib import suppress

from sieve.household.household import Household
from sieve.household.snapshots import only_appended, read_after
from sieve.judging.judges import ensure_available, open_judge
from sieve.records.errors import InputError, OrderError
from sieve.records.household import Being
from sieve.records.plans import StudyCell
from sieve.records.protocol import Protocol
from sieve.records.rounds import RoundReport
from sieve.rounds.capture import capture, countersign_capture
from sieve.rounds.compactions import catch_up
from sieve.rounds.consolidate import (
    ConsolidationError,
    close_if_interrupted,
    consolidating,
    run_command,
)
from sieve.rounds.ending import end, failing_if_opaque
from sieve.rounds.finish import finish, finish_all
from sieve.rounds.register import outdated, register, seal
from sieve.rounds.round import Round, latest_round, open_rounds, standing_round
from sieve.rounds.sessions import refuse_sessions
from sieve.system.console import Progress, silent


def run_round(
    household: Household,
    being: Being,
    *,
    protocol: Protocol,
    consolidate: Callable[[], None] | None = None,
    study: StudyCell | None = None,
    progress: Progress = silent,
) -> RoundReport:
    """Register, consolidate and close. A ConsolidationError gives a failed round's report."""
    refuse_sessions(being)
    if consolidate is None and being.consolidate is None:
        raise InputError(
            f"{being.name} has no consolidation command for Sieve to run.",
            hint=f"Add it again with --consolidate, or run `sieve register {being.name}` before "
            f"its consolidation and `sieve close {being.name}` after.",
        )
    check_judges(household, protocol)
    with household.lock(being.name):
        current = prepare(household, being, protocol, study)
        progress("Consolidating", 0, None)
        with suppress(ConsolidationError), consolidating(current, being):
            if consolidate:
                consolidate()
            else:
                run_command(being, protocol.consolidation.timeout_seconds)
    return finish(current, being, progress)


def close_rounds(
    household: Household, being: Being, progress: Progress = silent
) -> list[RoundReport]:
    """Capture the being's standing round, and take each of its open rounds as far as it goes."""
    with household.lock(being.name):
        waiting = open_rounds(household, being.name)
        if not waiting:
            raise OrderError(
                f"{being.name} has no open round.",
                hint=f"Run `sieve register {being.name}` before its next consolidation.",
            )
        last = waiting[-1]
        if being.sessions:
            catch_up(household, being)
            last.refresh()
            if last.records.status == "registered" and len(waiting) == 1:
                raise OrderError(f"The compaction of round {last.id} is not in its transcript yet.")
        elif last.records.status == "registered" and not close_if_interrupted(last):
            seal(last, being)
            # With earlier rounds to resume, a registration that is still ahead of its
            # consolidation stays standing.
            with failing_if_opaque(last):
                if last.records.is_open and (len(waiting) == 1 or _was_consolidated(last, being)):
                    capture(last, being)
    return list(finish_all(waiting, being, progress))


def prepare(
    household: Household, being: Being, protocol: Protocol, study: StudyCell | None = None
) -> Round:
    """Return a sealed registration for a consolidation that is about to begin.

    One that stands already is used if it fits. If its consolidation has come and gone, it is
    captured, to be judged later; if it has another plan, it is abandoned.
    """
    refuse_sessions(being)
    with household.lock(being.name):
        standing = standing_round(household, being.name)
        if standing and not close_if_interrupted(standing):
            seal(standing, being)
            if _was_consolidated(standing, being):
                capture(standing, being)
            elif reason := outdated(standing, being):
                end(standing, "abandoned", reason)
            elif (standing.records.protocol, standing.records.plan.study) == (protocol, study):
                return standing
            else:
                end(standing, "abandoned", "A round with another plan took its place.")
        latest = latest_round(household, being.name)
        if latest and latest.records.status == "captured":
            countersign_capture(latest)
        return register(household, being, protocol, study=study)


def check_judges(household: Household, protocol: Protocol) -> None:
    """Get the judges' models before registering, while another judge can still be chosen."""
    if household.settings.adjudicator is None:
        for name in protocol.judge.machines:
            ensure_available(open_judge(name))


def _was_consolidated(standing: Round, being: Being) -> bool:
    records = standing.records
    return bool(records.of("consolidated")) or not only_appended(
        records.before, read_after(being, records.before)
    )
