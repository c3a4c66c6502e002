"""Auditing consolidations that nobody announces, by looking in now and then."""

from collections.abc import Iterator
from contextlib import suppress

from sieve.household.household import BusyError, Household
from sieve.household.snapshots import only_appended, settled_memory
from sieve.records.household import Being
from sieve.rounds.capture import capture, checkpoint
from sieve.rounds.compactions import catch_up
from sieve.rounds.consolidate import close_if_interrupted
from sieve.rounds.ending import end, failing_if_opaque
from sieve.rounds.finish import finish_all
from sieve.rounds.register import outdated, protocol_for, seal
from sieve.rounds.round import Round, open_rounds, standing_round
from sieve.rounds.run import prepare
from sieve.system.console import Progress, silent


def tick(household: Household, being: Being, progress: Progress = silent) -> Iterator[str]:
    """Keep a registration standing and judge what is captured; yield a line for each thing done.

    The next round is registered before the last is judged, so the memory is never left unwatched.
    Work that another process has in hand is left to it.
    """
    with suppress(BusyError), household.lock(being.name, wait=0):
        if being.sessions:  # Only its hooks open rounds.
            catch_up(household, being)
        else:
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
    standing = standing_round(household, being.name)
    if standing and close_if_interrupted(standing):
        yield f"{standing.id} failed: Sieve was stopped while the consolidation ran."
    elif standing:
        seal(standing, being)
        with failing_if_opaque(standing):
            yield from _look(standing, being)
        if standing.records.status == "registered":
            return
    yield f"{prepare(household, being, protocol_for(being)).id} is registered."


def _look(standing: Round, being: Being) -> Iterator[str]:
    records = standing.records
    memory = settled_memory(being, records.before)
    if memory is None:
        yield f"{standing.id} waits: the memory may be half written."
    elif records.of("consolidated") or not only_appended(records.before, memory):
        capture(standing, being, memory)
        yield f"{standing.id} is captured."
    elif reason := outdated(standing, being):
        end(standing, "abandoned", reason)
        yield f"{standing.id} is abandoned. {reason}"
    elif checkpoint(standing, being, memory):
        yield f"{standing.id} has a new checkpoint."
