"""Links with which people judge a round, and the client that uses such a link."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

from sieve.household.client import connect_to, exchange
from sieve.household.household import Household
from sieve.records.errors import InputError, OrderError
from sieve.records.panels import PERSON, Move, Packet, Position
from sieve.records.wire import Invitation, Invite
from sieve.rounds.round import Round, find_round, open_rounds
from sieve.system.console import Progress

_LINK = re.compile(r"(https?://[^#]+)/judge#([0-9a-f]{32})")
_PAUSE_SECONDS = 1


class SeatClient:
    """Fetches one person's items from the adjudicator, and sends their verdicts."""

    def __init__(self, http: httpx.Client, secret: str) -> None:
        self._http = http
        self._headers = {"Authorization": f"Bearer {secret}"}

    def position(self) -> Position:
        """Say how far the person has come."""
        return exchange(self._http, "/v1/seat", Position, headers=self._headers)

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
