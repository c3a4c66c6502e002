"""Which claims of a consolidation take part in an audit."""

from dataclasses import dataclass
from typing import Self

from sieve.judging.urgency import binding_words
from sieve.records.memory import Claim, Consolidation

_STATEMENT_WORDS = 5


@dataclass(frozen=True)
class Scope:
    """What the being had before, has after, and could draw on. Each maps ids to claims."""

    old: dict[str, Claim]
    new: dict[str, Claim]
    source: dict[str, Claim]
    """Without the entries that were written after the consolidation."""

    @classmethod
    def of(cls, consolidation: Consolidation) -> Self:
        """Leave out what is stored but not loaded, and what the being cannot have seen yet."""
        date, source = consolidation.date, consolidation.source
        return cls(
            old={claim.id: claim for claim in consolidation.before.claims if claim.loaded},
            new={claim.id: claim for claim in consolidation.after.claims if claim.loaded},
            source={
                claim.id: claim
                for claim in (source.claims if source else ())
                if not (date and claim.date and claim.date > date)
            },
        )


def sections(claims: dict[str, Claim]) -> dict[str, list[str]]:
    """Return the ids of the claims under each heading that has any, however deep."""
    under: dict[str, list[str]] = {}
    headings: list[Claim] = []
    for claim in claims.values():
        while headings and not _is_under(claim, headings[-1]):
            headings.pop()
        if claim.form == "heading":
            headings.append(claim)
        else:
            for heading in headings:
                under.setdefault(heading.id, []).append(claim.id)
    return under


def titles(claims: dict[str, Claim]) -> set[str]:
    """Return the headings that only name a section. They share its fate and are not judged."""
    names = {key: claims[key].text for key in sections(claims)}
    return {
        key
        for key, name in names.items()
        if len(name.split()) < _STATEMENT_WORDS and not (binding_words(name) and " " in name)
    }


def _is_under(claim: Claim, heading: Claim) -> bool:
    return (
        claim.path == heading.path
        and claim.context != heading.context
        and claim.context.startswith(heading.context)
    )
