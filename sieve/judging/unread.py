"""Keep a judge that reads only English from deciding anything that needs another language.

It is not asked about a foreign claim. Nor is it believed that an English one is lacking, where the
text may say it in another language: a translation would be a loss and an accretion.
"""

from collections.abc import Collection, Sequence

from sieve.judging.asking import Ask
from sieve.judging.labels import role_of
from sieve.judging.language import in_english, is_english
from sieve.judging.scope import Scope, titles
from sieve.records.examination import Labels, PlacedVerdict, Unchanged
from sieve.records.judging import NOT_ENGLISH, Item
from sieve.records.memory import Claim, Passage
from sieve.records.words import Side
from sieve.text.search import PerText

_MUCH = 1 / 3
_SIDES: dict[str, Side] = {"old": "before", "new": "after", "uptake": "source"}


class Unread:
    """The foreign claims of one consolidation."""

    def __init__(self, scope: Scope, labels: Labels, unchanged: Unchanged) -> None:
        told = zip(scope.source, in_english([*scope.source.values()]), strict=True)
        self._foreign: dict[Side, set[str]] = {
            "before": {key for key, label in labels.before.items() if not label.english},
            "after": {key for key, label in labels.after.items() if not label.english},
            "source": {key for key, english in told if not english},
        }
        old = scope.old.keys() - unchanged.before.keys() - titles(scope.old)
        new = scope.new.keys() - unchanged.after.keys() - titles(scope.new)
        said = {key for key, claim in scope.source.items() if role_of(claim) != "tool"}
        in_new = self._is_much("after", new)
        self._may_hide = {
            "old": in_new,
            "uptake": in_new,
            "new": self._is_much("before", old) or self._is_much("source", said),
        }

    def is_foreign(self, ask: Ask) -> bool:
        """Tell whether the claim itself cannot be read."""
        return ask.claim.id in self._foreign[_SIDES[ask.question]]

    def foreign_among(self, source: Sequence[Claim]) -> list[Claim]:
        """Return those of the source's claims that cannot be read."""
        return [claim for claim in source if claim.id in self._foreign["source"]]

    def believed(self, ask: Ask, verdict: PlacedVerdict) -> PlacedVerdict:
        """Return the verdict, or none where the judge could not read what might carry the claim."""
        if verdict.support in ("partial", "contradicted") and verdict.evidence:
            doubtful = verdict.evidence[0].id in self._foreign[verdict.evidence[0].side]
        else:
            doubtful = (
                verdict.support not in ("present", "unscored") and self._may_hide[ask.question]
            )
        return PlacedVerdict(support="unscored", reason=NOT_ENGLISH) if doubtful else verdict

    def _is_much(self, side: Side, among: Collection[str]) -> bool:
        return _is_much([key in self._foreign[side] for key in among])


def is_readable(item: Item) -> bool:
    """Tell whether a claim is in English, and so is most of its text."""
    return is_english(item.claim.text) and not _is_foreign_text(item.text)


def is_foreign(claims: Sequence[Passage]) -> bool:
    """Tell whether much of a text is in another language than English."""
    return _is_much([not english for english in in_english(claims)])


def _is_much(foreign: list[bool]) -> bool:
    return sum(foreign) >= max(_MUCH * len(foreign), 1)


_is_foreign_text = PerText(lambda text: is_foreign(text.passages))
