"""What each cell of a comparison shows by itself: its mesh, its measures and its hypotheses."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import median
from typing import get_args

from sieve.records.exports import ExportedHypothesis, ExportedStudy, SourceSize
from sieve.records.protocol import Hypothesis
from sieve.records.rounds import Outcome
from sieve.records.studies import Cell, Estimate, Observation, Replication
from sieve.records.words import GENRES, SIGNATURES
from sieve.scoring.hypotheses import outcome_within
from sieve.studies.analysis.grid import Place
from sieve.studies.analysis.shares import Shares, no_surer_than

Rounds = Mapping[Place, Sequence[Observation]]


def genres_in(usable: Rounds) -> list[str]:
    """List the genres that any round has: Sieve's own first, in their usual order."""
    found = {genre for rounds in usable.values() for each in rounds for genre in each.mesh}
    return [*(genre for genre in GENRES if genre in found), *sorted(found - {*GENRES})]


def measures(usable: Rounds) -> dict[str, Shares]:
    """Return loss, accretion and each signature, where the rounds have them."""
    names = ("accretion", *(f"signature.{name}" for name in SIGNATURES))
    found = {"loss": Shares(usable, _loss)} | {
        name.removeprefix("signature."): Shares(usable, partial(_measure, name)) for name in names
    }
    return {name: shares for name, shares in found.items() if shares.means}


def describe(
    everything: Rounds,
    usable: Rounds,
    levels: Mapping[Place, Estimate],
    measured: Mapping[str, Shares],
    plan: ExportedStudy | None,
) -> list[Cell]:
    """Describe each cell. One that was not analysed has its plain survival for a level."""
    mesh = {genre: Shares(usable, partial(_genre, genre)) for genre in genres_in(usable)}
    levels = Shares(usable, _survival).means | {
        place: no_surer_than(sum(map(_claims, usable[place])), level)
        for place, level in levels.items()
    }
    bounded = (
        [(each, Shares(usable, partial(_bounded, each))) for each in plan.hypotheses]
        if plan
        else []
    )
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
                mesh={name: of.means[place] for name, of in mesh.items() if place in of.means},
                measures={
                    name: of.means[place] for name, of in measured.items() if place in of.means
                },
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


def _claims(observation: Observation) -> int:
    return sum(total for _, total in observation.mesh.values())


def _survival(observation: Observation) -> tuple[float, int]:
    claims = _claims(observation)
    return sum(survived for survived, _ in observation.mesh.values()) / claims, claims


def _loss(observation: Observation) -> tuple[float, int]:
    share, claims = _survival(observation)
    return 1 - share, claims


def _genre(genre: str, observation: Observation) -> tuple[float, int] | None:
    counts = observation.mesh.get(genre)
    return (counts[0] / counts[1], counts[1]) if counts else None


def _measure(name: str, observation: Observation) -> tuple[float, int] | None:
    share = observation.measures.get(name)
    return None if share is None else (share, _claims(observation))


def _bounded(hypothesis: ExportedHypothesis, observation: Observation) -> tuple[float, int] | None:
    """A difference runs from -1 to 1, so it is moved onto a share's range until it is estimated."""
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
