"""Describe each cell of a comparison: its survival by genre, its measures and its hypotheses."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from statistics import fmean, median
from typing import get_args

import numpy as np

from sieve.records.exports import ExportedHypothesis, ExportedStudy, SourceSize
from sieve.records.protocol import Hypothesis
from sieve.records.rounds import Outcome
from sieve.records.studies import Cell, Estimate, Factor, Observation, Replication
from sieve.records.words import GENRES, SIGNATURES
from sieve.scoring.hypotheses import outcome_within
from sieve.scoring.statistics import wilson
from sieve.studies.analysis import grid, inference
from sieve.studies.analysis.effects import CONFIDENCE, DIFFERENCE, SHARE, intervals
from sieve.studies.analysis.grid import CellKey

Rounds = Mapping[CellKey, Sequence[Observation]]

_Reading = Callable[[Observation], tuple[float, int] | None]
"""A round's share and the number of claims behind it, if the round has one."""


class Shares:
    """One share a round, such as a genre's survival: its mean in each cell that has it."""

    def __init__(self, cells: Rounds, reading: _Reading) -> None:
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
            series = []
            for place in self._rounds:
                share, claims = np.array(read[place], dtype=float).T[:, :, None]
                successive = any(each.successive for each in cells[place])
                series.append(
                    inference.rates(inference.MeshCounts(share * claims, claims, successive))
                )
            self._fit = inference.cell_means(series, np.ones((1, 1)))
            estimates = inference.estimate(self._fit, np.eye(len(series)))
            for place, estimate in zip(self._rounds, intervals(estimates, SHARE), strict=True):
                self.means[place] = _at_least_wilson(sum(n for _, n in read[place]), estimate)

    def contrasts(self, factor: Factor) -> dict[tuple[tuple[str, ...], tuple[str, ...]], Estimate]:
        """Return an effect's contrasts, by the names in them."""
        weightings = grid.weightings(self._rounds, factor) if self._rounds else []
        if not weightings:
            return {}
        weights = np.array([each.weights for each in weightings])
        estimates = intervals(inference.estimate(self._fit, weights), DIFFERENCE)
        return {(w.beings, w.prompts): each for w, each in zip(weightings, estimates, strict=True)}


def genres_in(usable: Rounds) -> list[str]:
    """List the genres that any round has: Sieve's own first, in their usual order."""
    found = {genre for rounds in usable.values() for each in rounds for genre in each.mesh}
    return [*(genre for genre in GENRES if genre in found), *sorted(found - {*GENRES})]


def mesh(usable: Rounds) -> dict[str, Shares]:
    """Return the survival of each genre."""
    return {genre: Shares(usable, partial(_genre, genre)) for genre in genres_in(usable)}


def measures(usable: Rounds) -> dict[str, Shares]:
    """Return loss, accretion and each signature, where the rounds have them."""
    names = ("accretion", *(f"signature.{name}" for name in SIGNATURES))
    found = {"loss": Shares(usable, lambda each: (1 - _survival(each)[0], _claims(each)))} | {
        name.removeprefix("signature."): Shares(usable, partial(_measure, name)) for name in names
    }
    return {name: shares for name, shares in found.items() if shares.means}


def describe(
    everything: Rounds,
    usable: Rounds,
    levels: Mapping[CellKey, Estimate],
    by_genre: Mapping[str, Shares],
    measured: Mapping[str, Shares],
    plan: ExportedStudy | None,
) -> list[Cell]:
    """Describe each cell. One that was not analysed has its plain survival for a level."""
    levels = Shares(usable, _survival).means | {
        place: _at_least_wilson(sum(map(_claims, usable[place])), level)
        for place, level in levels.items()
    }
    hypotheses = plan.hypotheses if plan else ()
    bounded = [(each, Shares(usable, partial(_bounded, each))) for each in hypotheses]
    cells = []
    for place, rounds in everything.items():
        used = usable.get(place, ())
        ratios = [each.compression for each in used if each.compression is not None]
        sizes = {each.source_size for each in used}
        is_due = plan is not None and ended(rounds) >= plan.rounds
        cells.append(
            Cell(
                being=place.being,
                prompt=place.prompt,
                rounds=len(used),
                left_out=dict(Counter(each.left_out for each in rounds if each.left_out)),
                level=levels.get(place),
                mesh=_means_at(place, by_genre),
                measures=_means_at(place, measured),
                compression=float(f"{median(ratios):.2g}") if ratios else None,
                source_sizes=tuple(size for size in get_args(SourceSize) if size in sizes),
                hypotheses=tuple(
                    _replication(each, of.means.get(place), is_due) for each, of in bounded
                ),
            )
        )
    return cells


def ended(rounds: Sequence[Observation]) -> int:
    """Count the rounds that a trial will not run again."""
    return sum(each.left_out not in ("abandoned", "unfinished") for each in rounds)


def _at_least_wilson(claims: int, estimate: Estimate) -> Estimate:
    """Widen an interval to Wilson's: rounds of all zeros agree, and yet rule little out."""
    low, high = (round(each, 6) for each in wilson(estimate.value * claims, claims, CONFIDENCE))
    return estimate.replace(low=min(low, estimate.low or 0), high=max(high, estimate.high or 0))


def _means_at(place: CellKey, shares: Mapping[str, Shares]) -> dict[str, Estimate]:
    return {name: of.means[place] for name, of in shares.items() if place in of.means}


def _claims(observation: Observation) -> int:
    return sum(total for _, total in observation.mesh.values())


def _survival(observation: Observation) -> tuple[float, int]:
    claims = _claims(observation)
    return sum(survived for survived, _ in observation.mesh.values()) / claims, claims


def _genre(genre: str, observation: Observation) -> tuple[float, int] | None:
    counts = observation.mesh.get(genre)
    return (counts[0] / counts[1], counts[1]) if counts else None


def _measure(name: str, observation: Observation) -> tuple[float, int] | None:
    share = observation.measures.get(name)
    return None if share is None else (share, _claims(observation))


def _bounded(hypothesis: ExportedHypothesis, observation: Observation) -> tuple[float, int] | None:
    """Read a hypothesis's measure. A difference, from -1 to 1, is rescaled to run from 0 to 1."""
    first = _measure(hypothesis.measure, observation)
    if first is None or hypothesis.minus is None:
        return first
    second = observation.measures.get(hypothesis.minus)
    return None if second is None else ((first[0] - second + 1) / 2, first[1])


def _replication(
    hypothesis: ExportedHypothesis, estimate: Estimate | None, is_due: bool
) -> Replication:
    if estimate and hypothesis.minus:
        estimate = Estimate(**{k: round(2 * v - 1, 6) for k, v in estimate if v is not None})
    outcome: Outcome = "inconclusive" if is_due else "deferred"
    if is_due and estimate and estimate.low is not None and estimate.high is not None:
        bound = Hypothesis(id="", statement="", **hypothesis.model_dump())
        outcome = outcome_within(bound, estimate.low, estimate.high)
    return Replication(hypothesis=hypothesis, outcome=outcome, estimate=estimate)
