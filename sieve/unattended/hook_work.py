"""The detached process behind a hook. It judges only once the agent has been let go.

Only one round of a being can await its capture. A compaction that finds another session's in the
way, or that could not wait to be sealed, is still audited, in a round that is marked compromised.
"""

import os
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.probe.copies import scratch
from sieve.records.entries import Announced, Consolidated, SessionNamed
from sieve.records.errors import InputError, OrderError, SieveError
from sieve.records.household import Being
from sieve.records.sealed import Blob
from sieve.rounds.advance import advance
from sieve.rounds.alarms import Troubles
from sieve.rounds.capture import LONGEST_COMPACTION
from sieve.rounds.outstanding import headline, outstanding
from sieve.rounds.probing import wants_predictions
from sieve.rounds.register import protocol_for, register
from sieve.rounds.resume import abandon_stranded
from sieve.rounds.round import Round, standing_round
from sieve.rounds.run import prepare
from sieve.rounds.sessions import Session, refuse_sessions, session_of
from sieve.rounds.state import Stage
from sieve.system.paths import household_home
from sieve.unattended.hooks import log
from sieve.unattended.tick import finish_captured

_SECONDS_FOR_TURN = 3600
LATE = "The consolidation did not wait for the registration to be sealed."
_SECONDS_FOR_SUMMARY = 30
_SECONDS_BETWEEN_LOOKS = 0.5
_RECENT_ROUNDS = 50


class _NotItsTurnError(OrderError):
    """Another session's round stands. The audit goes on, so this sounds no alarm."""


def before(
    household: Household, being: Being, session: Session | None, release: Callable[[], bool]
) -> None:
    """Have a sealed round ready for the consolidation that is about to begin.

    `release` lets the agent go on, and tells whether it was still waiting.
    """
    if session:
        _begin_compaction(household, being, session, release)
        return
    with household.lock(being.name):
        current = prepare(household, being, protocol_for(being))
        if not release():
            current.compromise(LATE)
        current.append(Announced())


def after(
    household: Household, being: Being, session: Session | None, release: Callable[[], bool]
) -> None:
    """Capture the consolidation that has just ended, let the agent go on, and finish the round."""
    if session:
        _conclude_compaction(household, being, session)
    else:
        _capture(household, being)
    release()
    with household.lock(being.name, "finish", wait=_SECONDS_FOR_TURN):
        for line in finish_captured(household, being):
            log(line)
    if found := outstanding(household, being.name):  # The log is shared, so it gets no quotes.
        log(headline(being.name, len(found), sum(each.new for each in found)))


def main(moment: str, name: str, transcript: str = "", length: str = "") -> None:
    """Do a hook's work; what goes wrong goes to the log, and sounds the alarm."""
    release = _take_pipe()
    try:
        with Troubles(household_home(), name).watching(), Household() as household:
            being = household.beings[name]
            session = Session.announced(transcript, length) if transcript else None
            if _is_concerned(being, session):
                try:
                    (before if moment == "before" else after)(household, being, session, release)
                except _NotItsTurnError as error:
                    log(f"{name}: {error}")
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


def _begin_compaction(
    household: Household, being: Being, session: Session, release: Callable[[], bool]
) -> None:
    """Register the compaction that a session is about to begin.

    `release` lets the agent go on, and tells whether it was still waiting.
    """
    with household.lock(being.name):
        current = _catch_up(household, being)
        if current and not _is_about(current, session):
            raise _NotItsTurnError(
                f"Round {current.id} awaits another session's compaction, so this one's round "
                "will be registered late."
            )
        if current is None:  # Else this session's last try was called off, and its round stands.
            if session.compacted_at():
                return
            current = _register(household, being, session)
            if not release():
                current.compromise(LATE)
        current.append(SessionNamed(), {"session": Blob.of(session)})


def _register(household: Household, being: Being, session: Session) -> Round:
    """Register from the last context alone, as the agent waits. The capture reads it in full."""
    protocol, narrowed = protocol_for(being), session.being(being)
    with scratch() as folder:
        if not wants_predictions(protocol):  # Those are asked of the live session.
            narrowed = narrowed.replace(memory=str(session.last_context(folder)))
        return register(household, narrowed, protocol)


def _conclude_compaction(household: Household, being: Being, session: Session) -> None:
    """Capture the compaction that a session has just reported, once its summary is written."""
    standing = standing_round(household, being.name)
    announced = session_of(standing.records) if standing and _is_about(standing, session) else None
    _wait_for((announced or session).compacted_at, _SECONDS_FOR_SUMMARY)
    # Some agents write the summary before they report, and some after.
    written = session if session.compacted_at() else session.last_compaction()
    if written is None:
        raise InputError(f"No summary has appeared in {session.transcript}.")
    patience = 2 * LONGEST_COMPACTION.total_seconds()
    if not _wait_for(lambda: _capture_in_turn(household, being, written), patience):
        raise OrderError(f"Other sessions left no room for a round on {session.transcript}.")


def _catch_up(household: Household, being: Being) -> Round | None:
    """Capture or close the registered round; return it if its compaction may be under way."""
    abandon_stranded(household, being.name)
    standing = standing_round(household, being.name)
    return standing if standing and advance(standing, being, until=Stage.CAPTURED) else None


def _capture_in_turn(household: Household, being: Being, session: Session) -> bool:
    """See that a finished compaction has a captured round; False while another is in the way."""
    with household.lock(being.name):
        standing = _catch_up(household, being)
        if _has_round(household, being, session):
            return True
        if standing:
            return False
        before = session.compaction().before
        late = register(household, session.being(being), protocol_for(being), memory=before)
        late.compromise(LATE)
        late.append(SessionNamed(), {"session": Blob.of(session)})
        _catch_up(household, being)
        return True


def _is_about(audited: Round, session: Session) -> bool:
    known = session_of(audited.records)
    return known is not None and known.transcript == session.transcript


def _has_round(household: Household, being: Being, session: Session) -> bool:
    summary = session.compacted_at()
    entries = household.ledger.entries(being=being.name, kinds=[SessionNamed.KIND])
    for signed in reversed(deque(entries, maxlen=_RECENT_ROUNDS)):
        records = Round(household, str(signed.entry.round)).records
        known = (
            None if records.erased or records.state.status == "abandoned" else session_of(records)
        )
        if known and known.transcript == session.transcript and known.compacted_at() == summary:
            return True
    return False


def _wait_for(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    return True


if __name__ == "__main__":
    main(*sys.argv[1:])
