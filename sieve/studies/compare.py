"""Compare pooled rounds: does survival depend on the prompt, the being, or both?"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import median_low

import numpy as np

from sieve.records.errors import InputError
from sieve.records.exports import MOST_PROMPTS
from sieve.records.studies import (
    DEFAULT_MARGIN,
    CompareResult,
    Conclusion,
    Effect,
    Observation,
    Wanted,
)
from sieve.studies import cells
from sieve.studies.analysis import grid
from sieve.studies.analysis.effects import GridAnalysis, analyse, conclude
from sieve.studies.analysis.grid import CellKey
from sieve.studies.analysis.inference import MeshCounts
from sieve.studies.cells import Rounds, Shares
from sieve.studies.choice import choose
from sieve.studies.evidence import PooledEvidence
from sieve.studies.statement import question, statement

_MOST = {"beings": 100, "prompts": MOST_PROMPTS, "cells": 400, "genres": 64}
_NOTHING = GridAnalysis(effects=(), levels={}, correlation=0, general=False)
_MUCH_UNJUDGED = 0.1
_NOTABLE_CORRELATION = 0.3


def compare(
    evidence: PooledEvidence, margin: float | None = None, by: str | None = None
) -> CompareResult:
    """Compare the cells, and rank the prompts `by` a measure. `margin` replaces the study's."""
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
    by_genre, measured = cells.mesh(usable), cells.measures(usable)
    plan = evidence.plan
    described = cells.describe(everything, usable, analysis.levels, by_genre, measured, plan)
    comparison = CompareResult(
        verdict=verdict,
        statement=(),
        scope="beings in general" if is_general else "these beings",
        study=evidence.name,
        memories=plan.memories if plan else 1,
        margin=margin,
        beings=beings,
        prompts=prompts,
        genres=tuple(genres),
        cells=tuple(
            c.replace(sizes=evidence.sizes.get(CellKey(c.being, c.prompt))) for c in described
        ),
        effects=tuple(_with_differences(each, by_genre, measured) for each in analysis.effects),
        losses=tuple(evidence.losses),
        judges=tuple(evidence.judges),
        to_run=_to_run(beings, prompts, everything, usable, evidence),
        contributions=tuple(evidence.contributions),
        observations=tuple(each for rounds in everything.values() for each in rounds),
    )
    common = bool(plan and plan.common_material)
    return comparison.replace(
        question=question(comparison),
        statement=tuple(statement(comparison, common_material=common, general=analysis.general)),
        choice=choose(comparison, by),
        caveats=tuple(_caveats(comparison, evidence, analysis.correlation)),
    )


def _margin(evidence: PooledEvidence, margin: float | None) -> float:
    if margin is None:
        return evidence.plan.margin if evidence.plan else DEFAULT_MARGIN
    if not 0 < margin <= 0.5:
        raise InputError(
            "The margin is a share of claims, above 0 and at most 0.5.",
            hint="For ten points of survival, write 0.1.",
        )
    return margin


def _by_cell(observations: Sequence[Observation]) -> dict[CellKey, list[Observation]]:
    """Group rounds by cell. One name in two households is two beings."""
    namesakes = Counter(being for _, being in {(e.household, e.being) for e in observations})
    grouped: dict[CellKey, list[Observation]] = {}
    for each in observations:
        names = (each.household, each.being) if namesakes[each.being] > 1 else (each.being,)
        being = "/".join(name.replace("\\", "\\\\").replace("/", "\\/") for name in names)
        rounds = grouped.setdefault(CellKey(being, each.prompt), [])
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
    seen = [sum(genre in each.mesh for each in rounds) for rounds in replicated.values()]
    return min(seen, default=0) > 1


def _counts(rounds: Sequence[Observation], genres: Sequence[str]) -> MeshCounts:
    table = np.array([[each.mesh.get(g, (0, 0)) for g in genres] for each in rounds], dtype=float)
    table = table[table[:, :, 1].any(axis=1)]
    return MeshCounts(table[:, :, 0], table[:, :, 1], any(each.successive for each in rounds))


def _with_differences(
    effect: Effect, by_genre: Mapping[str, Shares], measured: Mapping[str, Shares]
) -> Effect:
    """Give each contrast its plain difference in each genre, and in each measure that occurs."""
    happened = {n: of for n, of in measured.items() if any(m.value for m in of.means.values())}
    mesh, measures = (
        {name: shares.contrasts(effect.factor) for name, shares in group.items()}
        for group in (by_genre, happened)
    )
    contrasts = []
    for contrast in effect.contrasts:
        key = (contrast.beings, contrast.prompts)
        contrasts.append(
            contrast.replace(
                mesh={name: of[key] for name, of in mesh.items() if key in of},
                measures={name: of[key] for name, of in measures.items() if key in of},
            )
        )
    return effect.replace(contrasts=tuple(contrasts))


def _to_run(
    beings: Sequence[str],
    prompts: Sequence[str],
    everything: Rounds,
    usable: Rounds,
    evidence: PooledEvidence,
) -> tuple[Wanted, ...]:
    """List the missing rounds: those that a study planned, or else enough to match other cells."""
    usual = max(2, median_low([len(rounds) for rounds in usable.values()] or [0]))

    def lacking(place: CellKey) -> int:
        if evidence.plan:
            return evidence.plan.rounds - cells.ended(everything.get(place, ()))
        have = len(usable.get(place, ()))
        return usual - have if have < 2 else 0

    return tuple(
        Wanted(being=being, prompt=prompt, rounds=rounds)
        for being in beings
        for prompt in prompts
        if (rounds := lacking(CellKey(being, prompt))) > 0
    )


def _caveats(
    comparison: CompareResult, evidence: PooledEvidence, correlation: float
) -> Iterator[str]:
    """Yield whatever limits the comparison."""
    yield from evidence.caveats
    plan = evidence.plan
    if plan and comparison.margin != plan.margin:
        yield f"The margin is not the preregistered {plan.margin:g}, so this is exploratory."
    if plan and comparison.to_run:
        yield "The planned rounds are not all run. The error rate holds for one look, at the end."
    elif comparison.effects and comparison.to_run:
        yield "Cells with fewer than two rounds are in no test, and might change the verdict."
    yield from _missing(comparison)
    yield from _dependence(comparison, correlation)


def _missing(comparison: CompareResult) -> Iterator[str]:
    left_out = Counter(each.left_out for each in comparison.observations if each.left_out)
    if left_out:
        listed = ", ".join(f"{count} {reason}" for reason, count in left_out.most_common())
        bias = " The rounds that did not fail may flatter their cells." * ("failed" in left_out)
        yield f"Rounds counted but not analysed: {listed}.{bias}"
    if "unverified" in left_out:
        yield "An unverified round's text is erased, and nobody countersigned its counts."
    genres = dict.fromkeys(genre for cell in comparison.cells for genre in cell.mesh)
    if comparison.genres and (thin := [g for g in genres if g not in comparison.genres]):
        yield f"In no test, as some cell has them in fewer than two rounds: {', '.join(thin)}."
    unjudged = sum(each.unjudged for each in comparison.observations)
    decided = sum(total for each in comparison.observations for _, total in each.mesh.values())
    if unjudged > _MUCH_UNJUDGED * (unjudged + decided):
        share = unjudged / (unjudged + decided)
        yield f"{share:.0%} of the old claims were unsure or unscored, and are in no figure."


def _dependence(comparison: CompareResult, correlation: float) -> Iterator[str]:
    used = [each for each in comparison.observations if not each.left_out]
    if not comparison.effects or not any(each.successive for each in used):
        return
    if correlation >= _NOTABLE_CORRELATION:
        yield (
            f"Successive rounds resemble each other (a correlation of about {correlation:.1f}), "
            "so they count for less, and the intervals are wider."
        )
    yield (
        "A being's successive rounds may depend on each other. That is allowed for, but a slow "
        "drift can still pass for an effect. A trial on copies has no such doubt."
    )
