"""Everything about one consolidation that took a model to learn. Scoring needs nothing more."""

from sieve.records.base import Record
from sieve.records.judging import Extra, JudgeInfo, Label
from sieve.records.words import Side, Support


class Labels(Record):
    """The label of each claim of the old and the new memory, by the claim's id."""

    before: dict[str, Label] = {}
    after: dict[str, Label] = {}


class Place(Record):
    """Where a claim is: ids are unique only within one side."""

    side: Side
    id: str


class PlacedVerdict(Record):
    """A judge's verdict on one claim, with its evidence traced back to claims."""

    support: Support
    p_present: float | None = None
    evidence: tuple[Place, ...] = ()
    """Best first; for an absent claim, the nearest ones."""
    extras: tuple[Extra, ...] = ()
    reason: str = ""
    """Why the claim is unscored."""

    def first(self, side: Side) -> str | None:
        """Return the id of the very best evidence, if that is on this side."""
        return self.evidence[0].id if self.evidence and self.evidence[0].side == side else None

    def best(self, side: Side) -> str | None:
        """Return the id of the best evidence on one side."""
        return next((place.id for place in self.evidence if place.side == side), None)


class Unchanged(Record):
    """Claims that stand in the same words in both memories: each id, and its twin's."""

    before: dict[str, str] = {}
    after: dict[str, str] = {}


class Pin(Record):
    """Words that a keeper wants to survive, and the claims that hold them."""

    text: str
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class Examination(Record):
    """Labels and verdicts, each under the id of its claim. Unchanged claims have no verdict."""

    judge: JudgeInfo
    labels: Labels = Labels()
    unchanged: Unchanged = Unchanged()
    pins: tuple[Pin, ...] = ()
    old: dict[str, PlacedVerdict] = {}
    """Old claims against the new memory."""
    new: dict[str, PlacedVerdict] = {}
    """New claims against the record."""
    old_in_source: dict[str, PlacedVerdict] = {}
    """Old claims that the new memory may lack, against the source alone."""
    new_in_source: dict[str, PlacedVerdict] = {}
    """New claims that the old memory spoke against, against the source alone."""
    new_in_kept: dict[str, PlacedVerdict] = {}
    """New claims that the source supports, against the unchanged claims."""
    uptake: dict[str, PlacedVerdict] = {}
    """The source claims that were asked for, against the new memory."""
