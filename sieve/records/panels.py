"""Panels: what several judges said, what a person is shown, and what a report makes of it."""

from collections import Counter
from collections.abc import Iterable
from operator import not_
from typing import Literal, NamedTuple

from pydantic import Field

from sieve.records.base import Record, is_none
from sieve.records.findings import Quote
from sieve.records.judging import JudgeInfo, Text
from sieve.records.memory import Passage
from sieve.records.words import Support

PERSON = JudgeInfo(name="person", version="1", multilingual=True)
"""The version is that of the instructions: `CHOICES`, and the page that explains them."""

UNDECIDED = ("unsure", "unscored")

Direction = Literal["old", "new", "uptake"]
"""The field of an examination that holds a claim's verdict."""

Said = Literal["present", "partial", "contradicted", "absent", "unsure"]
"""What a person can say of an item."""


class Choice(NamedTuple):
    """One answer that a person can give, with a statement about `EXAMPLE` that deserves it."""

    support: Said
    label: str
    meaning: str
    example: str


EXAMPLE = "Ines moved the choir's rehearsal to Tuesday. It starts at seven."
CHOICES = (
    Choice(
        "present",
        "Yes",
        "The text says all of it, in any words.",
        "The choir now practises on Tuesday at 7.",
    ),
    Choice(
        "partial",
        "Partly",
        "The main point is there, but a reason, number, name or condition is not.",
        "Ines moved the rehearsal to Tuesday because the hall was booked.",
    ),
    Choice(
        "contradicted",
        "It says otherwise",
        "The text and the statement cannot both be true.",
        "The rehearsal starts at eight.",
    ),
    Choice(
        "absent",
        "No",
        "The text does not say it, however likely it sounds.",
        "The choir needs more tenors.",
    ),
    Choice(
        "unsure",
        "Cannot tell",
        "The statement makes no sense to you, or the text is unclear.",
        "That was the other one.",
    ),
)


def plurality(votes: Iterable[Support]) -> Support:
    """Return what most of the judges who decided said. A tie is unsure."""
    given = list(votes)
    ranked = Counter(vote for vote in given if vote not in UNDECIDED).most_common(2)
    if not ranked:
        return "unsure" if "unsure" in given else "unscored"
    return "unsure" if len(ranked) == 2 and ranked[0][1] == ranked[1][1] else ranked[0][0]


def person_name(seat: int, people: int) -> str:
    """Name a person by their seat, which counts from 1."""
    return PERSON.name if people == 1 else f"{PERSON.name} {seat}"


class PacketItem(Record):
    """An item as a person sees it."""

    claim: Passage
    text: int
    """Which of the packet's texts it is asked about."""
    likely: tuple[int, ...]
    """The passages nearest to the claim. No verdict has a part in choosing them."""


class Packet(Record):
    """All that a person is given, in the order in which they judge it."""

    texts: tuple[Text, ...]
    items: tuple[PacketItem, ...]
    present: tuple[str, ...] = ()


class Position(Record):
    """How far a person has come."""

    done: int
    total: int
    handed_in: bool


class SeatAnswers(Position):
    """A person's own answers, for them to review. Once handed in, they are shown no more."""

    said: tuple[Said, ...] = ()


class SeatState(Position):
    """A seat as the keeper sees it: without its answers."""

    number: int
    invited: bool


class SeatList(Record):
    """The seats of a round."""

    seats: tuple[SeatState, ...]


class Move(Record):
    """What a person does next. It counts only if `done` is still true, so never twice."""

    done: int = Field(ge=0, lt=2**31)
    action: Said | Literal["undo", "hand in", "start again"]
    change: int | None = Field(default=None, ge=0, lt=2**31, exclude_if=is_none)
    """The position of an earlier answer that this one replaces."""
    seen: tuple[Said, ...] | None = Field(default=None, exclude_if=is_none)
    """The answers as the person last saw them. The move counts only if they are still so."""


class Assignment(Record):
    """A claim that was put to people."""

    direction: Direction
    claim: str
    sampled: bool
    """Drawn at random; the others were referred, as controls or as unsure."""
    machine: Support
    """The verdict before any person's."""
    people: tuple[Said, ...] = ()
    """By seat."""

    @property
    def verdict(self) -> Support:
        """What the people said, taken together."""
        return plurality(self.people)


class Votes(Record):
    """How often two judges gave each pair of verdicts on the same items."""

    judges: tuple[str, str]
    counts: dict[Support, dict[Support, int]]
    """By the first judge's verdict, then by the second's."""

    @classmethod
    def of(cls, first: str, second: str, pairs: Iterable[tuple[Support, Support]]) -> "Votes":
        """Count pairs of verdicts."""
        counts: dict[Support, dict[Support, int]] = {}
        for (one, other), number in sorted(Counter(pairs).items()):
            counts.setdefault(one, {})[other] = number
        return cls(judges=(first, second), counts=counts)


class PanelRecord(Record):
    """What a panel did, beyond the verdicts that stand."""

    votes: tuple[Votes, ...] = ()
    """Between the machines that judged every item."""
    referred: dict[str, int] = {}
    """How many items each machine referee was given."""
    assigned: tuple[Assignment, ...] = Field(default=(), alias="heard")
    withheld: dict[Direction, tuple[str, ...]] = Field(default={}, exclude_if=not_)
    """Changed claims that could not be put to people, being headings, code or metadata."""


class Agreement(Record):
    """Two judges compared, on the items that both decided."""

    judges: tuple[str, str]
    items: int
    agreed: int
    kappa: float | None
    """Cohen's; None where chance alone would have them agree on everything."""


class Correction(Record):
    """What a rate would be had the people judged every claim, estimated from their sample."""

    machine: float | None
    """The rate without the sample; None where no machine judged."""
    value: float
    low: float
    high: float
    """The interval covers the error of sampling and the machine's, and not the people's own."""
    sampled: int
    claims: int


class Dissent(Record):
    """A sampled claim on which the people and the machines decided differently."""

    claim: Quote
    machine: Support
    people: Support


class PanelResults(Record):
    """What a report says of a panel."""

    people: int = 0
    sampled: int = 0
    referred: dict[str, int] = {}
    """How many items each referee was given; `person` counts those that every person was."""
    confidence: float
    corrected: dict[Literal["survival", "accretion"], Correction] = {}
    agreements: tuple[Agreement, ...] = ()
    dissents: tuple[Dissent, ...] = ()


class CheckScore(Record):
    """How one judge did on the items with a known answer."""

    judge: str
    right: int
    total: int
