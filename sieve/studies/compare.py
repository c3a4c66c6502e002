"""Is it the prompt or the being? A pure function from evidence to a comparison."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median_low

import numpy as np

from sieve.records.errors import InputError
from sieve.records.exports import MOST_PROMPTS
from sieve.records.studies import (
    DEFAULT_MARGIN,
    Comparison,
    Conclusion,
    Effect,
    Observation,
    Wanted,
)
from sieve.studies import cells, explanation
from sieve.studies.analysis import grid
from sieve.studies.analysis.effects import Analysis, analyse, conclude
from sieve.studies.analysis.grid import Place
from sieve.studies.analysis.profiles import Counts
from sieve.studies.analysis.shares import Shares
from sieve.studies.cells import Rounds
from sieve.studies.evidence import Evidence

_MOST = {"beings": 100, "prompts": MOST_PROMPTS, "cells": 400, "genres": 64}
_NOTHING = Analysis(effects=(), levels={}, correlation=0, general=False)


def compare(evidence: Evidence, margin: float | None = None) -> Comparison:
    """Compare the cells; `margin` takes the place of the study's."""
    margin = _margin(evidence, margin)
    everything = _by_cell(evidence.observations)
    usable = {
        place: used
        for place, rounds in everything.items()
        if (used := [each for each in rounds if not each.left_out])
    }
    beings = tuple(dict.fromkeys(place.being for place in everything))
    prompts = tuple(dict.fromkeys([*evidence.prompts, *(place.prompt for place in everything)]))
    found = cells.genres_in(usable)
    _check_size(beings=beings, prompts=prompts, cells=list(everything), genres=found)
    replicated = {place: rounds for place, rounds in usable.items() if len(rounds) > 1}
    genres = [genre for genre in found if _is_replicated(genre, replicated)]
    counts = {place: _counts(rounds, genres) for place, rounds in replicated.items() if genres}
    analysis = analyse(counts, genres, margin) if counts else _NOTHING
    verdict: Conclusion = (
        "confounded"
        if grid.is_confounded(list(usable))
        else conclude(analysis.effects, complete=len(counts) == len(beings) * len(prompts))
    )
    is_general = analysis.general and verdict == "prompt"
    measured = cells.measures(usable)
    comparison = Comparison(
        verdict=verdict,
        statement=(),
        scope="beings in general" if is_general else "these beings",
        study=evidence.name,
        margin=margin,
        beings=beings,
        prompts=prompts,
        genres=tuple(genres),
        cells=tuple(cells.describe(everything, usable, analysis.levels, measured, evidence.plan)),
        effects=tuple(_with_measures(effect, measured) for effect in analysis.effects),
        to_run=_to_run(beings, prompts, everything, usable, evidence),
        contributions=tuple(evidence.contributions),
        observations=tuple(each for rounds in everything.values() for each in rounds),
    )
    return comparison.replace(
        statement=tuple(explanation.statement(comparison, evidence, general=analysis.general)),
        caveats=tuple(explanation.caveats(comparison, evidence, analysis.correlation)),
    )


def _margin(evidence: Evidence, margin: float | None) -> float:
    if margin is None:
        return evidence.plan.margin if evidence.plan else DEFAULT_MARGIN
    if not 0 < margin <= 0.5:
        raise InputError(
            "The margin is a share of claims, above 0 and at most 0.5.",
            hint="For ten points of survival, write 0.1.",
        )
    return margin


def _by_cell(observations: Sequence[Observation]) -> dict[Place, list[Observation]]:
    """Group rounds by cell. One name in two households is two beings."""
    namesakes = Counter(being for _, being in {(e.household, e.being) for e in observations})
    grouped: dict[Place, list[Observation]] = {}
    for each in observations:
        names = (each.household, each.being) if namesakes[each.being] > 1 else (each.being,)
        being = "/".join(name.replace("\\", "\\\\").replace("/", "\\/") for name in names)
        rounds = grouped.setdefault(Place(being, each.prompt), [])
        rounds.append(each if each.mesh or each.left_out else each.replace(left_out="empty"))
    return dict(sorted(grouped.items()))


def _check_size(**things: Sequence[object]) -> None:
    for name, found in things.items():
        if len(found) > _MOST[name]:
            raise InputError(
                f"There are {len(found):,} {name}, and a comparison takes {_MOST[name]} at most.",
                hint="Check the columns, or compare them in parts.",
            )


def _is_replicated(genre: str, replicated: Rounds) -> bool:
    return bool(replicated) and all(
        sum(genre in each.mesh for each in rounds) > 1 for rounds in replicated.values()
    )


def _counts(rounds: Sequence[Observation], genres: Sequence[str]) -> Counts:
    table = np.array([[each.mesh.get(g, (0, 0)) for g in genres] for each in rounds], dtype=float)
    table = table[table[:, :, 1].any(axis=1)]
    return Counts(table[:, :, 0], table[:, :, 1], any(each.successive for each in rounds))


def _with_measures(effect: Effect, measured: Mapping[str, Shares]) -> Effect:
    found = {name: shares.contrasts(effect.factor) for name, shares in measured.items()}
    contrasts = []
    for contrast in effect.contrasts:
        key = (contrast.beings, contrast.prompts)
        measures = {name: of[key] for name, of in found.items() if key in of}
        contrasts.append(contrast.replace(measures=measures))
    return effect.replace(contrasts=tuple(contrasts))


def _to_run(
    beings: Sequence[str],
    prompts: Sequence[str],
    everything: Rounds,
    usable: Rounds,
    evidence: Evidence,
) -> tuple[Wanted, ...]:
    """A study's cells lack what it planned; others, if not yet replicated, what the rest have."""
    usual = max(2, median_low([len(rounds) for rounds in usable.values()] or [0]))

    def lacking(place: Place) -> int:
        if evidence.plan:
            return evidence.plan.rounds - cells.ended(everything.get(place, ()))
        have = len(usable.get(place, ()))
        return usual - have if have < 2 else 0

    return tuple(
        Wanted(being=being, prompt=prompt, rounds=rounds)
        for being in beings
        for prompt in prompts
        if (rounds := lacking(Place(being, prompt))) > 0
    )
