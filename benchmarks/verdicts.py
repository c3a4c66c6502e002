"""How often `sieve compare` is wrong, and how often right, on seeded studies of known truth.

    python benchmarks/verdicts.py [--studies 1000]

A verdict is false if it names an effect that is absent, or says `shared` when an effect is as large
as the margin. The run fails unless there are at most 6% false verdicts and at least 93% coverage,
except in the scenarios marked †, which show where the method falls short. The baseline counts every
claim as independent evidence.
"""

import argparse
import sys
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
from scipy import special

from sieve.records.studies import CompareResult, Observation
from sieve.records.words import GENRES
from sieve.studies.compare import compare
from sieve.studies.evidence import PooledEvidence

MESH = np.array([1.8, 1.1, 0.3, -0.3, -0.6, -1.0, 0.5, 0.0])
"""Each genre's survival in log odds: from 86% down to 27%."""
TILT = np.array([-1, -1, 1, 1, 1, 1, -1, -1]) / 2
GENRE_SPREAD = 0.3
NOT_FALSE = {
    "shared": {"shared"},
    "prompt": {"prompt"},
    "being": {"being"},
    "both": {"both", "prompt", "being"},
    "interaction": {"interaction", "both", "prompt", "being"},
}


@dataclass(frozen=True)
class Scenario:
    """A truth, in log odds, and a design. Tuples have a value for each cell."""

    name: str
    truth: str = "shared"
    rounds: int | tuple[int, ...] = 8
    spread: float | tuple[float, ...] = 0.6
    """Between rounds. In survival, 0.6 is a standard deviation of about 12 points."""
    claims: int | tuple[int, ...] = 30
    """In each genre of a round, on average."""
    prompt: float = 0
    shape: float = 0
    being: float = 0
    interaction: float = 0
    correlation: float = 0
    """Between successive rounds."""
    on_copies: bool = False
    """The rounds are a trial's, and known to be independent."""
    size: tuple[int, int] = (2, 2)
    held_to_bounds: bool = True

    @cached_property
    def centres(self) -> np.ndarray:
        """Log odds by being, prompt and genre."""
        being, prompt = (np.linspace(-0.5, 0.5, count) for count in self.size)
        being, prompt = being[:, None, None], prompt[None, :, None]
        shifts = self.being * being + (self.prompt + 2 * self.interaction * being) * prompt
        return MESH + shifts + 2 * self.shape * prompt * TILT

    @cached_property
    def means(self) -> np.ndarray:
        """True mean survival by being, prompt and genre."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(40)
        spread = np.hypot(self.each(self.spread), GENRE_SPREAD)[:, :, None, None]
        return special.expit(self.centres[..., None] + spread * nodes) @ (weights / weights.sum())

    def each(self, value: float | tuple[float, ...]) -> np.ndarray:
        """Return a setting by being and prompt."""
        return np.resize(value, self.size)


SCENARIOS = [
    Scenario("no effect, 2 rounds a cell", rounds=2),
    Scenario("no effect, 4 rounds", rounds=4),
    Scenario("no effect, 8 rounds"),
    Scenario("no effect, 4 rounds on copies", rounds=4, on_copies=True),
    Scenario("no effect, 8 rounds on copies", on_copies=True),
    Scenario("no effect, 20 rounds on copies", rounds=20, on_copies=True),
    Scenario("no effect, 5,000 claims a genre, twice the spread", claims=5000, spread=1.2),
    Scenario("no effect, genres often missing", claims=(30, 20, 10, 5, 2, 1, 1, 1), on_copies=True),
    Scenario("no effect, 3 to 12 rounds", rounds=(3, 12, 8, 5), on_copies=True),
    Scenario(
        "no effect, the smallest cell varies most",
        rounds=(4, 12, 12, 12),
        spread=(1.2, 0.4, 0.4, 0.4),
        on_copies=True,
    ),
    Scenario("no effect, 4 beings and 3 prompts", rounds=4, size=(4, 3), on_copies=True),
    Scenario(
        "no effect, 20 rounds correlated by 0.5", rounds=20, correlation=0.5, held_to_bounds=False
    ),
    Scenario("no effect, 8 rounds correlated by 0.5", correlation=0.5, held_to_bounds=False),
    Scenario("prompt 10 points, 20 rounds on copies", "prompt", 20, prompt=0.52, on_copies=True),
    Scenario("prompt 20 points, 4 rounds", "prompt", 4, prompt=1.04),
    Scenario("prompt 20 points, 8 rounds", "prompt", prompt=1.04),
    Scenario("prompt 20 points, 4 rounds on copies", "prompt", 4, prompt=1.04, on_copies=True),
    Scenario("prompt 20 points, 8 rounds on copies", "prompt", prompt=1.04, on_copies=True),
    Scenario("prompt changes shape alone by 10 points, 4 rounds", "prompt", 4, shape=0.52),
    Scenario("being 20 points, 8 rounds", "being", being=1.04),
    Scenario("both 30 points, 8 rounds", "both", prompt=1.6, being=1.6),
    Scenario(
        "both 30 points, 5,000 claims a genre, 20 rounds",
        "both",
        20,
        claims=5000,
        prompt=1.6,
        being=1.6,
    ),
    Scenario("interaction 20 points, 8 rounds", "interaction", interaction=1.04),
]


def draw(scenario: Scenario, random: np.random.Generator) -> list[Observation]:
    """Make one study's rounds."""
    observations = []
    for being, prompt in product(*map(range, scenario.size)):
        rounds = scenario.each(scenario.rounds)[being, prompt]
        luck = random.normal(size=rounds)
        for number in range(1, rounds):
            fresh = np.sqrt(1 - scenario.correlation**2) * luck[number]
            luck[number] = scenario.correlation * luck[number - 1] + fresh
        odds = random.normal(scenario.centres[being, prompt], GENRE_SPREAD, (rounds, len(GENRES)))
        odds += scenario.each(scenario.spread)[being, prompt] * luck[:, None]
        total = random.poisson(scenario.claims, odds.shape)
        counts = np.dstack([random.binomial(total, special.expit(odds)), total]).tolist()
        observations += [
            Observation(
                household="",
                being=str(being),
                prompt=str(prompt),
                round=str(number),
                mesh={genre: pair for genre, pair in zip(GENRES, row, strict=True) if pair[1]},
                successive=not scenario.on_copies,
            )
            for number, row in enumerate(counts)
        ]
    return observations


def covered(scenario: Scenario, comparison: CompareResult) -> tuple[list[bool], list[bool]]:
    """Say which intervals on the effects' level, and on their shape, hold the true value."""
    totals = [
        [each.mesh.get(g, (0, 0))[1] for g in comparison.genres] for each in comparison.observations
    ]
    mix = np.mean([np.divide(row, sum(row)) for row in totals], axis=0)
    means = scenario.means[:, :, [GENRES.index(genre) for genre in comparison.genres]]
    rounds = scenario.each(scenario.rounds)
    levels, shapes = [], []
    for contrast in (each for effect in comparison.effects for each in effect.contrasts):
        turned = not contrast.prompts
        first, second = map(int, contrast.beings if turned else contrast.prompts)
        cells, sizes = (means.swapaxes(0, 1), rounds.T) if turned else (means, rounds)
        steps = cells[:, second] - cells[:, first]
        weights = 1 / (1 / sizes[:, first] + 1 / sizes[:, second])
        true = np.average(steps, axis=0, weights=weights)
        if contrast.beings and contrast.prompts:
            own = int(contrast.beings[0])
            weights[own] = 0
            true = (steps[own] - np.average(steps, axis=0, weights=weights)) / 2
        levels.append(contrast.level.low <= true @ mix <= contrast.level.high)
        shapes += [
            each.low <= value - true @ mix <= each.high
            for each, value in zip(contrast.shape.values(), true, strict=True)
        ]
    return levels, shapes


def baseline_finds(observations: list[Observation]) -> bool:
    """Test the first two prompts by the usual test of two proportions, on all their claims."""
    (s1, n1), (s2, n2) = (
        np.sum(
            [pair for each in observations if each.prompt == p for pair in each.mesh.values()],
            axis=0,
        )
        for p in "01"
    )
    pooled = (s1 + s2) / (n1 + n2)
    return abs(s1 / n1 - s2 / n2) > 1.96 * np.sqrt(pooled * (1 - pooled) * (1 / n1 + 1 / n2))


def run(scenario: Scenario, studies: int, seed: int) -> bool:
    """Print one row; return whether it keeps to the bounds."""
    random = np.random.default_rng(seed)
    verdicts, levels, shapes, baseline = [], [], [], []
    for _ in range(studies):
        observations = draw(scenario, random)
        comparison = compare(PooledEvidence(observations))
        verdicts.append(comparison.verdict)
        of_level, of_shape = covered(scenario, comparison)
        levels += of_level
        shapes += of_shape
        baseline.append(baseline_finds(observations))
    false = np.mean([each not in {*NOT_FALSE[scenario.truth], "undecided"} for each in verdicts])
    right = np.mean([each == scenario.truth for each in verdicts])
    naive = f"{np.mean(baseline):.0%}" if scenario.truth in ("shared", "being") else ""
    mark = "" if scenario.held_to_bounds else " †"
    print(
        f"| {scenario.name}{mark} | {false:.1%} "
        f"| {np.mean(levels):.1%} | {np.mean(shapes):.1%} | {right:.0%} | {naive} |",
        flush=True,
    )
    return false <= 0.06 and min(np.mean(levels), np.mean(shapes)) >= 0.93


def main() -> None:
    """Run every scenario."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=1000, help="for each scenario")
    studies = parser.parse_args().studies
    print("| Truth and design | False | Level covered | Shape covered | Right | Baseline false |")
    print("|---|--:|--:|--:|--:|--:|")
    kept = [
        run(each, studies, seed) or not each.held_to_bounds for seed, each in enumerate(SCENARIOS)
    ]
    sys.exit(0 if all(kept) else 1)


if __name__ == "__main__":
    main()
