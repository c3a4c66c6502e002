"""The rounds of a being that is audited a session at a time, as its compaction hooks open them.

A being has one standing round at most. A compaction that finds the place taken by another session,
or that could not wait to be sealed, is still audited, in a round that is marked compromised.
"""

import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from sieve.household.household import Household
from sieve.records.errors import InputError, OrderError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.records.sealed import Blob
from sieve.rounds.capture import capture, checkpoint, countersign_capture
from sieve.rounds.ending import end
from sieve.rounds.register import protocol_for, register
from sieve.rounds.round import Round, latest_round, standing_round
from sieve.rounds.sessions import SESSION, Session, session_of

LATE = "The consolidation did not wait for the registration to be sealed."

_LONGEST_COMPACTION = timedelta(minutes=10)
_SECONDS_FOR_SUMMARY = 30
_SECONDS_BETWEEN_LOOKS = 0.5
_RECENT_ROUNDS = 50


def begin(
    household: Household, being: Being, session: Session, release: Callable[[], bool]
) -> None:
    """Register the compaction that a session is about to begin.

    `release` lets the agent go on, and tells whether it was still waiting.
    """
    with household.lock(being.name):
        current = catch_up(household, being)
        if current and not _is_about(current, session):
            raise OrderError(
                f"Round {current.id} awaits another session's compaction, so this one's round "
                "will be registered late."
            )
        if current is None:  # Else this session's last try was called off, and its round stands.
            if session.compacted_at():
                return
            current = _register(household, session.being(being))
            if not release():
                current.compromise(LATE)
        current.append(SESSION, blobs={SESSION: Blob.of(session)})


def conclude(household: Household, being: Being, session: Session) -> None:
    """Capture the compaction that a session has just reported, once its summary is written."""
    standing = standing_round(household, being.name)
    announced = session_of(standing.records) if standing and _is_about(standing, session) else None
    _wait_for((announced or session).compacted_at, _SECONDS_FOR_SUMMARY)
    # Some agents write the summary before they report, and some after.
    written = session if session.compacted_at() else session.last_compaction()
    if written is None:
        raise InputError(f"No summary has appeared in {session.transcript}.")
    patience = 2 * _LONGEST_COMPACTION.total_seconds()
    if not _wait_for(lambda: _capture_in_turn(household, being, written), patience):
        raise OrderError(f"Other sessions left no room for a round on {session.transcript}.")


def catch_up(household: Household, being: Being) -> Round | None:
    """Capture or abandon the standing round; return it if its compaction may be under way."""
    with household.lock(being.name):
        standing = standing_round(household, being.name)
        if standing is None:
            return None
        session = session_of(standing.records)
        if session is None:
            end(standing, "abandoned", "Its hook was stopped before the registration was complete.")
            return None
        try:
            if session.compacted_at():
                _capture(standing, being, session)
            elif datetime.now(UTC) - standing.records.need(SESSION).time > _LONGEST_COMPACTION:
                end(standing, "abandoned", "The compaction that was announced never came.")
        except InputError as error:
            reason = "The compaction cannot be read, so nothing could be judged or asked."
            end(standing, "failed", reason, output=error.cause)
        return standing if standing.records.status == "registered" else None


def _capture_in_turn(household: Household, being: Being, session: Session) -> bool:
    """See that a finished compaction has a captured round; False while another is in the way."""
    with household.lock(being.name):
        standing = catch_up(household, being)
        if _has_round(household, being, session):
            return True
        if standing:
            return False
        late = _register(household, session.being(being), session.compaction().before)
        late.compromise(LATE)
        late.append(SESSION, blobs={SESSION: Blob.of(session)})
        catch_up(household, being)
        return True


def _register(household: Household, being: Being, memory: Snapshot | None = None) -> Round:
    latest = latest_round(household, being.name)
    if latest and latest.records.status == "captured":
        countersign_capture(latest)
    return register(household, being, protocol_for(being), memory=memory)


def _capture(standing: Round, being: Being, session: Session) -> None:
    compaction = session.compaction()
    # The transcript may have lagged behind the context when the round was registered.
    checkpoint(standing, session.being(being), compaction.before)
    capture(standing, session.being(being), compaction.after)


def _is_about(audited: Round, session: Session) -> bool:
    known = session_of(audited.records)
    return known is not None and known.transcript == session.transcript


def _has_round(household: Household, being: Being, session: Session) -> bool:
    summary = session.compacted_at()
    entries = household.ledger.entries(being=being.name, kinds=[SESSION])
    for signed in reversed(deque(entries, maxlen=_RECENT_ROUNDS)):
        records = Round(household, str(signed.entry.round)).records
        known = None if records.erased or records.status == "abandoned" else session_of(records)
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
