"""Survival and the mesh: what share of the old claims came through, overall and by genre."""

from collections import Counter
from collections.abc import Iterable, Sequence

from sieve.records.findings import OldClaim, Survival
from sieve.records.words import FATES, GENRES, Fate, Genre


def survival(fates: Iterable[Fate]) -> Survival:
    """Count fates. Superseded claims were meant to go, so they are in none of the rates."""
    counts = Counter(fates)
    survived = counts["kept"] + counts["reworded"]
    decided = survived + counts["altered"] + counts["lost"]
    undecided = counts["unsure"] + counts["unscored"]
    total = decided + undecided
    return Survival(
        fates={fate: counts[fate] for fate in FATES if counts[fate]},
        rate=survived / decided if decided else None,
        worst=survived / total if total else None,
        best=(survived + undecided) / total if total else None,
    )


def mesh(claims: Sequence[OldClaim]) -> dict[Genre, Survival]:
    """Return survival for each genre that the claims have."""
    fates = {genre: [claim.fate for claim in claims if claim.genre == genre] for genre in GENRES}
    return {genre: survival(fates[genre]) for genre in GENRES if fates[genre]}
