"""What a grid of beings and prompts can tell apart, whichever of its cells were run."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sieve.records.studies import Factor
from sieve.studies.analysis.inference import Array


class CellKey(NamedTuple):
    """A cell's being and prompt."""

    being: str
    prompt: str


@dataclass(frozen=True)
class Weighting:
    """A contrast as a weight for each cell. Of two names, it is the second minus the first."""

    weights: Array
    beings: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()


def is_confounded(places: list[CellKey]) -> bool:
    """Tell whether beings and prompts both vary, and one of them never varies alone."""
    beings = Counter(place.being for place in places)
    prompts = Counter(place.prompt for place in places)
    if len(beings) < 2 or len(prompts) < 2:
        return False
    return max(beings.values()) == 1 or max(prompts.values()) == 1


def forms(rounds: Mapping[CellKey, int]) -> dict[Factor, Array]:
    """Return the type II sum of squares, as a quadratic form, of each effect that can be tested."""
    root = np.sqrt(list(rounds.values()))[:, None]
    beings = root * _indicators([place.being for place in rounds])
    prompts = root * _indicators([place.prompt for place in rounds])
    additive = _projection(np.hstack([beings, prompts]))
    spaces: dict[Factor, Array] = {
        "prompt": additive - _projection(beings),
        "being": additive - _projection(prompts),
        "interaction": np.eye(len(rounds)) - additive,
    }
    return {name: root * space * root.T for name, space in spaces.items() if np.trace(space) > 0.5}


def weightings(rounds: Mapping[CellKey, int], factor: Factor) -> list[Weighting]:
    """Return the contrasts that make up an effect, each from cells that differ in nothing else."""
    sizes = np.array(list(rounds.values()), dtype=float)
    if factor == "being":
        turned = [CellKey(place.prompt, place.being) for place in rounds]
        return [Weighting(_mean(steps, sizes), beings=pair) for pair, steps in prompt_steps(turned)]
    pairs = prompt_steps(list(rounds))
    if factor == "prompt":
        return [Weighting(_mean(steps, sizes), prompts=pair) for pair, steps in pairs]
    return [each for pair, steps in pairs for each in _interactions(pair, steps, sizes)]


def prompt_steps(places: list[CellKey]) -> Iterator[tuple[tuple[str, str], dict[str, Array]]]:
    """Yield each pair of prompts, with the difference between them for each being that ran both."""
    cell = dict(zip(places, np.eye(len(places)), strict=True))
    for first, second in combinations(dict.fromkeys(place.prompt for place in places), 2):
        steps = {
            being: cell[CellKey(being, second)] - cell[CellKey(being, first)]
            for being, prompt in places
            if prompt == first and CellKey(being, second) in cell
        }
        if steps:
            yield (first, second), steps


def _interactions(
    pair: tuple[str, str], steps: dict[str, Array], sizes: Array
) -> Iterator[Weighting]:
    """Yield half of each being's step less the others'; in a 2×2, the diagonals' difference."""
    for being in list(steps)[1:] if len(steps) <= 2 else steps:
        others = {name: step for name, step in steps.items() if name != being}
        yield Weighting((steps[being] - _mean(others, sizes)) / 2, beings=(being,), prompts=pair)


def _mean(steps: dict[str, Array], sizes: Array) -> Array:
    """Average differences, each weighted by the precision that its rounds give it."""
    rows = np.array(list(steps.values()))
    mean: Array = np.average(rows, axis=0, weights=1 / (rows**2 @ (1 / sizes)))
    return mean


def _indicators(names: list[str]) -> Array:
    return np.array([[name == each for each in dict.fromkeys(names)] for name in names], float)


def _projection(columns: Array) -> Array:
    return columns @ np.linalg.pinv(columns, rcond=1e-10)
