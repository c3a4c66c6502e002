"""Auditing consolidations that nobody announces, by looking in now and then."""

from collections.abc import Iterator
from contextlib import suppress

from sieve.household.household import BusyError, Household
from sieve.records.household import Being
from sieve.rounds.advance import advance
from sieve.rounds.register import outdated, protocol_for, register
from sieve.rounds.round import open_rounds, standing_round
from sieve.rounds.run import finish_all
from sieve.rounds.state import Stage
from sieve.system.console import Progress, silent


def tick(household: Household, being: Being, progress: Progress = silent) -> Iterator[str]:
    """Keep a round registered and judge what is captured; yield a line for each thing done.

    The next round is registered before the last is judged, so the memory is never left unwatched.
    Work that another process has in hand is left to it.
    """
    with suppress(BusyError), household.lock(being.name, wait=0):
        yield from _watch(household, being)
    with suppress(BusyError), household.lock(being.name, "finish", wait=0):
        yield from finish_captured(household, being, progress)


def finish_captured(
    household: Household, being: Being, progress: Progress = silent
) -> Iterator[str]:
    """Take each captured round as far as it goes, and yield a line for it."""
    for report in finish_all(open_rounds(household, being.name), being, progress):
        yield f"{report.round} is {report.status}. {report.reason}".strip()


def _watch(household: Household, being: Being) -> Iterator[str]:
    if standing := standing_round(household, being.name):
        checkpoint = standing.records.checkpoint
        obsolete = outdated(standing, being)
        wait = advance(standing, being, until=Stage.CAPTURED, obsolete=obsolete, patient=True)
        if wait is None:
            reason = standing.state.ending.body.reason if standing.state.ending else ""
            yield f"{standing.id} is {standing.state.status}. {reason}".strip()
        elif standing.records.checkpoint != checkpoint:
            yield f"{standing.id} has a new checkpoint."
        elif wait == "writing" and not being.sessions:
            yield f"{standing.id} waits: the memory may be half written."
        if wait:
            return
    if not being.sessions:  # Otherwise only its hooks open rounds.
        yield f"{register(household, being, protocol_for(being)).id} is registered."
