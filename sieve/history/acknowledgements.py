"""Someone's word that a fossil still holds. It quiets the flag for a time, and never the age."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Literal

from sieve.history.ages import find_claim
from sieve.history.states import State, fingerprint
from sieve.history.store import Shelf
from sieve.memory.redact import redact
from sieve.records.base import Record
from sieve.records.errors import InputError
from sieve.records.history import QUIET_VERSIONS, Acknowledgement, AgedClaim
from sieve.records.memory import Version
from sieve.system.console import Progress, silent
from sieve.system.decoding import normalize


class _Acknowledgements(Record):
    format: Literal[1] = 1
    entries: tuple[Acknowledgement, ...] = ()


_SHELF = Shelf("acknowledgements", _Acknowledgements)


def read_acknowledgements(memory: str) -> tuple[Acknowledgement, ...]:
    """Return those of one memory, the oldest first."""
    return (_SHELF.get(memory) or _Acknowledgements()).entries


def acknowledge(
    memory: str,
    versions: Iterable[Version],
    name: str,
    *,
    reason: str,
    by: str = "",
    progress: Progress = silent,
) -> tuple[str, Acknowledgement]:
    """Record one for the claim of the last version that `name` picks; return its words too."""
    if not reason.strip():
        raise InputError("An acknowledgement needs a reason.", hint="Say what you checked.")
    states, claims = [], []
    for version in versions:
        state = State(version.snapshot)
        states.append(state.digest)
        claims = state.loaded
        progress("Reading versions", len(states), None)
    claim = find_claim(claims, name)
    entry = Acknowledgement(
        fingerprint=fingerprint(claim.text),
        reason=redact(normalize(reason).strip())[0],
        by=normalize(by).strip(),
        time=datetime.now(UTC).replace(microsecond=0),
        version=len(states),
        states=tuple(states[:-3:-1]),
    )
    with _SHELF.locked():
        _SHELF.put(memory, _Acknowledgements(entries=(*read_acknowledgements(memory), entry)))
    return claim.text, entry


def flag(
    claim: AgedClaim, entries: Sequence[Acknowledgement], states: Sequence[str], flag_from: int
) -> AgedClaim:
    """Flag an old claim unless it is quiet, and attach all that was said of its lineage."""
    wordings = {fingerprint(each.text) for each in claim.lineage} if entries else set()
    said = tuple(entry for entry in entries if entry.fingerprint in wordings)
    made = [_made_at(entry, states) for entry in said if entry.fingerprint == claim.fingerprint]
    returns = max((version + QUIET_VERSIONS for version in made if version), default=0)
    quiet = returns > len(states)
    return claim.replace(
        flagged=claim.age >= flag_from and not quiet,
        quiet_until=returns if quiet else None,
        acknowledgements=said,
    )


def _made_at(entry: Acknowledgement, states: Sequence[str]) -> int | None:
    """Find its version by content, as old snapshots get deleted and uncommitted text edited."""
    for back, state in enumerate(entry.states):
        numbers = [n for n, each in enumerate(states[: entry.version - back], 1) if each == state]
        if numbers:
            return numbers[-1] + back
    return None
