"""Put a comparison into plain sentences: its question, its answer, and who kept what."""

from collections.abc import Iterator, Sequence

from sieve.records.studies import Cell, CompareResult, Conclusion, Contrast, Effect, Estimate
from sieve.scoring.phrases import counted

_VERDICTS: dict[Conclusion, str] = {
    "confounded": "Prompt and being cannot be told apart: the beings did not run the same set of "
    "prompts. Run the missing cells.",
    "interaction": "What a prompt keeps depends on which being runs it.",
    "both": "What is kept depends on the prompt, and also on the being.",
    "prompt": "What is kept depends on the prompt.",
    "being": "What is kept depends on the being.",
    "shared": "No effect on how much is kept, or on which genres, is as large as the margin.",
    "undecided": "These rounds show neither a difference nor that there is none.",
}
_NOUNS = {
    "": "claim",
    "rule": "rule",
    "decision": "decision",
    "open": "open matter",
    "detail": "detail",
    "purpose": "purpose",
    "attribution": "attribution",
    "voice": "saying",
}
"""What one claim of a genre is called. The empty genre stands for all claims."""
_TENTHS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MOST_BEINGS = 3


def question(comparison: CompareResult) -> str:
    """Return the question that these cells can answer."""
    if len(comparison.beings) == 1:
        return "Is it the consolidation prompt that decides what this agent's memory keeps?"
    if len(comparison.prompts) == 1:
        return "Under one prompt, is it the being (the agent) that decides what a memory keeps?"
    return (
        "Does what a memory keeps depend on the consolidation prompt, or on the being (the agent)?"
    )


def statement(comparison: CompareResult, *, common_material: bool, general: bool) -> Iterator[str]:
    """Yield the verdict, who kept what, what remains open, and whom that holds for."""
    yield _VERDICTS[comparison.verdict]
    if comparison.verdict == "confounded":
        return
    if not comparison.effects:
        yield _why_untested(comparison)
        return
    found = {effect.factor: effect for effect in comparison.effects if effect.found}
    for effect in [found["interaction"]] if "interaction" in found else found.values():
        yield from _who_kept_what(comparison, effect)
    if comparison.verdict == "shared":
        kept = _in_ten([cell.level.value for cell in comparison.cells if cell.level], "")
        yield f"Each agent kept {kept}, under each prompt."
    yield from _what_remains(comparison)
    if found.keys() - {"prompt"} and not common_material:
        yield (
            "Nothing shows that the beings had common material, so an effect of the being is one "
            "of the being or its material."
        )
    if comparison.verdict != "undecided":
        yield _scope(comparison, general and "prompt" in found)


def _why_untested(comparison: CompareResult) -> str:
    if len(comparison.cells) < 2:
        return "There is only one cell. Run another prompt or another being."
    if sum(cell.rounds > 1 for cell in comparison.cells) > 1 and not comparison.genres:
        return "No genre has claims in two rounds of every cell, so the cells cannot be compared."
    return (
        "One round a cell says nothing of how much rounds vary, however many claims it has. "
        "Each cell needs two at the least."
    )


def _who_kept_what(comparison: CompareResult, effect: Effect) -> Iterator[str]:
    """Describe the effect's largest contrast, genre by genre."""
    if not effect.contrasts:
        return
    contrast = max(effect.contrasts, key=lambda each: each.size)
    cells = [cell for cell in comparison.cells if cell.rounds > 1]
    for genre in _telling(contrast, comparison.genres, overall=effect.factor != "interaction"):
        if effect.factor == "interaction":
            yield _by_both(cells, contrast, genre)
        else:
            yield _by_one(cells, contrast, genre)


def _telling(contrast: Contrast, tested: Sequence[str], *, overall: bool) -> list[str]:
    """Pick rules if they differ, else the widest gap; the widest the other way; and all claims."""
    clear = {
        g: step.value for g, step in contrast.mesh.items() if step.excludes_zero and g in tested
    }
    widest = sorted(clear, key=lambda genre: (genre != "rule", -abs(clear[genre])))
    opposite = [genre for genre in widest if clear[genre] * clear[widest[0]] < 0]
    genres = widest[:1] + opposite[:1]
    return [*genres, ""] if not genres or (overall and len(contrast.mesh) > 1) else genres


def _by_one(cells: Sequence[Cell], contrast: Contrast, genre: str) -> str:
    """Set two prompts side by side over the beings that ran both, or two beings likewise."""
    varied, held = ("prompt", "being") if contrast.prompts else ("being", "prompt")
    sides = {
        name: {getattr(c, held): _kept(c, genre) for c in cells if getattr(c, varied) == name}
        for name in contrast.prompts or contrast.beings
    }
    common = set.intersection(*map(set, sides.values()))
    shares = {name: [side[each] for each in common] for name, side in sides.items()}
    more, less = sorted(shares, key=lambda name: -sum(shares[name]))
    first, second = _side_by_side(shares[more], shares[less], genre)
    if contrast.prompts:
        who = {1: "the agent", 2: "both agents"}.get(len(common), f"all {len(common)} agents")
        said = f"{more} {who} kept {first}; under {less}, {second}"
    else:
        where = {1: min(common), 2: "both prompts"}.get(len(common), f"all {len(common)} prompts")
        said = f"{where}, {more} kept {first}; {less}, {second}"
    if genre:
        return f"Under {said}."
    doubt = " (no clear difference)" * (not contrast.level.excludes_zero)
    return f"Overall, under {said}{doubt}."


def _by_both(cells: Sequence[Cell], contrast: Contrast, genre: str) -> str:
    """Give the step between two prompts for the being that stands out, and for a few others."""
    kept = {(cell.being, cell.prompt): f"{_kept(cell, genre):.0%}" for cell in cells}
    one, other = contrast.prompts
    beings = dict.fromkeys([*contrast.beings, *(cell.being for cell in cells)])
    parts = [
        f"{being} kept {kept[being, one]} under {one} and {kept[being, other]} under {other}"
        for being in beings
        if (being, one) in kept and (being, other) in kept
    ]
    return f"Of {'the' if genre else 'all'} {_noun(genre)}s, {'; '.join(parts[:_MOST_BEINGS])}."


def _kept(cell: Cell, genre: str) -> float:
    return (cell.mesh.get(genre) or cell.level or Estimate(value=0)).value


def _noun(genre: str) -> str:
    return _NOUNS.get(genre, f"{genre} claim")


def _side_by_side(more: Sequence[float], less: Sequence[float], genre: str) -> tuple[str, str]:
    """Write two sets of shares in tenths, or in percent where tenths would blur the gap."""
    if not genre or min(map(_tenth, more)) - max(map(_tenth, less)) < 2:
        first, second = (_span([f"{share:.0%}" for share in sorted(each)]) for each in (more, less))
        return f"{first} of {'the' if genre else 'all'} {_noun(genre)}s", second
    first = _in_ten(more, genre)
    if not _tenth(max(less)):
        return first, "almost none" if max(less) else "none"
    return first, _tenths(less) + " in ten" * (not first.endswith(" in ten"))


def _in_ten(shares: Sequence[float], genre: str) -> str:
    if _tenth(min(shares)) == 10:
        return f"{'nearly ' * (min(shares) < 1)}every {_noun(genre)}"
    if not _tenth(max(shares)):
        return f"{'almost ' * (max(shares) > 0)}no {_noun(genre)}"
    return f"{_tenths(shares)} {_noun(genre)}{'s' * (_tenth(max(shares)) > 1)} in ten"


def _tenths(shares: Sequence[float]) -> str:
    low, high = _tenth(min(shares)), _tenth(max(shares))
    return _span([_TENTHS[low], _TENTHS[high]], " or " if high - low == 1 else " to ")


def _tenth(share: float) -> int:
    return int(10 * share + 0.5)


def _span(ordered: Sequence[str], joint: str = " to ") -> str:
    return joint.join(dict.fromkeys((ordered[0], ordered[-1])))


def _what_remains(comparison: CompareResult) -> Iterator[str]:
    points = f"{100 * comparison.margin:g} points"
    names = {"prompt": "the prompt", "being": "the being", "interaction": "their combination"}
    for effect in comparison.effects:
        if effect.found and effect.equivalent:
            yield f"The effect of {names[effect.factor]} is real, but under {points}."
    for equivalent, said in (
        (True, f"is under {points}"),
        (False, "is neither shown nor ruled out"),
    ):
        rest = [
            names[effect.factor]
            for effect in comparison.effects
            if not effect.found and effect.equivalent == equivalent
        ]
        if rest:
            yield f"Any effect of {' or '.join(rest)} {said}."


def _scope(comparison: CompareResult, general: bool) -> str:
    beings = counted(len(comparison.beings), "being")
    if len(comparison.beings) == 1:
        return "This holds for this one being, and says nothing of others."
    if len(comparison.prompts) == 1:
        return f"This holds for these {beings} under this one prompt."
    if general:
        return (
            f"The prompts still differ when each of the {beings} counts only once, so their "
            "average effect holds for beings in general, as far as these are a fair sample."
        )
    return f"This holds for these {beings} and these prompts, not for beings in general."
