"""The detached process behind a hook. It judges only once the agent has been let go."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.records.entries import Announced, Consolidated
from sieve.records.errors import InputError, OrderError, SieveError
from sieve.records.household import Being
from sieve.rounds.advance import advance
from sieve.rounds.register import protocol_for
from sieve.rounds.round import standing_round
from sieve.rounds.run import prepare
from sieve.rounds.sessions import Session, refuse_sessions
from sieve.rounds.state import Stage
from sieve.unattended import compactions
from sieve.unattended.hooks import log
from sieve.unattended.tick import finish_captured

_SECONDS_FOR_TURN = 3600


def before(
    household: Household, being: Being, session: Session | None, release: Callable[[], bool]
) -> None:
    """Have a sealed round ready for the consolidation that is about to begin.

    `release` lets the agent go on, and tells whether it was still waiting.
    """
    if session:
        compactions.begin(household, being, session, release)
        return
    with household.lock(being.name):
        current = prepare(household, being, protocol_for(being))
        if not release():
            current.compromise(compactions.LATE)
        current.append(Announced())


def after(
    household: Household, being: Being, session: Session | None, release: Callable[[], bool]
) -> None:
    """Capture the consolidation that has just ended, let the agent go on, and finish the round."""
    if session:
        compactions.conclude(household, being, session)
    else:
        _capture(household, being)
    release()
    with household.lock(being.name, "finish", wait=_SECONDS_FOR_TURN):
        for line in finish_captured(household, being):
            log(line)


def main(moment: str, name: str, transcript: str = "", length: str = "0") -> None:
    """Do a hook's work; what goes wrong goes to the log."""
    release = _take_pipe()
    try:
        with Household() as household:
            being = household.beings[name]
            session = Session(transcript=transcript, length=int(length)) if transcript else None
            if _is_concerned(being, session):
                (before if moment == "before" else after)(household, being, session, release)
                release()
    except (SieveError, OSError) as error:
        log(redact(f"{name}: the {moment} hook failed. {error}")[0])


def _is_concerned(being: Being, session: Session | None) -> bool:
    """An agent runs its hooks for every session, and a being may be one project's alone."""
    if session is None:
        refuse_sessions(being)
        return True
    if being.sessions is None:
        raise InputError(f"{being.name} is not audited by session.", hint="Leave out --session.")
    return Path(session.transcript).resolve().is_relative_to(Path(being.memory).resolve())


def _capture(household: Household, being: Being) -> None:
    with household.lock(being.name):
        standing = standing_round(household, being.name)
        if standing is None:
            raise OrderError(
                f"No round is registered. Call `sieve hook before {being.name}` first."
            )
        # Unless it was announced, this may be the next round, which a tick has registered.
        if standing.state.has(Announced) and not standing.state.has(Consolidated):
            standing.append(Consolidated())
        advance(standing, being, until=Stage.CAPTURED)


def _take_pipe() -> Callable[[], bool]:
    """Keep the pipe to the hook from whatever else prints, and return what writes to it."""
    pipe = os.dup(1)
    os.dup2(2, 1)

    def release() -> bool:
        try:
            return os.write(pipe, b"\n") > 0
        except OSError:
            return False

    return release


if __name__ == "__main__":
    main(*sys.argv[1:])
