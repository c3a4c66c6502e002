"""The effects of prompt, being and their interaction, and the rounds needed to find them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Literal

import numpy as np
from scipy import special

from sieve.records.errors import InputError
from sieve.records.studies import Conclusion, Contrast, Effect, Estimate, Factor, RoundsNeeded
from sieve.studies.analysis import grid, inference
from sieve.studies.analysis.grid import CellKey
from sieve.studies.analysis.inference import Array, CellMeans, Estimates, MeshCounts, Profiles

ALPHA = 0.05
CONFIDENCE = 1 - ALPHA
SHARE, DIFFERENCE, _DEPARTURE = (0, 1), (-1, 1), (-2, 2)
USUAL_EFFECT, USUAL_SPREAD = 0.2, 0.12

Aspect = Literal["level", "shape"]

_FEWEST_BEINGS = 3
_POWER = 0.8
_TESTS = 6
_EFFECTS = 3
_MOST_ROUNDS = 1000


@dataclass(frozen=True)
class GridAnalysis:
    """What the cells with at least two rounds show."""

    effects: tuple[Effect, ...]
    levels: dict[CellKey, Estimate]
    correlation: float
    """Between the levels of successive rounds."""
    general: bool
    """The prompts also differ when each being counts once, as a sample of beings."""


def analyse(
    cells: Mapping[CellKey, MeshCounts], genres: Sequence[str], margin: float
) -> GridAnalysis:
    """Test and estimate every effect that the cells allow; each has each genre in two rounds."""
    rounds = {place: len(counts.total) for place, counts in cells.items()}
    mix = inference.common_mix(list(cells.values()))
    rates = [inference.rates(counts) for counts in cells.values()]
    plain = _aspects(rates, mix)
    logits = _aspects([inference.log_odds(counts) for counts in cells.values()], mix)
    tested = _tests(grid.forms(rounds), plain, logits)
    departures = (np.eye(len(mix)) - mix[:, None]).T if len(mix) > 1 else ()
    shape = {
        genre: inference.cell_means(rates, departure[:, None])
        for genre, departure in zip(genres, departures, strict=False)
    }
    levels = intervals(inference.estimate(plain["level"], np.eye(len(cells))), SHARE)
    return GridAnalysis(
        effects=tuple(
            _effect(factor, p, grid.weightings(rounds, factor), plain["level"], shape, margin)
            for factor, p in tested.items()
        ),
        levels=dict(zip(cells, levels, strict=True)),
        correlation=plain["level"].correlation,
        general=_holds_across_beings(list(cells), rates, mix),
    )


def conclude(effects: Sequence[Effect], *, complete: bool) -> Conclusion:
    """Return the first verdict that holds. Only a `complete` grid can show a shared mesh."""
    found = {effect.factor for effect in effects if effect.found}
    if "interaction" in found:
        return "interaction"
    if found:
        return "both" if len(found) == 2 else found.pop()
    if complete and effects and all(effect.equivalent for effect in effects):
        return "shared"
    return "undecided"


def intervals(estimates: Estimates, span: tuple[int, int]) -> list[Estimate]:
    """Return the estimates as records; no interval reaches beyond what is possible."""
    reach = estimates.reach(CONFIDENCE)
    rows = np.column_stack([estimates.values, estimates.values - reach, estimates.values + reach])
    rows = rows.clip(*span).round(6) + 0.0  # Adding zero turns -0.0 to 0.0.
    return [Estimate(value=value, low=low, high=high) for value, low, high in rows.tolist()]


def plan(effect: float, spread: float, margin: float) -> RoundsNeeded:
    """Count the rounds that each cell needs to find a difference in level, or to rule one out.

    With n rounds in each of four cells, every effect has the standard error spread / sqrt(n).
    """
    if not all(0 < each <= 1 for each in (effect, spread, margin)):
        raise InputError(
            "The effect, the spread and the margin are shares of claims, above 0 and at most 1.",
            hint="For twenty points of survival, write 0.2.",
        )

    def finds(rounds: int) -> float:
        freedom = 4 * (rounds - 1)
        critical = special.stdtrit(freedom, 1 - ALPHA / _TESTS / 2)
        return 1 - _below(freedom, effect * sqrt(rounds) / spread, critical)

    def shows_shared(rounds: int) -> float:
        freedom = 4 * (rounds - 1)
        critical = special.stdtrit(freedom, 1 - ALPHA / 2)
        one = 1 - 2 * _below(freedom, margin * sqrt(rounds) / spread, critical)
        return max(one, 0) ** _EFFECTS

    def fewest(power: Callable[[int], float]) -> int | None:
        return next((n for n in range(2, _MOST_ROUNDS + 1) if power(n) >= _POWER), None)

    return RoundsNeeded(
        effect=effect,
        spread=spread,
        margin=margin,
        to_find=fewest(finds),
        to_show_shared=fewest(shows_shared),
    )


def _aspects(cells: Sequence[Profiles], mix: Array) -> dict[Aspect, CellMeans]:
    aspects: dict[Aspect, CellMeans] = {"level": inference.cell_means(cells, mix[:, None])}
    if len(mix) > 1:
        aspects["shape"] = inference.cell_means(cells, _shape_loadings(cells))
    return aspects


def _shape_loadings(cells: Sequence[Profiles]) -> Array:
    """Centre a profile, weighing genres by precision so that a rare one cannot drown the rest."""
    residuals = np.concatenate([cell.values - cell.values.mean(axis=0) for cell in cells])
    residuals -= residuals.mean(axis=1, keepdims=True)
    rounds, genres = residuals.shape
    observed = (residuals**2).sum() / ((rounds - len(cells)) * (genres - 1))
    gaps = np.mean([len(cell.values) / cell.seen for cell in cells], axis=0)
    chance = np.mean([cell.chance for cell in cells], axis=0)
    beyond_chance = max(observed - (chance * gaps).mean(), 0) / gaps.mean()
    precision = 1 / ((chance + beyond_chance) * gaps)
    loadings: Array = (np.eye(genres) - precision[:, None] / precision.sum()) * np.sqrt(precision)
    return loadings


def _tests(
    forms: Mapping[Factor, Array],
    plain: Mapping[Aspect, CellMeans],
    logits: Mapping[Aspect, CellMeans],
) -> dict[Factor, dict[Aspect, float]]:
    """Return Holm's p-values for the level and the shape of each effect.

    Near a floor or a ceiling, a mere shift looks like a change of shape, and two shifts look like
    an interaction. So those must show both in shares and in log odds.
    """
    raw: dict[tuple[Factor, Aspect], float] = {}
    for factor, form in forms.items():
        for aspect in plain:
            scales = (plain,) if aspect == "level" and factor != "interaction" else (plain, logits)
            raw[factor, aspect] = max(inference.p_value(scale[aspect], form) for scale in scales)
    adjusted = dict(zip(raw, inference.holm(list(raw.values())), strict=True))
    return {factor: {aspect: adjusted[factor, aspect] for aspect in plain} for factor in forms}


def _effect(
    factor: Factor,
    p_values: Mapping[Aspect, float],
    weightings: Sequence[grid.Weighting],
    level: CellMeans,
    shape: Mapping[str, CellMeans],
    margin: float,
) -> Effect:
    weights = np.array([each.weights for each in weightings]).reshape(-1, len(level.means))
    estimates = [inference.estimate(each, weights) for each in (level, *shape.values())]
    # All must pass, so they need no adjustment. The usual 90% intervals would spend the whole
    # error rate on a false `shared`, and leave none for a false effect.
    within = [abs(each.values) + each.reach(CONFIDENCE) < margin for each in estimates]
    return Effect(
        factor=factor,
        p_level=p_values["level"],
        p_shape=p_values.get("shape"),
        found=tuple(aspect for aspect, p in p_values.items() if p <= ALPHA),
        equivalent=bool(weightings) and bool(np.all(within)),
        contrasts=tuple(
            Contrast(
                beings=each.beings,
                prompts=each.prompts,
                level=of_level,
                shape=dict(zip(shape, of_shape, strict=True)),
            )
            for each, of_level, *of_shape in zip(
                weightings,
                intervals(estimates[0], DIFFERENCE),
                *(intervals(each, _DEPARTURE) for each in estimates[1:]),
                strict=True,
            )
        ),
    )


def _holds_across_beings(places: list[CellKey], cells: Sequence[Profiles], mix: Array) -> bool:
    """Test the step between two prompts with the being, not the round, as the unit."""
    means = np.array([cell.values.mean(axis=0) for cell in cells])
    chance = np.array([cell.chance / cell.seen for cell in cells])
    p_values = []
    for _, steps in grid.prompt_steps(places):
        if len(steps) >= _FEWEST_BEINGS:
            rows = np.array(list(steps.values()))
            seen = np.full(len(mix), float(len(rows)))
            beings = Profiles(rows @ means, seen, (rows**2 @ chance).mean(axis=0), successive=False)
            aspects = _aspects([beings], mix).values()
            p_values += [inference.p_value(aspect, np.ones((1, 1))) for aspect in aspects]
    return bool(p_values) and min(p_values) * len(p_values) <= ALPHA


def _below(freedom: int, centre: float, critical: float) -> float:
    """Return the noncentral t distribution function, which gives NaN far out in its tail."""
    chance = float(special.nctdtr(freedom, centre, critical))
    return chance if chance >= 0 else 0.0
