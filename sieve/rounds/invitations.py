"""Links with which people judge a round, and the client that uses such a link."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from sieve.household.client import connect_to, exchange
from sieve.household.household import Household
from sieve.records.errors import InputError, OrderError, UnavailableError, VerificationError
from sieve.records.panels import PERSON, Move, Packet, Position, SeatAnswers, SeatList, SeatState
from sieve.records.wire import Invitation, Invite, RoundCall
from sieve.rounds.round import Round, find_round, open_rounds
from sieve.system.console import Progress
from sieve.system.files import write_private

_LINK = re.compile(r"(https?://[^#]+)/judge#([0-9a-f]{32})")
_PAUSE_SECONDS = 1
_OWN_SEAT_DAYS = 30


class SeatClient:
    """Fetches one person's items from the adjudicator, and sends their verdicts."""

    def __init__(self, http: httpx.Client, secret: str) -> None:
        self._http = http
        self._headers = {"Authorization": f"Bearer {secret}"}

    def position(self) -> Position:
        """Say how far the person has come."""
        return exchange(self._http, "/v1/seat", Position, headers=self._headers)

    def answers(self) -> SeatAnswers | None:
        """Fetch the person's answers so far. An adjudicator of the first release gives none."""
        with suppress(UnavailableError):
            return exchange(self._http, "/v1/seat/answers", SeatAnswers, headers=self._headers)
        return None

    def packet(self) -> Packet:
        """Fetch the items."""
        return exchange(self._http, "/v1/seat/packet", Packet, headers=self._headers)

    def make(self, move: Move) -> Position:
        """Give a verdict, take one back, or hand them in."""
        body = move.model_dump_json()
        return exchange(self._http, "/v1/seat/moves", Position, body, self._headers)

    def watch(self, progress: Progress) -> None:
        """Return when the person has handed their verdicts in."""
        while not (position := self.position()).handed_in:
            progress("Judged", position.done, position.total)
            time.sleep(_PAUSE_SECONDS)


@contextmanager
def open_seat(link: str, certificate: str | None = None) -> Iterator[SeatClient]:
    """Open the seat that a link leads to. This needs no household."""
    parts = _LINK.fullmatch(link.strip())
    if parts is None:
        raise InputError("That is not a whole link.", hint="It ends in /judge# and 32 characters.")
    with connect_to(parts[1], certificate) as http:
        yield SeatClient(http, parts[2])


def round_for_people(household: Household, name: str | None) -> Round:
    """Return the round of that name, or else the oldest that waits for people."""
    if name:
        return find_round(household, name)
    for each in open_rounds(household):
        records = each.records
        if each.state.status == "adjudicating" and PERSON.name in records.protocol.judge.names:
            return each
    raise OrderError(
        "No round is waiting for a person.",
        hint="Start one with: sieve run BEING --protocol human-judged",
    )


def invite(waiting: Round, *, seat: int | None = None, days: int = 7) -> tuple[str, Invitation]:
    """Return a new link for one of a round's seats; an earlier link to that seat stops working."""
    plan, adjudicator = waiting.records.plan, waiting.household.adjudicator
    if not waiting.state.is_open:
        raise OrderError(f"Round {waiting.id} is {waiting.state.status}, so it needs no judge.")
    call = Invite(
        adjudicator=plan.adjudicator,
        head=adjudicator.head(),
        being=plan.being,
        number=plan.number,
        seat=seat,
        days=days,
    )
    invitation = adjudicator.post("/v1/invitations", call, Invitation)
    return f"{adjudicator.url}/judge#{invitation.secret}", invitation


def seats_of(waiting: Round) -> Sequence[SeatState]:
    """List a round's seats. An adjudicator of the first release lists none."""
    plan, adjudicator = waiting.records.plan, waiting.household.adjudicator
    call = RoundCall(
        adjudicator=plan.adjudicator, head=adjudicator.head(), being=plan.being, number=plan.number
    )
    with suppress(UnavailableError):
        return adjudicator.post("/v1/seats", call, SeatList).seats
    return ()


def describe_seats(earlier: Sequence[SeatState], taken: int) -> Iterator[str]:
    """Say what a new link to one seat means for those that were given out before it."""
    for seat in earlier:
        answered = f"{seat.done} of {seat.total} answered"
        if seat.invited and seat.number == taken:
            yield (
                f"The earlier link to seat {taken} no longer works. This one goes on where it "
                f"stopped ({answered}); another person should choose to start again."
            )
        elif seat.handed_in:
            yield f"Seat {seat.number} has handed in."
        elif seat.invited:
            yield (
                f"Seat {seat.number} has its own link ({answered}). If that is lost, replace it "
                f"with --seat {seat.number}: this link is for another person."
            )


@contextmanager
def own_seat(waiting: Round, seat: int | None, tell: Callable[[str], None]) -> Iterator[SeatClient]:
    """Open the seat that the keeper judges in: the one that they had, or one that nobody has."""
    household = waiting.household
    kept = household.home / "seats" / waiting.id
    paired = household.settings.adjudicator
    with connect_to(household.adjudicator.url, paired.certificate if paired else None) as http:
        client = _still_open(http, kept) if seat is None else None
        if client is None:
            earlier = seats_of(waiting)
            if seat is None and len(earlier) == 1 and earlier[0].invited:
                raise InputError(
                    f"The round's only seat has a link already ({earlier[0].done} of "
                    f"{earlier[0].total} answered), which would stop working.",
                    hint="Give that link in place of the round, or take the seat with --seat 1.",
                )
            _, given = invite(waiting, seat=seat, days=_OWN_SEAT_DAYS)
            write_private(kept, given.secret.encode())
            for line in describe_seats([s for s in earlier if s.number == given.seat], given.seat):
                tell(line)
            client = SeatClient(http, given.secret)
        yield client


def _still_open(http: httpx.Client, kept: Path) -> SeatClient | None:
    with suppress(FileNotFoundError, VerificationError):
        client = SeatClient(http, kept.read_text(encoding="ascii"))
        client.position()
        return client
    return None
