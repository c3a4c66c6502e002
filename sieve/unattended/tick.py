"""Audit consolidations that nobody announces, by looking in now and then."""

from collections.abc import Iterator
from contextlib import suppress

from sieve.household.household import KEY_FILE, SETTINGS_FILE, BusyError, Household
from sieve.household.idle import Stats, mark_idle, stats_of
from sieve.household.snapshots import settled_memory, watched_paths
from sieve.records.entries import AppendsJudged, Scored
from sieve.records.errors import SieveError
from sieve.records.household import Being
from sieve.records.rounds import Trouble
from sieve.rounds.advance import advance, judge_appends
from sieve.rounds.alarms import Troubles, trouble_from
from sieve.rounds.outstanding import in_brief, outstanding
from sieve.rounds.register import outdated, protocol_for, register
from sieve.rounds.resume import abandon_stranded, has_moved_on, last_audited, settle_swaps
from sieve.rounds.round import Round, open_rounds, standing_round
from sieve.rounds.run import finish_all
from sieve.rounds.state import Stage, only_waits
from sieve.scoring.phrases import counted
from sieve.system.console import Progress, silent
from sieve.system.paths import adjudicator_home, key_file

_MOST_REGISTRATIONS = 3


def tick(household: Household, being: Being, progress: Progress = silent) -> Iterator[str]:
    """Keep a round registered and judge what has changed; yield a line for each thing done.

    1. Look at the memory. The next round is registered before the last is judged, so the memory
       is never left unwatched.
    2. Judge what was appended or captured, even if step 1 went wrong.
    3. Sound the alarm for what went wrong.
    4. If anything was judged, say what is outstanding.
    5. Mark that there is nothing to do, unless something went wrong.

    Work that another process has in hand is left to it.
    """
    stats, met, errors, whole = _stats(household, being), list[Trouble](), [], True
    judged = _times_judged(household, being)
    for work, lines in (
        ("memory", _watch(household, being, met)),
        ("finish", _judge_standing(household, being, progress)),
        ("finish", finish_captured(household, being, progress)),
    ):
        try:
            with household.lock(being.name, work, wait=0):
                yield from lines
        except BusyError as error:
            met.append(Trouble(cause=error.cause, waiting=True))
            whole = False
        except Exception as error:
            met.append(trouble_from(error))
            errors.append(error)
    Troubles(household.home, being.name).ticked(met, whole=whole)
    if _times_judged(household, being) > judged and not being.opaque:
        yield from in_brief(being.name, outstanding(household, being.name))
    if errors:
        raise errors[0]
    if stats and not met:
        _rest(household, being, stats)


def finish_captured(
    household: Household, being: Being, progress: Progress = silent
) -> Iterator[str]:
    """Take each captured round as far as it goes, and yield a line for it."""
    for report in finish_all(open_rounds(household, being.name), being, progress):
        yield f"{report.round} is {report.status}. {report.reason}".strip()


def _times_judged(household: Household, being: Being) -> int:
    return household.ledger.count(being=being.name, kinds=[Scored.KIND, AppendsJudged.KIND])


def _judge_standing(household: Household, being: Being, progress: Progress) -> Iterator[str]:
    standing = standing_round(household, being.name)
    if standing and (judged := judge_appends(standing, being, progress)):
        yield f"{standing.id} has {counted(judged.claims, 'claim')} appended."


def _watch(household: Household, being: Being, met: list[Trouble]) -> Iterator[str]:
    settle_swaps(household, being.name)
    yield from map(_status, abandon_stranded(household, being.name))
    standing = standing_round(household, being.name)
    for _ in range(_MOST_REGISTRATIONS):
        if standing:
            yield from _look(standing, being, met)
        if being.sessions or being.opaque or (standing and standing.state.is_standing):
            break  # Where no consolidation can be seen, only hooks or the keeper open rounds.
        known = last_audited(household, being.name)
        memory = settled_memory(being, known.memory) if known else None
        if known and known.emptied and not (memory and memory.claims):
            met.append(Trouble(cause=f"The memory {being.memory} is empty or gone."))
            yield f"{being.name} waits: the memory is empty or gone."
            return
        if known and memory is None:
            yield _half_written(being.name, met)
            return
        missed = known if known and memory and has_moved_on(known, memory) else None
        standing = register(household, being, protocol_for(being), memory=memory, since=missed)
        yield f"{standing.id} is registered."
        if not missed:
            return
    if household.settings.adjudicator:  # Better to hear that it is gone before it is needed.
        household.adjudicator.standing()


def _look(standing: Round, being: Being, met: list[Trouble]) -> Iterator[str]:
    checkpoint, obsolete = standing.records.checkpoint, outdated(standing, being)
    wait = advance(standing, being, until=Stage.CAPTURED, obsolete=obsolete, patient=True)
    if wait is None:
        yield _status(standing)
    elif standing.records.checkpoint != checkpoint:
        yield f"{standing.id} has a new checkpoint."
    elif wait == "writing" and not being.sessions:
        yield _half_written(standing.id, met)


def _status(audited: Round) -> str:
    reason = audited.state.ending.body.reason if audited.state.ending else ""
    return f"{audited.id} is {audited.state.status}. {reason}".strip()


def _half_written(name: str, met: list[Trouble]) -> str:
    met.append(Trouble(cause="The memory has not come to rest for hours.", waiting=True))
    return f"{name} waits: the memory may be half written."


def _stats(household: Household, being: Being) -> Stats | None:
    """Note how everything that a tick depends on stands, before it is read."""
    settings = (
        *(household.home / name for name in (KEY_FILE, SETTINGS_FILE)),
        household.beings.path(being.name),
        key_file(adjudicator_home()),
    )
    with suppress(SieveError, OSError):  # Reading the memory will say what is wrong.
        return stats_of(path for paths in (settings, watched_paths(being)) for path in paths)
    return None


def _rest(household: Household, being: Being, stats: Stats) -> None:
    """Mark the being as idle, unless a round has something to do or its description has changed."""
    name = being.name
    with suppress(BusyError), household.lock(name, wait=0), household.lock(name, "finish", wait=0):
        states = [each.state for each in open_rounds(household, name)]
        if only_waits(states, by_session=bool(being.sessions)) and household.beings[name] == being:
            mark_idle(household.home, name, stats)
