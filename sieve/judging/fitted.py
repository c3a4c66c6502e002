"""The small fitted models in `weights/`, which `benchmarks/steps/fit.py` writes."""

from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from sieve.records.base import Record

Features = Mapping[str, float]
"""Named numbers. One that is left out is zero."""

WEIGHTS = Path(__file__).with_name("weights")
DEPTH = 4


class Classifier(Record):
    """Turns features into a probability for each class."""

    classes: tuple[str, ...]
    bias: tuple[float, ...]

    def predict(self, row: Features) -> dict[str, float]:
        """Return each class's probability."""
        scores = self._scores(row) + self.bias
        odds = np.exp(scores - scores.max())
        return dict(zip(self.classes, (odds / odds.sum()).round(4).tolist(), strict=True))

    def chance(self, row: Features) -> float:
        """Return the probability of `yes`, where the classes are yes and no."""
        return self.predict(row)["yes"]

    def _scores(self, row: Features) -> NDArray[np.float64]:
        raise NotImplementedError


class Linear(Classifier):
    """A logistic regression, for the many rare features that words make."""

    weights: dict[str, tuple[float, ...]]

    def _scores(self, row: Features) -> NDArray[np.float64]:
        known = [name for name in row if name in self.weights]
        weights = np.array([self.weights[name] for name in known]).reshape(-1, len(self.classes))
        scores: NDArray[np.float64] = np.array([row[name] for name in known]) @ weights
        return scores


class Trees(Classifier):
    """Boosted decision trees, for a few dozen measures. Each has `DEPTH` full levels."""

    features: tuple[str, ...]
    splits: tuple[tuple[int, ...], ...]
    """For each tree, the feature that each fork reads, level by level."""
    thresholds: tuple[tuple[float, ...], ...]
    leaves: tuple[tuple[float, ...], ...]
    votes: tuple[int, ...]
    """The class that each tree speaks for."""

    def _scores(self, row: Features) -> NDArray[np.float64]:
        splits, thresholds, leaves, votes = self._arrays
        values = np.array([row.get(name, 0) for name in self.features], dtype=float)
        trees, forks = np.arange(len(votes)), np.zeros(len(votes), int)
        for _ in range(DEPTH):
            forks = 2 * forks + 1 + (values[splits[trees, forks]] > thresholds[trees, forks])
        reached = leaves[trees, forks - splits.shape[1]]
        return np.bincount(votes, reached, len(self.classes)).astype(float)

    @cached_property
    def _arrays(self) -> list[NDArray[Any]]:
        return [np.array(each) for each in (self.splits, self.thresholds, self.leaves, self.votes)]


@cache
def model(name: str) -> Classifier:
    """Return a shipped model."""
    kinds: TypeAdapter[Linear | Trees] = TypeAdapter(Linear | Trees)
    return kinds.validate_json((WEIGHTS / f"{name}.json").read_bytes())
