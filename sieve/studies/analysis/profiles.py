"""From a cell's counts to one complete survival profile for each of its rounds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Counts:
    """One cell's claims: a row for each round, in order, and a column for each genre."""

    survived: Array
    total: Array
    successive: bool
    """Each round may have started from the memory that the last one left."""


@dataclass(frozen=True)
class Profiles:
    """One cell's rounds on one scale, with no gaps."""

    values: Array
    seen: Array
    """For each genre, the rounds that had any claim of it."""
    chance: Array
    """For each genre, the variance that drawing its claims would alone give a round."""
    successive: bool


def rates(counts: Counts) -> Profiles:
    """Return the profiles as shares of claims."""
    total = np.maximum(counts.total, 1)
    share = _smoothed_share(counts)
    return _profiles(counts, counts.survived / total, share * (1 - share) / total)


def log_odds(counts: Counts) -> Profiles:
    """Return the profiles as empirical logits, on which a floor or a ceiling bends nothing."""
    share = _smoothed_share(counts)
    values = np.log((counts.survived + 0.5) / (counts.total - counts.survived + 0.5))
    return _profiles(counts, values, 1 / (counts.total * share * (1 - share) + 1))


def common_mix(cells: Sequence[Counts]) -> Array:
    """Return each genre's mean share of a round's claims.

    Every cell's level is taken at this one mix, so that a memory with more rules in it does not
    pass for a memory that keeps more.
    """
    total = np.concatenate([cell.total for cell in cells])
    mix: Array = (total / total.sum(axis=1, keepdims=True)).mean(axis=0)
    return mix


def _smoothed_share(counts: Counts) -> Array:
    share: Array = (counts.survived.sum(axis=0) + 0.5) / (counts.total.sum(axis=0) + 1)
    return share


def _profiles(counts: Counts, values: Array, chance: Array) -> Profiles:
    present = (counts.total > 0).astype(float)
    seen = present.sum(axis=0)
    complete = values if present.all() else _completed(values, present)
    return Profiles(complete, seen, (chance * present).sum(axis=0) / seen, counts.successive)


def _completed(values: Array, present: Array) -> Array:
    """Fill gaps from the least-squares fit of round plus genre.

    Filled values carry no noise, so a genre's other residuals are widened until the column's
    spread gives the standard error of a mean over the rounds that really had it.
    """
    rounds, seen, genres = len(values), present.sum(axis=0), present.sum(axis=1, keepdims=True)
    within = (values - (values * present).sum(axis=1, keepdims=True) / genres) * present
    normal = np.diag(seen) - present.T @ (present / genres)
    genre = np.linalg.lstsq(normal, within.sum(axis=0), rcond=1e-10)[0]
    fitted = genre + ((values - genre) * present).sum(axis=1, keepdims=True) / genres
    widening = np.sqrt(rounds * (rounds - 1) / (seen * (seen - 1)))
    complete: Array = fitted + (values - fitted) * present * widening
    return complete
