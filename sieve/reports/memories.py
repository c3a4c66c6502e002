"""The two memories, laid out to be read side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from sieve.records.findings import Audit, NewClaim, OldClaim, Quote
from sieve.records.words import FATES, ORIGINS, SIGNATURES
from sieve.reports.wording import heading

_UNREMARKABLE = {"kept", "reworded", "superseded", "carried", "sourced"}


@dataclass(frozen=True)
class Row:
    """A judged claim on the page."""

    claim: OldClaim | NewClaim
    anchor: str
    counterpart: str | None
    """The anchor of the claim that it pairs with."""
    tags: tuple[str, ...]
    """Its fate or origin, its signatures, and whatever else it can be filtered by."""
    source: Quote | None

    @property
    def flagged(self) -> bool:
        """Whether a keeper might want to look at it."""
        return not _UNREMARKABLE.issuperset(self.tags)


class Memories:
    """Both memories' claims, with anchors made from positions and never from users' text.

    Headings are in no count, so they appear only above the claims that they head.
    """

    def __init__(self, audit: Audit) -> None:
        self._anchors = {
            (side, claim.id): f"{side}-{number}"
            for side, claims in (("before", audit.before), ("after", audit.after))
            for number, claim in enumerate(claims, 1)
            if claim.counted
        }
        disputes = [finding for finding in audit.findings if finding.group == "dispute"]
        self._disputed = {
            *(("before", claim) for finding in disputes for claim in finding.old_claims),
            *(("after", claim) for finding in disputes for claim in finding.new_claims),
        }
        self.before = [self._row(each, "before", "after") for each in audit.before if each.counted]
        self.after = [self._row(each, "after", "before") for each in audit.after if each.counted]

    def anchor(self, quote: Quote) -> str | None:
        """Return where a quoted claim stands on the page; the source is not on it."""
        return self._anchors.get((quote.side, quote.id))

    def filters(self) -> dict[str, str]:
        """Return each tag that occurs, in the vocabulary's order, with its count on each side."""
        sides = [Counter(t for row in rows for t in row.tags) for rows in (self.before, self.after)]
        return {
            tag: counts
            for tag in (*FATES, *ORIGINS, *SIGNATURES, *sides[0], *sides[1])
            if (counts := " + ".join(f"{side[tag]:,}" for side in sides if side[tag]))
        }

    @staticmethod
    def sections(rows: Sequence[Row]) -> Iterator[tuple[str, list[Row]]]:
        """Group rows under their heading, and under their file where there are several."""
        files = len({row.claim.path for row in rows}) > 1

        def title(row: Row) -> str:
            parts = (row.claim.path if files else "", heading(row.claim.context))
            return ": ".join(part for part in parts if part)

        return ((text, list(group)) for text, group in groupby(rows, title))

    def _row(self, claim: OldClaim | NewClaim, side: str, other: str) -> Row:
        disputed = ("disputed",) if (side, claim.id) in self._disputed else ()
        tags = (*_tags(claim), *disputed)
        sources = (q for q in claim.evidence if q.side == "source" and tags[0] != "carried")
        return Row(
            claim=claim,
            anchor=self._anchors[side, claim.id],
            counterpart=self._anchors.get((other, claim.counterpart or "")),
            tags=tags,
            source=next(sources, None),
        )


def _tags(claim: OldClaim | NewClaim) -> tuple[str, ...]:
    if isinstance(claim, NewClaim):
        return (claim.origin, *claim.signatures)
    marks = {
        "declared": claim.declared,
        "in source": claim.in_source,
        "still stored": claim.unloaded,
        "pinned": claim.pinned,
    }
    return (claim.fate, *claim.signatures, *(mark for mark, holds in marks.items() if holds))
