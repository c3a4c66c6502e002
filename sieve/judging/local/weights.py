"""The fitted part of the local judge: small logistic models over an item's measures."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from sieve.records.base import Record

Measures = Mapping[str, float]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


class Logistic(Record):
    """A bias, and a weight for each feature. A feature is a measure, or a product like `a*b`."""

    bias: float
    weights: dict[str, float]

    def __call__(self, measures: Measures) -> float:
        """Return the probability."""
        terms = (weight * feature(name, measures) for name, weight in self.weights.items())
        return (1 + math.tanh((self.bias + sum(terms)) / 2)) / 2


class Weights(Record):
    """What `benchmarks/judge_fit.py` writes."""

    present_by_gist: Logistic
    """Before the large model is asked."""
    present: Logistic
    contradicted: Logistic
    partial: Logistic
    """Against absent."""


def feature(name: str, measures: Measures) -> float:
    """Return a feature's value."""
    return math.prod(measures[factor] for factor in name.split("*"))


@cache
def fitted() -> Weights:
    """Return the shipped weights."""
    return Weights.from_bytes(WEIGHTS_FILE.read_bytes())
