"""What a keeper asks of a being's rounds: to prepare, run, close, amend or give up one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from sieve.household.household import Household
from sieve.household.snapshots import read_after
from sieve.judging.judges import ensure_available, for_the_record, open_judge
from sieve.records.entries import Abandoned, Reset
from sieve.records.errors import ConsolidationError, InputError, OrderError, SieveError
from sieve.records.household import Being
from sieve.records.protocol import Amendment, Protocol, StudyCell
from sieve.records.rounds import RoundReport
from sieve.rounds.advance import advance, record_score
from sieve.rounds.capture import LEFT_RUNNING, consolidating, run_command
from sieve.rounds.register import amend, outdated, register
from sieve.rounds.report import report_of, scored_report
from sieve.rounds.resume import abandon_stranded, has_moved_on, last_audited, settle_swaps
from sieve.rounds.round import Round, latest_round, open_rounds, standing_round
from sieve.rounds.sessions import refuse_sessions
from sieve.rounds.state import Stage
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
    """Register, consolidate and close. A ConsolidationError gives a failed round's report.

    An opaque being with no way to consolidate it is probed as it is.
    """
    refuse_sessions(being)
    can_consolidate = bool(consolidate or being.consolidate)
    if not (can_consolidate or being.opaque):
        raise InputError(
            f"{being.name} has no consolidation command for Sieve to run.",
            hint=f"Add it again with --consolidate, or run `sieve register {being.name}` before "
            f"its consolidation and `sieve close {being.name}` after.",
        )
    check_judges(household, protocol)
    with household.lock(being.name):
        current = prepare(household, being, protocol, study)
        if can_consolidate:
            progress("Consolidating", 0, None)
            with suppress(ConsolidationError), consolidating(current, being):
                if consolidate:
                    consolidate()
                elif not run_command(being, protocol.consolidation.timeout_seconds):
                    current.compromise(LEFT_RUNNING)
        advance(current, being, until=Stage.CAPTURED, over=not can_consolidate)
    return finish(current, being, progress)


def prepare(
    household: Household, being: Being, protocol: Protocol, study: StudyCell | None = None
) -> Round:
    """Return a sealed round for a consolidation that is about to begin.

    One that is registered already is used if it fits. If its consolidation has come and gone, it
    is captured, to be judged later; if it has another plan, it is abandoned. After a round that
    came to nothing, what changed since is audited first.
    """
    refuse_sessions(being)
    with household.lock(being.name):
        settle_swaps(household, being.name)
        abandon_stranded(household, being.name)
        if standing := standing_round(household, being.name):
            obsolete = outdated(standing, being)
            if (standing.records.protocol, standing.records.plan.study) != (protocol, study):
                obsolete = obsolete or "A round with another plan took its place."
            if advance(standing, being, until=Stage.CAPTURED, obsolete=obsolete):
                return standing
        latest = None if study else latest_round(household, being.name)
        known = last_audited(household, being.name) if latest and latest.state.ending else None
        if known and has_moved_on(known, read_after(being, known.memory)):
            missed = register(household, being, protocol, since=known)
            if advance(missed, being, until=Stage.CAPTURED):
                return missed
        return register(household, being, protocol, study=study)


def close_rounds(
    household: Household, being: Being, progress: Progress = silent
) -> list[RoundReport]:
    """Capture the being's registered round, and take each of its open rounds as far as it goes."""
    with household.lock(being.name):
        waiting = open_rounds(household, being.name)
        if not waiting:
            raise OrderError(
                f"{being.name} has no open round.",
                hint=f"Run `sieve register {being.name}` before its next consolidation.",
            )
        # With earlier rounds to resume, closing does not say that the last has consolidated.
        last, alone = waiting[-1], len(waiting) == 1
        if advance(last, being, until=Stage.CAPTURED, over=alone) and alone:
            raise OrderError(f"The compaction of round {last.id} is not in its transcript yet.")
    return list(finish_all(waiting, being, progress))


def finish(captured: Round, being: Being, progress: Progress = silent) -> RoundReport:
    """Take a round as far as it can go without waiting for anyone, and report on it."""
    advance(captured, being, progress=progress)
    return report_of(captured.records)


def finish_all(
    rounds: Iterable[Round], being: Being, progress: Progress = silent
) -> Iterator[RoundReport]:
    """Finish those that are past their capture. One that is stuck holds up no later one."""
    errors = []
    for each in rounds:
        if not each.state.is_standing:
            try:
                yield finish(each, being, progress)
            except SieveError as error:
                errors.append(error)
    if errors:
        raise errors[0]


def amend_round(audited: Round, protocol: Protocol, reason: str) -> Amendment:
    """Amend a round's plan, and score it again if it was scored."""
    with audited.household.lock(audited.being, "finish"):
        audited.refresh()
        amendment = amend(audited, for_the_record(protocol), reason)
        if audited.state.stage is Stage.SCORED:
            record_score(audited, scored_report(audited.records))
        return amendment


def abandon(audited: Round, reason: str) -> None:
    """Give up an open round, once no other process is at work on it."""
    household = audited.household
    with household.lock(audited.being), household.lock(audited.being, "finish"):
        audited.refresh()
        audited.end(Abandoned(reason=reason))
        latest = latest_round(household, audited.being)
        if latest and latest.id == audited.id:
            household.record(Reset(), being=audited.being)


def abandon_if_moved(household: Household, being: Being) -> Round | None:
    """Abandon a round that awaits another memory, or the switch would pass for a rewrite."""
    with suppress(InputError):  # The being is new, or its description is being mended.
        if household.beings[being.name].memory != being.memory:
            with household.lock(being.name):
                if standing := standing_round(household, being.name):
                    standing.end(Abandoned(reason="The being was given another memory."))
                household.record(Reset(), being=being.name)
                return standing
    return None


def check_judges(household: Household, protocol: Protocol) -> None:
    """Get the judges' models before registering, while another judge can still be chosen."""
    if household.settings.adjudicator is None:
        for name in protocol.judge.machines:
            ensure_available(open_judge(name))
