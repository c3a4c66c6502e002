"""The people who judge a round: each has a seat, reached by a link, and sees no other."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from pydantic import Field

from sieve.adjudication import tickets
from sieve.adjudication.packets import AwaitingPeople
from sieve.adjudication.store import RoundKey, Store, Tables
from sieve.records.base import Record
from sieve.records.errors import InputError, OrderError, VerificationError
from sieve.records.panels import Move, Packet, Position, Said, SeatAnswers, SeatList, SeatState
from sieve.records.wire import Invitation, Waiting, round_id

_PACKET, _SEATS, _INVITATIONS = "hearing", "seats", "invitations"


class Seat(Record):
    """One person's verdicts, in the packet's order."""

    number: int
    total: int
    said: tuple[Said, ...] = ()
    handed_in: bool = False
    invitation: str | None = None
    """The digest of the one secret that opens it."""
    last_move: Move | None = None

    def after(self, move: Move) -> "Seat":
        """Return the seat once a move is made. A repeat changes nothing; a stale one is refused."""
        if move == self.last_move:
            return self
        if self.handed_in:
            raise OrderError("The answers were handed in already, so this was not saved.")
        if move.done != len(self.said) or move.seen not in (None, self.said):
            raise OrderError(
                "That was not saved: the answers have changed, on another device or by an "
                "earlier try whose reply was lost.",
                hint="Open the link again to see where they stand.",
            )
        said = self.said
        if move.action == "hand in":
            return self.replace(handed_in=move.done == self.total, last_move=move)
        if move.action in ("undo", "start again"):
            return self.replace(said=said[:-1] if move.action == "undo" else (), last_move=move)
        at = move.done if move.change is None else move.change
        if at > move.done or at >= self.total:
            raise InputError(f"There is no statement {at + 1} to answer now.")
        return self.replace(said=(*said[:at], move.action, *said[at + 1 :]), last_move=move)

    def answers(self) -> SeatAnswers:
        """Say how far its person has come and, until they hand in, what they said."""
        said = () if self.handed_in else self.said
        return SeatAnswers(**dict(self.position()), said=said)

    def position(self) -> Position:
        """Say how far its person has come."""
        return Position(done=len(self.said), total=self.total, handed_in=self.handed_in)


class _Pass(tickets.Ticket):
    round_key: RoundKey = Field(alias="case")
    seat: int


def open_seats(
    tables: Tables, round_key: RoundKey, state: AwaitingPeople, packet: Packet, people: int
) -> None:
    """Put a round aside until people have judged its packet."""
    tables.put(round_key.scope, _PACKET, "state", state)
    tables.put(round_key.scope, _PACKET, "packet", packet)
    for number in range(1, people + 1):
        _save(tables, round_key, Seat(number=number, total=len(packet.items)))


def close_seats(tables: Tables, round_key: RoundKey) -> None:
    """Drop a packet and its seats, because the round is to have other judges."""
    tables.clear(round_key.scope, _PACKET)
    tables.clear(round_key.scope, _SEATS)


def waiting(tables: Tables, round_key: RoundKey) -> Waiting | None:
    """Say what is to be done next, if a round waits for people."""
    seats = _seats(tables, round_key)
    left = sum(not seat.handed_in for seat in seats)
    if not left:
        return None
    who = "A person" if len(seats) == 1 else f"{left} of {len(seats)} people"
    name = round_id(round_key.being, round_key.number)
    return Waiting(
        on="people",
        task=f"{who} must judge {seats[0].total} items. Run `sieve adjudicator invite "
        f"{name}` for a link, and `sieve close {round_key.being}` after.",
    )


def handed_in(
    tables: Tables, round_key: RoundKey
) -> tuple[AwaitingPeople, Sequence[Sequence[Said]]] | None:
    """Return the round as it was put aside and what each person said, once all are done."""
    state = tables.get(round_key.scope, _PACKET, "state", AwaitingPeople)
    if state is None or waiting(tables, round_key):
        return None
    return state, [seat.said for seat in _seats(tables, round_key)]


def invite(store: Store, round_key: RoundKey, number: int | None, days: int) -> Invitation:
    """Open a seat to whoever has the new secret, and to no earlier one. Its verdicts stay."""
    expires = datetime.now(UTC) + timedelta(days=days)
    with store.writing(round_key.household) as tables:
        seats = _seats(tables, round_key)
        seat = _choose(seats, number, round_key)
        ticket = _Pass(round_key=round_key, seat=seat.number, expires=expires)
        secret = tickets.issue(tables, _INVITATIONS, ticket)
        _save(tables, round_key, seat.replace(invitation=tickets.digest(secret)))
    return Invitation(
        secret=secret, expires=expires, seat=seat.number, seats=len(seats), items=seat.total
    )


def list_seats(store: Store, round_key: RoundKey) -> SeatList:
    """Say which of a round's seats have had a link, and how far each has come."""
    with store.reading() as tables:
        seats = _seats(tables, round_key)
    states = (
        SeatState(**dict(seat.position()), number=seat.number, invited=bool(seat.invitation))
        for seat in seats
    )
    return SeatList(seats=tuple(states))


def packet_for(store: Store, secret: str) -> Packet:
    """Return what an invited person is to judge."""
    with store.reading() as tables:
        round_key, seat = _open(tables, secret)
        packet = None if seat.handed_in else tables.get(round_key.scope, _PACKET, "packet", Packet)
    if packet is None:
        raise OrderError("The verdicts are handed in, so this link shows the text no longer.")
    return packet


def seat_of(store: Store, secret: str) -> Seat:
    """Return the seat that a secret opens."""
    with store.reading() as tables:
        return _open(tables, secret)[1]


def make_move(store: Store, secret: str, move: Move) -> Seat:
    """Store an answer, change one, take one or all back, or hand them in."""
    with store.reading() as tables:
        household = _open(tables, secret)[0].household
    with store.writing(household) as tables:
        round_key, seat = _open(tables, secret)
        _save(tables, round_key, seat := seat.after(move))
        return seat


def _choose(seats: Sequence[Seat], number: int | None, round_key: RoundKey) -> Seat:
    free = [seat for seat in seats if not seat.handed_in]
    if not free:
        raise OrderError(
            f"Round {round_id(round_key.being, round_key.number)} is not waiting for a person.",
            hint=f"To take it further, run: sieve close {round_key.being}",
        )
    numbers = ", ".join(str(seat.number) for seat in free)
    if number is None:
        if unused := [seat for seat in free if not seat.invitation or len(seats) == 1]:
            return unused[0]
        raise InputError(
            "Every open seat has a link already, and a new link would take someone's seat.",
            hint=f"To replace a lost link, give --seat. Choose from: {numbers}.",
        )
    if chosen := next((seat for seat in free if seat.number == number), None):
        return chosen
    raise InputError(f"Seat {number} is not open.", hint=f"Choose from: {numbers}.")


def _open(tables: Tables, secret: str) -> tuple[RoundKey, Seat]:
    if ticket := tickets.find(tables, _INVITATIONS, secret, _Pass):
        seat = tables.get(ticket.round_key.scope, _SEATS, str(ticket.seat), Seat)
        if seat and seat.invitation == tickets.digest(secret):
            return ticket.round_key, seat
    raise VerificationError(
        "This link does not work: it has expired or was replaced, or its round is over.",
        hint="If you are not done, ask for a new link. Your answers so far are kept.",
    )


def _seats(tables: Tables, round_key: RoundKey) -> list[Seat]:
    return sorted(
        tables.shelf(round_key.scope, _SEATS, Seat).values(), key=lambda seat: seat.number
    )


def _save(tables: Tables, round_key: RoundKey, seat: Seat) -> None:
    tables.put(round_key.scope, _SEATS, str(seat.number), seat)
