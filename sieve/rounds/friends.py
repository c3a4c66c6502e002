"""A round whose controls a friend holds: expecting a commitment, and taking the two releases.

1. The keeper expects a commitment, and the being's next preregistration binds it.
2. After the capture the round waits for the questions, if the being is to be given cues.
3. Once the being's answers are countersigned, it waits for the answers.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from sieve.household.household import Household
from sieve.records.entries import Compromised, FriendAnswered, FriendAsked
from sieve.records.errors import InputError, OrderError, VerificationError
from sieve.records.friends import NEVER_OPENED, FriendFile
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round, open_rounds
from sieve.rounds.state import Stage
from sieve.system.files import write_private

Part = Literal["questions", "answers"]
_SAFE_FROM: dict[Part, Stage] = {"questions": Stage.CAPTURED, "answers": Stage.ANSWERED}
_LARGEST_FILE = 2**24


def expect(household: Household, being: str, commitment: str) -> None:
    """Have the being's next preregistration bind a commitment, in place of any that waits."""
    commitment = "".join(commitment.lower().split())
    if not re.fullmatch(r"[0-9a-f]{64}", commitment):
        raise InputError(
            "That is not a whole commitment.",
            hint="It is the 64 letters and digits that `sieve friend seal` printed.",
        )
    released = household.ledger.entries(kinds=[FriendAsked.KIND, FriendAnswered.KIND])
    used = any(commitment in signed.entry.blobs.values() for signed in released)
    if used or _round_with(household, commitment):
        raise InputError(
            "Another round has this commitment, and controls are good for one round only.",
            hint="Ask your friend to seal other phrases.",
        )
    write_private(_expectation(household, being), commitment.encode())


def expected(household: Household, being: str) -> str | None:
    """Return the commitment for the being's next round. One that ends unopened passes it on."""
    path = _expectation(household, being)
    commitment = path.read_text(encoding="ascii") if path.exists() else None
    return None if commitment and _round_with(household, commitment) else commitment


def stop_expecting(household: Household, being: str, spent: str | None = None) -> None:
    """Let go of the being's commitment: whichever it is, or only if it is the `spent` one."""
    path = _expectation(household, being)
    with suppress(FileNotFoundError):
        if spent in (None, path.read_text(encoding="ascii")):
            path.unlink()


def awaited(records: RoundRecords) -> Part | None:
    """Say which release a round needs before its next step."""
    state = records.state
    if not records.setting.friend or is_given_up(records):
        return None
    if state.stage is Stage.HANDED_OVER and asks_cues(records) and not state.has(FriendAsked):
        return "questions"
    return "answers" if state.stage is Stage.PROBED and not state.has(FriendAnswered) else None


def asks_cues(records: RoundRecords) -> bool:
    """Tell whether the round has a use for the friend's questions."""
    return records.setting.probed and "cued" in records.protocol.probes.stages


def is_given_up(records: RoundRecords) -> bool:
    """Tell whether the keeper has stopped waiting for the friend."""
    return any(each.body.reason == NEVER_OPENED for each in records.state.all(Compromised))


def take(household: Household, release: FriendFile) -> tuple[Round, Part]:
    """Record a release in the round that is committed to it. One that comes early spoils it."""
    if (waiting := _round_with(household, release.commitment)) is None:
        raise InputError(
            "No open round is committed to this file.",
            hint="A commitment counts only if it was expected before the registration.",
        )
    part: Part = "answers" if release.opened(release.commitment)[1] else "questions"
    with household.lock(waiting.being, "memory" if waiting.state.is_standing else "finish"):
        waiting.refresh()
        stop_expecting(household, waiting.being, release.commitment)
        records, close = waiting.records, f"sieve close {waiting.being}"
        safe_from = _SAFE_FROM[part if asks_cues(records) else "questions"]
        if waiting.state.stage < safe_from:
            waiting.compromise(f"The friend's {part} reached the household too early.")
            raise OrderError(
                f"These are the {part}, and round {waiting.id} is not ready for them. The being "
                "could read them now, so the round is marked as compromised.",
                hint=f"Keep them until `{close}` asks for them.",
            )
        if awaited(records) != part:
            raise OrderError(
                f"Round {waiting.id} does not wait for the {part} now.", hint=f"Run: {close}"
            )
        waiting.append(FriendAnswered() if part == "answers" else FriendAsked(), release.blobs)
    return waiting, part


def give_up(waiting: Round) -> None:
    """Let a round go on without its friend. Dropped controls might be unwelcome ones, so say so."""
    with waiting.household.lock(waiting.being, "finish"):
        waiting.refresh()
        if not (waiting.state.is_open and awaited(waiting.records)):
            raise OrderError(f"Round {waiting.id} does not wait for a friend.")
        stop_expecting(waiting.household, waiting.being, waiting.records.setting.friend)
        waiting.compromise(NEVER_OPENED)


def check_due(records: RoundRecords, sealed: FriendFile, part: Part) -> None:
    """Refuse a release unless a verified round binds the file, and has come far enough."""
    if records.setting.friend != sealed.commitment:
        raise VerificationError(f"Round {records.plan.round} is not committed to this file.")
    if not records.state.countersigned("capture" if part == "questions" else "probe"):
        event = "its capture" if part == "questions" else "the being's answers"
        raise OrderError(
            f"The adjudicator has not countersigned {event}, so the {part} were not released.",
            hint=f"Ask the keeper for a bundle from when the round waits for the {part}.",
        )


def read_friend_file(path: Path) -> FriendFile:
    """Read a sealed file or a release."""
    if path.stat().st_size > _LARGEST_FILE:
        raise InputError(f"{path} is too large to be a file of `sieve friend`.")
    try:
        return FriendFile.from_bytes(path.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    except InputError:
        raise InputError(
            f"{path} is not a file that `sieve friend` wrote, or it is damaged.",
            hint="Send it as an attachment, unchanged.",
        ) from None


def _round_with(household: Household, commitment: str) -> Round | None:
    return next((r for r in open_rounds(household) if r.records.setting.friend == commitment), None)


def _expectation(household: Household, being: str) -> Path:
    return household.home / "friends" / being
