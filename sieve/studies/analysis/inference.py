"""Tests and intervals on cell means, from the spread between rounds.

Cells need not vary alike. The test is the ANOVA-type statistic of Brunner, Dette and Munk (1997)
with Huynh and Feldt's count of dimensions; for one contrast it is Welch's t test.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from sieve.studies.analysis import serial
from sieve.studies.analysis.profiles import Array, Profiles

# Rounds that happen to agree exactly would otherwise claim to be infinitely precise.
_LEAST_SHARE_OF_CHANCE = 0.25


@dataclass(frozen=True)
class Outcome:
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


def outcome(cells: Sequence[Profiles], loadings: Array) -> Outcome:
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
    weights = serial.belief(dependent, dimensions)
    factor, doubt = np.array(
        [
            serial.inflation(len(cell.values), weights) if cell.successive else (1, 0)
            for cell in cells
        ]
    ).T
    return Outcome(
        means=means,
        own=spread * factor / rounds,
        pooled=np.average(spread, weights=rounds - 1) * factor / rounds,
        freedom=np.array([_freedom(cell, loadings) for cell in cells]),
        dimensions=dimensions,
        correlation=float(weights @ serial.CORRELATIONS) if dependent else 0.0,
        doubt=float(doubt.mean()),
    )


def p_value(measured: Outcome, form: Array) -> float:
    """Test that the cell means have no part in the space which the quadratic `form` measures."""
    variance, freedom = _error(measured, np.diag(form)[None, :])
    statistic = np.trace(measured.means.T @ form @ measured.means) / variance[0]
    ranks = min(
        (np.diag(form) @ each) ** 2 / (each @ form**2 @ each)
        for each in (measured.own, measured.pooled)
    )
    return float(special.fdtrc(ranks * measured.dimensions, freedom[0], max(statistic, 0)))


def estimate(measured: Outcome, contrasts: Array) -> Estimates:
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


def _error(measured: Outcome, weights: Array) -> tuple[Array, Array]:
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
