"""A comparison's verdict, whom it holds for, and its limits, in plain words."""

from collections import Counter
from collections.abc import Iterator

from sieve.records.studies import Comparison, Conclusion
from sieve.studies.evidence import Evidence

_VERDICTS: dict[Conclusion, str] = {
    "confounded": "Prompt and being cannot be told apart: the beings did not run the same set of "
    "prompts. Run the missing cells.",
    "interaction": "What a prompt does to the mesh depends on which being runs it.",
    "both": "The mesh depends on the prompt, and also on the being.",
    "prompt": "The mesh depends on the prompt.",
    "being": "The mesh depends on the being.",
    "shared": "The mesh is shared: no effect on its level or its shape is as large as the margin.",
    "undecided": "These rounds show neither a difference nor that there is none.",
}
_MUCH_UNJUDGED = 0.1
_NOTABLE_CORRELATION = 0.3


def statement(comparison: Comparison, evidence: Evidence, *, general: bool) -> Iterator[str]:
    """Yield the verdict, what each effect came to, and whom that holds for."""
    yield _VERDICTS[comparison.verdict]
    if comparison.verdict == "confounded":
        return
    if not comparison.effects:
        yield _why_untested(comparison)
        return
    yield " ".join(_effects(comparison))
    found = {effect.factor for effect in comparison.effects if effect.found}
    if found - {"prompt"} and not (evidence.plan and evidence.plan.common_material):
        yield (
            "Nothing shows that the beings had common material, so an effect of the being is one "
            "of the being or its material."
        )
    if comparison.verdict != "undecided":
        yield _scope(comparison, general and "prompt" in found)


def caveats(comparison: Comparison, evidence: Evidence, correlation: float) -> Iterator[str]:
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


def _why_untested(comparison: Comparison) -> str:
    if len(comparison.cells) < 2:
        return "There is only one cell. Run another prompt or another being."
    if sum(cell.rounds > 1 for cell in comparison.cells) > 1 and not comparison.genres:
        return "No genre has claims in two rounds of every cell, so the cells cannot be compared."
    return (
        "One round a cell says nothing of how much rounds vary, however many claims it has. "
        "Each cell needs two at the least."
    )


def _effects(comparison: Comparison) -> Iterator[str]:
    points = f"{100 * comparison.margin:g} points"
    for effect in comparison.effects:
        if effect.found:
            small = f", though by less than {points}" if effect.equivalent else ""
            yield f"The {effect.factor} changes the mesh's {' and '.join(effect.found)}{small}."
    for equivalent, said in (
        (True, f"is under {points}"),
        (False, "is neither shown nor ruled out"),
    ):
        rest = [
            f"the {effect.factor}"
            for effect in comparison.effects
            if not effect.found and effect.equivalent == equivalent
        ]
        if rest:
            yield f"Any effect of {' or '.join(rest)} {said}."


def _scope(comparison: Comparison, general: bool) -> str:
    beings = len(comparison.beings)
    if beings == 1:
        return "This holds for this one being, and says nothing of others."
    if len(comparison.prompts) == 1:
        return f"This holds for these {beings} beings under this one prompt."
    if general:
        return (
            f"The prompts still differ when each of the {beings} beings counts only once, so their "
            "average effect holds for beings in general, as far as these are a fair sample."
        )
    return f"This holds for these {beings} beings and these prompts, not for beings in general."


def _missing(comparison: Comparison) -> Iterator[str]:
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


def _dependence(comparison: Comparison, correlation: float) -> Iterator[str]:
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
