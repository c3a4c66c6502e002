"""One share a round, such as a genre's survival or accretion: its means and their differences."""

from collections.abc import Callable, Mapping, Sequence
from statistics import fmean

import numpy as np

from sieve.records.studies import Estimate, Factor, Observation
from sieve.scoring.intervals import wilson
from sieve.studies.analysis import grid, inference, profiles
from sieve.studies.analysis.effects import CONFIDENCE, DIFFERENCE, SHARE, intervals
from sieve.studies.analysis.grid import Place

Reading = Callable[[Observation], tuple[float, int] | None]
"""A round's share and the number of claims behind it, if the round has one."""


class Shares:
    """One share, in every cell that has it."""

    def __init__(self, cells: Mapping[Place, Sequence[Observation]], reading: Reading) -> None:
        read = {
            place: [value for each in rounds if (value := reading(each))]
            for place, rounds in cells.items()
        }
        self.means = {
            place: Estimate(value=round(fmean(share for share, _ in values), 6))
            for place, values in read.items()
            if values
        }
        self._rounds = {place: len(values) for place, values in read.items() if len(values) > 1}
        if self._rounds:
            series = [_profiles(read[place], cells[place]) for place in self._rounds]
            self._outcome = inference.outcome(series, np.ones((1, 1)))
            estimates = inference.estimate(self._outcome, np.eye(len(series)))
            for place, estimate in zip(self._rounds, intervals(estimates, SHARE), strict=True):
                self.means[place] = no_surer_than(
                    sum(claims for _, claims in read[place]), estimate
                )

    def contrasts(self, factor: Factor) -> dict[tuple[tuple[str, ...], tuple[str, ...]], Estimate]:
        """Return an effect's contrasts, by the names in them; none for what never happened."""
        weightings = grid.weightings(self._rounds, factor) if self._rounds else []
        if not weightings or not any(mean.value for mean in self.means.values()):
            return {}
        weights = np.array([each.weights for each in weightings])
        estimates = intervals(inference.estimate(self._outcome, weights), DIFFERENCE)
        return {(w.beings, w.prompts): each for w, each in zip(weightings, estimates, strict=True)}


def no_surer_than(claims: int, estimate: Estimate) -> Estimate:
    """Widen an interval to Wilson's: rounds of all zeros agree, and yet rule little out."""
    low, high = (round(each, 6) for each in wilson(estimate.value * claims, claims, CONFIDENCE))
    return estimate.replace(low=min(low, estimate.low or 0), high=max(high, estimate.high or 0))


def _profiles(
    values: Sequence[tuple[float, int]], rounds: Sequence[Observation]
) -> profiles.Profiles:
    share, claims = np.array(values, dtype=float).T[:, :, None]
    successive = any(each.successive for each in rounds)
    return profiles.rates(profiles.Counts(share * claims, claims, successive))
