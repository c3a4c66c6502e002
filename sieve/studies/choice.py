"""Name the better prompt by one measure, and hold a prompt to that for CI."""

from collections import Counter
from collections.abc import Iterator
from itertools import permutations
from statistics import fmean

from sieve.records.errors import InputError
from sieve.records.studies import Cell, Choice, CompareResult, Contrast, Estimate
from sieve.records.words import SIGNATURES
from sieve.scoring.phrases import counted

_RULES = "survival.rule"


def choose(comparison: CompareResult, by: str | None = None) -> Choice | None:
    """Rank the prompts by a measure: by default the survival of rules, where there are any.

    A prompt is the better one if it beats each other, with a 95% interval that excludes zero.
    """
    measure = _measure(comparison, by)
    values = _means(comparison, measure)
    if len(values) < 2 or comparison.verdict == "confounded":
        return None
    sign = 1 if measure.startswith("survival") else -1
    leads = _least_leads(comparison, measure, sign)
    if comparison.effects and not any(values.values()):
        # What never happened has no interval, and no prompt is the worse for it.
        leads = dict.fromkeys(permutations(values, 2), 0.0) | leads

    def beating(bound: float) -> tuple[str, ...]:
        return tuple(
            prompt
            for prompt in values
            if all(leads.get((prompt, other), -1) > bound for other in values if other != prompt)
        )

    return Choice(
        measure=measure,
        values=dict(sorted(values.items(), key=lambda item: -sign * item[1])),
        better=next(iter(beating(0)), None),
        no_worse=beating(-comparison.margin),
    )


def gate(comparison: CompareResult, *, best: str | None, no_worse: str | None) -> Iterator[str]:
    """Yield each reason why a prompt is not shown to be the better one, or to be no worse."""
    named = [prompt for prompt in dict.fromkeys((best, no_worse)) if prompt is not None]
    for prompt in named:
        if prompt not in comparison.prompts:
            hint = f"The prompts are: {', '.join(comparison.prompts)}."
            raise InputError(f"There is no prompt called {prompt!r}.", hint=hint)
    if not named:
        return
    if wanted := sum(each.rounds for each in comparison.to_run):
        yield f"{counted(wanted, 'round is', 'rounds are')} still to run."
    failed = Counter(each.prompt for each in comparison.observations if each.left_out == "failed")
    fewest = min(failed[prompt] for prompt in comparison.prompts)
    for prompt in (prompt for prompt in named if failed[prompt] > fewest):
        yield f"{counted(failed[prompt], 'round')} failed under {prompt}, more than under another."
    choice = comparison.choice
    if choice is None:
        yield "These rounds cannot rank the prompts."
        return
    if best is not None and best != choice.better:
        rival = f": {choice.better} is" if choice.better else ""
        yield f"By {choice.measure}, {best} is not shown to be the better prompt{rival}."
    if no_worse is not None and no_worse not in choice.no_worse:
        yield (
            f"By {choice.measure}, {no_worse} is not shown to be within "
            f"{100 * comparison.margin:g} points of the best prompt."
        )


def _measure(comparison: CompareResult, by: str | None) -> str:
    """Return a measure's name as protocols spell it. A bare `detail` is the genre."""
    cells = comparison.cells
    known = {
        "survival": "survival",
        **{f"survival.{genre}": genre for cell in cells for genre in cell.mesh},
        **{name: name for cell in cells for name in cell.measures if name == "accretion"},
        **{f"signature.{n}": n for cell in cells for n in SIGNATURES if n in cell.measures},
    }
    if by is None:
        has_rules = all("rule" in cell.mesh for cell in cells if cell.rounds)
        return _RULES if has_rules else "survival"
    for name, short in known.items():
        if by.casefold() in (name.casefold(), short.casefold()):
            return name
    raise InputError(
        f"These rounds have no measure called {by!r}.", hint=f"Choose from: {', '.join(known)}."
    )


def _read(of: Cell | Contrast, measure: str) -> Estimate | None:
    family, _, name = measure.partition(".")
    if family != "survival":
        return of.measures.get(name or family)
    return of.mesh.get(name) if name else of.level


def _means(comparison: CompareResult, measure: str) -> dict[str, float]:
    """Return each prompt's mean over the beings that ran it."""
    found: dict[str, list[float]] = {}
    for cell in comparison.cells:
        if estimate := _read(cell, measure):
            found.setdefault(cell.prompt, []).append(estimate.value)
    return {prompt: round(fmean(values), 6) for prompt, values in found.items()}


def _least_leads(
    comparison: CompareResult, measure: str, sign: int
) -> dict[tuple[str, str], float]:
    """Return how far each prompt is ahead of each other at the least, by the 95% interval."""
    leads = {}
    for effect in (effect for effect in comparison.effects if effect.factor == "prompt"):
        for contrast in effect.contrasts:
            if (step := _read(contrast, measure)) is not None:
                first, second = contrast.prompts
                low, high = sorted(sign * (end or 0) for end in (step.low, step.high))
                leads[second, first], leads[first, second] = low, -high
    return leads
