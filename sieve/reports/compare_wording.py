"""The phrases and sections that every form of a comparison shares."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil, floor

from sieve.records.exports import ExportedHypothesis
from sieve.records.studies import Cell, Comparison, Contrast, Contribution, Effect, Estimate
from sieve.records.words import SIGNATURES
from sieve.reports.sections import Entry, Section, Tone
from sieve.reports.wording import percent
from sieve.scoring.phrases import counted

HEADLINES = {
    "confounded": "Prompt and being are confounded",
    "interaction": "It is the two together",
    "both": "It is both the prompt and the being",
    "prompt": "It is the prompt",
    "being": "It is the being",
    "shared": "The mesh is shared",
    "undecided": "It is undecided",
}
EFFECTS_NOTE = (
    "Differences are in points of survival, with 95% intervals over rounds. Level is survival at "
    "one mix of genres; shape is how far each genre lies from the level. The p-values are "
    "adjusted for all the tests together; the intervals are not."
)
_TONES: dict[str, Tone] = {"confirmed": "good", "refuted": "bad"}
_MOST_CONTRASTS = 6
_MOST_LISTED = 24


def share(estimate: Estimate | None) -> str:
    """Write a share and its interval."""
    if estimate is None:
        return "–"
    if estimate.low is None or estimate.high is None:
        return percent(estimate.value)
    return f"{percent(estimate.value)} ({floor(100 * estimate.low)} to {ceil(100 * estimate.high)})"


def points(estimate: Estimate) -> str:
    """Write a difference and its interval, in points."""
    value, low, high = (
        f"{round(100 * (each or 0)):+d}".replace("-", "−").replace("+0", "0")
        for each in (estimate.value, estimate.low, estimate.high)
    )
    return value if estimate.low is None else f"{value} ({low} to {high})"


def named(contrast: Contrast) -> str:
    """Say what a contrast compares."""
    if contrast.beings and contrast.prompts:
        first, second = contrast.prompts
        return f"{second} − {first}, for {contrast.beings[0]} against the rest, halved"
    first, second = contrast.beings or contrast.prompts
    return f"{second} − {first}"


def largest(effect: Effect) -> list[Contrast]:
    """Return the contrasts to show: all of a small grid's, and the largest of a large one's."""

    def size(contrast: Contrast) -> float:
        return max(abs(each.value) for each in (contrast.level, *contrast.shape.values()))

    return sorted(effect.contrasts, key=size, reverse=True)[:_MOST_CONTRASTS]


def tested(effect: Effect) -> str:
    """Write an effect's p-values, and say so if not all its contrasts are shown."""
    tests = {"Level": effect.p_level, "shape": effect.p_shape}
    said = ", ".join(f"{name} {_p(p)}" for name, p in tests.items() if p is not None)
    if len(effect.contrasts) > _MOST_CONTRASTS:
        return f"{said}. The largest {_MOST_CONTRASTS} of {len(effect.contrasts):,} differences."
    return f"{said}."


def span(comparison: Comparison) -> tuple[float, float]:
    """Return one scale for every chart of differences, wide enough for their intervals."""
    contrasts = [contrast for effect in comparison.effects for contrast in largest(effect)]
    shown = [e for c in contrasts for e in (c.level, *c.shape.values(), *c.measures.values())]
    reach = max(comparison.margin, *(max(-(each.low or 0), each.high or 0) for each in shown))
    return -reach, reach


def _stands_out(estimate: Estimate) -> bool:
    """Tell whether a difference's interval leaves out zero."""
    return (estimate.low or 0) > 0 or (estimate.high or 0) < 0


def facts(cell: Cell) -> Iterator[str]:
    """Yield what a cell shows besides its mesh."""
    for name in ("loss", "accretion"):
        if name in cell.measures:
            yield f"{name} {share(cell.measures[name])}"
    for name in SIGNATURES:
        if name in cell.measures and cell.measures[name].value:
            yield f"{name} signature {percent(cell.measures[name].value)}"
    if cell.compression is not None:
        yield f"compression {cell.compression:g}"
    if cell.source_sizes == ("none",):
        yield "no source"
    elif cell.source_sizes:
        yield f"source {', '.join(cell.source_sizes)}"


def rounds(cell: Cell) -> str:
    """Count a cell's rounds, with those that are not analysed."""
    others = [f"{number} {reason}" for reason, number in cell.left_out.items()]
    return ", ".join([counted(cell.rounds, "round"), *others])


def effects(comparison: Comparison) -> Section:
    """List each effect's tests and differences."""
    entries = []
    for effect in comparison.effects:
        entries.append(
            Entry(effect.factor, tested(effect), tone="warn" if effect.found else "plain")
        )
        entries += [_contrast(effect, contrast) for contrast in largest(effect)]
    return Section("Effects, in points, with 95% intervals", entries=tuple(entries))


def hypotheses(comparison: Comparison) -> Section:
    """List how each of the study's hypotheses came out, cell by cell."""
    entries = []
    for results in zip(*(cell.hypotheses for cell in comparison.cells), strict=True):
        outcomes = list(dict.fromkeys(result.outcome for result in results))
        label = outcomes[0] if len(outcomes) == 1 else "mixed"
        cells = [
            f"{cell.being} under {cell.prompt}: {result.outcome}"
            + (f", {points(result.estimate)}" if result.estimate else "")
            for cell, result in zip(comparison.cells, results, strict=True)
        ]
        text = _bound(results[0].hypothesis)
        entries.append(
            Entry(label, text, "; ".join(cells[:_MOST_LISTED]), _TONES.get(label, "plain"))
        )
    return Section("The study's hypotheses, each on its own 95% interval", entries=tuple(entries))


def to_run(comparison: Comparison) -> Section:
    """List the cells that need more rounds."""
    wanted = comparison.to_run
    entries = tuple(
        Entry(counted(each.rounds, "round"), f"{each.being} under {each.prompt}")
        for each in wanted[:_MOST_LISTED]
    )
    lines = (f"The first {_MOST_LISTED} of {len(wanted):,} cells.",) * (len(wanted) > _MOST_LISTED)
    return Section("Still to run", lines, entries)


def limits(comparison: Comparison) -> Section:
    """List the caveats."""
    witnessed = any("self-witnessed" in each.assurance for each in comparison.contributions)
    forgeable = ("Some rounds are self-witnessed: their keeper could have forged them.",)
    return Section("Limits", comparison.caveats + forgeable * witnessed)


def households(comparison: Comparison) -> Section:
    """List what each household contributed, and any text that it chose to show."""
    beings: dict[str, set[str]] = defaultdict(set)
    for observation in comparison.observations:
        beings[observation.household].add(observation.being)
    return Section(
        "Households",
        entries=tuple(
            entry
            for each in comparison.contributions
            for entry in _contributed(each, beings[each.household])
        ),
    )


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def _contrast(effect: Effect, contrast: Contrast) -> Entry:
    shape = contrast.shape.items() if "shape" in effect.found else ()
    accretion = contrast.measures.get("accretion")
    details = [
        *(f"{genre} {points(estimate)}" for genre, estimate in shape if _stands_out(estimate)),
        *([f"accretion {points(accretion)}"] if accretion else []),
    ]
    return Entry("", f"{named(contrast)}: level {points(contrast.level)}", ", ".join(details))


def _bound(hypothesis: ExportedHypothesis) -> str:
    measure = " − ".join(filter(None, (hypothesis.measure, hypothesis.minus)))
    if hypothesis.at_least is not None:
        return f"{measure} is at least {100 * hypothesis.at_least:g} points."
    return f"{measure} is at most {100 * (hypothesis.at_most or 0):g} points."


def _contributed(contribution: Contribution, beings: set[str]) -> Iterator[Entry]:
    statuses = ", ".join(f"{number} {status}" for status, number in contribution.statuses.items())
    text = f"{contribution.household} ({', '.join(sorted(beings))}): {statuses or 'no rounds'}."
    if contribution.key is None:
        yield Entry("table", text, "Unsigned, and measured by other means.")
        return
    judged = f"judged by {', '.join(contribution.judges)}"
    yield Entry(
        "signed", text, "; ".join([f"Key {contribution.key}", judged, *contribution.assurance])
    )
    disclosed = contribution.disclosed
    yield from (Entry("prompt", name, text) for name, text in disclosed.prompts.items())
    yield from (Entry("family", f"{name}: {text}") for name, text in disclosed.families.items())
    for each in disclosed.specimens:
        quotes = {"Before": each.before, "After": each.after}
        said = " ".join(f"{side}: “{quote}”" for side, quote in quotes.items() if quote)
        yield Entry("specimen", f"{each.being} under {each.prompt}: {each.kind}", said)
