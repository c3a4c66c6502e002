"""The one question that every judge answers: does this text carry this claim?"""

from collections.abc import Iterator, Sequence
from typing import Literal, Protocol

from pydantic import Field

from sieve.records.base import Record
from sieve.records.memory import Passage
from sieve.records.words import Genre, Signature, Support


class Text(Record):
    """What claims are judged against. Items share one instance, so a judge indexes it once."""

    passages: tuple[Passage, ...]


class Item(Record):
    """A claim and a text. Nothing in it tells which of the two came first."""

    id: str
    claim: Passage
    text: Text
    present: tuple[str, ...] = ()
    home: Text | None = None
    """The text that the claim stands in, for a judge that aligns the two texts as wholes."""


class Extra(Record):
    """Words that the claim has and the text lacks."""

    words: str
    kind: Signature | Literal["other"]


class Assessment(Record):
    """What a judge that understands a claim says of it, besides its support."""

    running: bool
    """It is a counter, status or clock, which is expected to change."""
    matters: float = Field(ge=0, le=1)
    """How much a keeper would want to hear of what the text lacks."""


class Verdict(Record):
    """A judge's answer to one item."""

    id: str
    support: Support
    p_present: float | None = Field(default=None, ge=0, le=1)
    """None when unscored."""
    evidence: tuple[int, ...] = ()
    """Positions in the text's passages, best first; for an absent claim, the nearest ones."""
    extras: tuple[Extra, ...] | None = None
    """None where the judge gives only `support`; the local annotator then adds them."""
    reason: str = ""
    """Why the item is unscored."""
    odds: dict[str, float] | None = None
    """The probability of each kind of support, where the judge has measured ones."""
    assessment: Assessment | None = None
    """None where the judge gives none; the local models then estimate it."""
    searched: bool = False
    """The text was too long, so the judge saw only the passages nearest to its claims."""


NO_VERDICT = "the judge gave no verdict"
OUT_OF_TIME = "the time budget ran out"
NOT_ENGLISH = "this judge reads only English"


def unscored(item_id: str, reason: str) -> Verdict:
    """Record that an item has no answer, which is not the same as "no"."""
    return Verdict(id=item_id, support="unscored", reason=reason)


class Label(Record):
    """What kind of claim this is, whatever became of it."""

    genre: Genre
    vivid: bool
    english: bool = True


class JudgeInfo(Record):
    """A judge's identity, as a preregistration binds it."""

    name: str
    version: str
    """Changes whenever the same item could get another verdict."""
    multilingual: bool = False
    error_rate: float | None = None
    """One minus its measured balanced accuracy on real rewrites; None if nobody measured it."""
    error_note: str = ""
    """One sentence on that measurement, for reports to quote."""


class Judge(Protocol):
    """Answers items. Making one is cheap: models load when the first item needs them."""

    @property
    def info(self) -> JudgeInfo:
        """Who this judge is."""

    def judge(self, items: Sequence[Item]) -> Iterator[Verdict]:
        """Yield one verdict for each item, in any order."""
