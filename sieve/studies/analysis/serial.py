"""How much less a being's successive rounds tell than as many independent ones.

Rounds are taken to follow a first-order autoregression. A few rounds say little about its
correlation, and the best-fitting value swings wildly, so every value is weighed by its restricted
likelihood instead.
"""

from collections.abc import Sequence

import numpy as np

from sieve.studies.analysis.profiles import Array

CORRELATIONS = np.linspace(0, 0.9, 10)
# Expect a moderate correlation: leaning on independence gives false verdicts where rounds do depend
# on each other, and a flat prior lets a chance pattern in four rounds hide even a huge effect.
_PRIOR = np.array([0.15, 0.1, 0.15, 0.2, 0.2, 0.15, 0.04, 0.007, 0.002, 0.001])


def belief(series: Sequence[Array], dimensions: float) -> Array:
    """Return the weight of each of `CORRELATIONS`, given each cell's rounds in order."""
    evidence = dimensions * sum((_log_likelihood(each) for each in series), np.zeros(len(_PRIOR)))
    weights: Array = _PRIOR * np.exp(evidence - evidence.max())
    return weights / float(weights.sum())


def inflation(rounds: int, weights: Array) -> tuple[float, float]:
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
    """With the cell's own mean and variance integrated out."""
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
