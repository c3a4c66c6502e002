"""From each cell's counts to tests and intervals on the cell means.

MeshCounts become one profile a round: survival in each genre. The spread between rounds gives the
error, and cells need not vary alike. The test is the ANOVA-type statistic of Brunner, Dette and
Munk (1997) with Huynh and Feldt's count of dimensions; for one contrast it is Welch's t test.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[np.float64]
CORRELATIONS = np.linspace(0, 0.9, 10)

# Rounds that happen to agree exactly would otherwise claim to be infinitely precise.
_LEAST_SHARE_OF_CHANCE = 0.25
# Expect a moderate correlation: leaning on independence gives false verdicts where rounds do depend
# on each other, and a flat prior lets a chance pattern in four rounds hide even a huge effect.
_PRIOR = np.array([0.15, 0.1, 0.15, 0.2, 0.2, 0.15, 0.04, 0.007, 0.002, 0.001])


@dataclass(frozen=True)
class MeshCounts:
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


@dataclass(frozen=True)
class CellMeans:
    """Each cell's mean of something measured on its rounds, and how well that mean is known."""

    means: Array
    own: Array
    """The variance of each mean, from that cell's rounds alone."""
    pooled: Array
    """The same, if every cell varied alike."""
    freedom: Array
    dimensions: float
    """How many independent directions the rounds vary in."""
    correlation: float
    """Between successive rounds."""
    doubt: float
    """The variance of the logarithm of the allowance made for that correlation."""


@dataclass(frozen=True)
class Estimates:
    """The values of some contrasts, with their standard errors."""

    values: Array
    errors: Array
    freedom: Array

    def reach(self, confidence: float) -> Array:
        """Return the half-widths of the two-sided intervals."""
        reach: Array = special.stdtrit(self.freedom, (1 + confidence) / 2) * self.errors
        return reach


def rates(counts: MeshCounts) -> Profiles:
    """Return the profiles as shares of claims."""
    total = np.maximum(counts.total, 1)
    share = _smoothed_share(counts)
    return _profiles(counts, counts.survived / total, share * (1 - share) / total)


def log_odds(counts: MeshCounts) -> Profiles:
    """Return the profiles as empirical logits, on which a floor or a ceiling bends nothing."""
    share = _smoothed_share(counts)
    values = np.log((counts.survived + 0.5) / (counts.total - counts.survived + 0.5))
    return _profiles(counts, values, 1 / (counts.total * share * (1 - share) + 1))


def common_mix(cells: Sequence[MeshCounts]) -> Array:
    """Return each genre's mean share of a round's claims.

    Every cell's level is taken at this one mix, so that a memory with more rules in it does not
    pass for a memory that keeps more.
    """
    total = np.concatenate([cell.total for cell in cells])
    mix: Array = (total / total.sum(axis=1, keepdims=True)).mean(axis=0)
    return mix


def cell_means(cells: Sequence[Profiles], loadings: Array) -> CellMeans:
    """Summarise `profile @ loadings`, which has one column or several, over each cell's rounds."""
    series = [cell.values @ loadings for cell in cells]
    means = np.array([each.mean(axis=0) for each in series])
    residuals = [each - mean for each, mean in zip(series, means, strict=True)]
    rounds = np.array([len(each) for each in series], dtype=float)
    chance = np.array([cell.chance for cell in cells]) @ (loadings**2).sum(axis=1)
    spread = np.maximum(
        np.array([(each**2).sum() for each in residuals]) / (rounds - 1),
        _LEAST_SHARE_OF_CHANCE * chance,
    )
    dimensions = _dimensions(np.concatenate(residuals), float((rounds - 1).sum()))
    dependent = [each for each, cell in zip(series, cells, strict=True) if cell.successive]
    weights = correlation_weights(dependent, dimensions)
    factor, doubt = np.array(
        [_inflation(len(cell.values), weights) if cell.successive else (1, 0) for cell in cells]
    ).T
    return CellMeans(
        means=means,
        own=spread * factor / rounds,
        pooled=np.average(spread, weights=rounds - 1) * factor / rounds,
        freedom=np.array([_freedom(cell, loadings) for cell in cells]),
        dimensions=dimensions,
        correlation=float(weights @ CORRELATIONS) if dependent else 0.0,
        doubt=float(doubt.mean()),
    )


def p_value(measured: CellMeans, form: Array) -> float:
    """Test that the cell means have no part in the space which the quadratic `form` measures."""
    variance, freedom = _error(measured, np.diag(form)[None, :])
    statistic = np.trace(measured.means.T @ form @ measured.means) / variance[0]
    ranks = min(
        (np.diag(form) @ each) ** 2 / (each @ form**2 @ each)
        for each in (measured.own, measured.pooled)
    )
    return float(special.fdtrc(ranks * measured.dimensions, freedom[0], max(statistic, 0)))


def estimate(measured: CellMeans, contrasts: Array) -> Estimates:
    """Estimate each row of `contrasts`, which weighs the cells, on an outcome of one column."""
    variance, freedom = _error(measured, contrasts**2)
    return Estimates(contrasts @ measured.means[:, 0], np.sqrt(variance), freedom)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false rejection keeps to the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    steps = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return [float(each) for each in adjusted]


def correlation_weights(series: Sequence[Array], dimensions: float) -> Array:
    """Return the weight of each of `CORRELATIONS`, given each cell's rounds in order.

    Successive rounds are taken to follow a first-order autoregression. With few rounds its
    best-fitting correlation swings wildly, so every value is weighed by its restricted likelihood.
    """
    evidence = dimensions * sum((_log_likelihood(each) for each in series), np.zeros(len(_PRIOR)))
    weights: Array = _PRIOR * np.exp(evidence - evidence.max())
    return weights / float(weights.sum())


def _smoothed_share(counts: MeshCounts) -> Array:
    share: Array = (counts.survived.sum(axis=0) + 0.5) / (counts.total.sum(axis=0) + 1)
    return share


def _profiles(counts: MeshCounts, values: Array, chance: Array) -> Profiles:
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


def _error(measured: CellMeans, weights: Array) -> tuple[Array, Array]:
    """Return the variance of weighted sums of cells, and Satterthwaite's degrees of freedom.

    A small cell whose few rounds agree by luck fools Welch's variance, so the pooled one is its
    floor. With equal cells the two are the same.
    """
    own = weights @ measured.own
    freedom = own**2 / (weights**2 @ (measured.own**2 / measured.freedom)) * measured.dimensions
    return np.maximum(own, weights @ measured.pooled), 1 / (1 / freedom + measured.doubt / 2)


def _freedom(cell: Profiles, loadings: Array) -> float:
    """Count the rounds behind a cell's variance, by the genres that contribute most to it."""
    parts = cell.chance * (loadings**2).sum(axis=1) / cell.seen
    return float(parts.sum() / (parts / (cell.seen - 1)).sum())


def _dimensions(residuals: Array, freedom: float) -> float:
    scatter = residuals.T @ residuals
    most = max(len(scatter) - 1, 1)
    if np.trace(scatter) < 1e-18:
        return 1.0
    plain = np.trace(scatter) ** 2 / (scatter**2).sum()
    if freedom - plain < 1e-9:
        return float(min(plain, most))
    return float(np.clip(((freedom + 1) * plain - 2) / (freedom - plain), 1, most))


def _inflation(rounds: int, weights: Array) -> tuple[float, float]:
    """Return the factor on the variance of a cell's mean, and the variance of its logarithm."""
    lags = np.arange(1, rounds)
    of_mean = 1 + 2 * (CORRELATIONS[:, None] ** lags) @ (1 - lags / rounds)
    # Dependent rounds also look more alike than they are, which the second factor undoes.
    logs = np.log(of_mean * (rounds - 1) / (rounds - of_mean))
    dependent = max(weights[1:].sum(), 1e-12)
    # The doubt is in how strong the dependence is, and counts as far as there is any.
    centre = weights @ logs
    doubt = dependent * (weights[1:] @ (logs[1:] - centre / dependent) ** 2)
    return float(np.exp(centre)), float(doubt)


def _log_likelihood(values: Array) -> Array:
    """Return each correlation's log likelihood, with the mean and variance integrated out."""
    rounds, rho = len(values), CORRELATIONS
    y = values - values.mean(axis=0)
    squares, ends = (y**2).sum(), (y[0] ** 2 + y[-1] ** 2).sum()
    if squares < 1e-18:
        return np.zeros(len(rho))
    whitened = squares + rho**2 * (squares - ends) - 2 * rho * (y[1:] * y[:-1]).sum()
    of_mean = (1 - rho**2) + (rounds - 1) * (1 - rho) ** 2
    residual = whitened - (rho * (1 - rho)) ** 2 * ((y[0] + y[-1]) ** 2).sum() / of_mean
    likelihood: Array = (np.log((1 - rho**2) / of_mean) - (rounds - 1) * np.log(residual)) / 2
    return likelihood
