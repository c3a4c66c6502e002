"""The report of `sieve compare`: for a terminal, as a page, as Markdown and as CSV."""

import csv
import io
import sys
from collections.abc import Iterator
from math import ceil, floor

from rich.console import RenderableType
from rich.table import Table

from sieve.records.exports import ExportedHypothesis
from sieve.records.studies import Cell, CompareResult, Contrast, Contribution, Effect, Estimate
from sieve.records.words import SIGNATURES
from sieve.reports.layout import Bullet, Screen, Section, line, markdown_page, page, titled, tone_of
from sieve.reports.marks import one_line
from sieve.reports.wording import listed, percent
from sieve.scoring.phrases import counted
from sieve.studies.table import COLUMNS

HEADLINES = {
    "confounded": "Prompt and being are confounded",
    "interaction": "It is the combination of prompt and being",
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

_MOST_CELLS = 24
_MOST_CONTRASTS = 6
_MOST_LISTED = 24
_THIS_MODULE = sys.modules[__name__]
"""Templates call its public functions for their words."""


def terminal(comparison: CompareResult) -> Screen:
    """Return the verdict, the cells and the effects."""
    return Screen(
        line(f"Verdict: {comparison.verdict}", "bold"),
        *map(line, comparison.statement),
        titled("Survival in each cell, with 95% intervals", *_cells(comparison)),
        _effects(comparison),
        hypotheses(comparison),
        to_run(comparison),
        limits(comparison),
    )


def html(comparison: CompareResult) -> str:
    """Return one self-contained page."""
    return page("reports/compare.html", comparison=comparison, words=_THIS_MODULE)


def markdown(comparison: CompareResult) -> str:
    """Return Markdown."""
    return markdown_page("reports/compare.md", comparison=comparison, words=_THIS_MODULE)


def tidy(comparison: CompareResult) -> str:
    """Return a row for each genre of each analysed round, in the form that `compare` reads."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    writer.writerows(
        [*map(_as_text, (each.household, each.being, each.prompt, each.round, genre)), *counts]
        for each in comparison.observations
        for genre, counts in each.mesh.items()
    )
    return table.getvalue()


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


def span(comparison: CompareResult) -> tuple[float, float]:
    """Return one scale for every chart of differences, wide enough for their intervals."""
    contrasts = [contrast for effect in comparison.effects for contrast in largest(effect)]
    shown = [e for c in contrasts for e in (c.level, *c.shape.values(), *c.measures.values())]
    reach = max(comparison.margin, *(max(-(each.low or 0), each.high or 0) for each in shown))
    return -reach, reach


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
    return ", ".join(filter(None, (counted(cell.rounds, "round"), listed(cell.left_out))))


def hypotheses(comparison: CompareResult) -> Section:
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
        detail = "; ".join(cells[:_MOST_LISTED])
        entries.append(Bullet(label, _bound(results[0].hypothesis), detail, tone_of(label)))
    return Section("The study's hypotheses, each on its own 95% interval", entries=entries)


def to_run(comparison: CompareResult) -> Section:
    """List the cells that need more rounds."""
    wanted = comparison.to_run
    entries = tuple(
        Bullet(counted(each.rounds, "round"), f"{each.being} under {each.prompt}")
        for each in wanted[:_MOST_LISTED]
    )
    lines = (f"The first {_MOST_LISTED} of {len(wanted):,} cells.",) * (len(wanted) > _MOST_LISTED)
    return Section("Still to run", lines, entries)


def limits(comparison: CompareResult) -> Section:
    """List the caveats."""
    witnessed = any("self-witnessed" in each.assurance for each in comparison.contributions)
    forgeable = ("Some rounds are self-witnessed: their keeper could have forged them.",)
    return Section("Limits", comparison.caveats + forgeable * witnessed)


def households(comparison: CompareResult) -> Section:
    """List what each household contributed, and any text that it chose to show."""
    entries: list[Bullet] = []
    for each in comparison.contributions:
        beings = {o.being for o in comparison.observations if o.household == each.household}
        entries += _contributed(each, beings)
    return Section("Households", entries=entries)


def _as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    name = one_line(name)
    return f"'{name}" if name.startswith(tuple("=+-@＝＋－＠")) else name


def _cells(comparison: CompareResult) -> list[RenderableType]:
    measured = any("accretion" in cell.measures for cell in comparison.cells)
    table = Table(box=None, pad_edge=False, padding=(0, 1), header_style="dim")
    for heading in ("being", "prompt"):
        table.add_column(heading, overflow="fold")
    for heading in ("rounds", "level", *(["accretion"] if measured else [])):
        table.add_column(heading, no_wrap=True)
    for cell in comparison.cells[:_MOST_CELLS]:
        accretion = cell.measures.get("accretion")
        table.add_row(
            line(cell.being, limit=60),
            line(cell.prompt, limit=60),
            str(cell.rounds),
            share(cell.level),
            *([percent(accretion.value if accretion else None)] if measured else []),
        )
    rest = len(comparison.cells) - _MOST_CELLS
    more = f"{rest} more cells, and each" if rest > 0 else "Each"
    return [table, line(f"{more} cell's mesh: --html FILE or --markdown FILE.", "dim")]


def _excludes_zero(estimate: Estimate) -> bool:
    return (estimate.low or 0) > 0 or (estimate.high or 0) < 0


def _effects(comparison: CompareResult) -> Section:
    entries = []
    for each in comparison.effects:
        entries.append(Bullet(each.factor, tested(each), tone="warn" if each.found else "plain"))
        entries += [_contrast(each, contrast) for contrast in largest(each)]
    return Section("Effects, in points, with 95% intervals", entries=entries)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def _contrast(effect: Effect, contrast: Contrast) -> Bullet:
    shape = contrast.shape.items() if "shape" in effect.found else ()
    accretion = contrast.measures.get("accretion")
    details = [
        *(f"{genre} {points(estimate)}" for genre, estimate in shape if _excludes_zero(estimate)),
        *([f"accretion {points(accretion)}"] if accretion else []),
    ]
    return Bullet("", f"{named(contrast)}: level {points(contrast.level)}", ", ".join(details))


def _bound(hypothesis: ExportedHypothesis) -> str:
    measure = " − ".join(filter(None, (hypothesis.measure, hypothesis.minus)))
    if hypothesis.at_least is not None:
        return f"{measure} is at least {100 * hypothesis.at_least:g} points."
    return f"{measure} is at most {100 * (hypothesis.at_most or 0):g} points."


def _contributed(contribution: Contribution, beings: set[str]) -> Iterator[Bullet]:
    statuses = listed(contribution.statuses)
    text = f"{contribution.household} ({', '.join(sorted(beings))}): {statuses or 'no rounds'}."
    if contribution.key is None:
        yield Bullet("table", text, "Unsigned, and measured by other means.")
        return
    facts = [f"Key {contribution.key}", f"judged by {', '.join(contribution.judges)}"]
    yield Bullet("signed", text, "; ".join([*facts, *contribution.assurance]))
    disclosed = contribution.disclosed
    yield from (Bullet("prompt", name, text) for name, text in disclosed.prompts.items())
    yield from (Bullet("family", f"{name}: {text}") for name, text in disclosed.families.items())
    for each in disclosed.specimens:
        quotes = {"Before": each.before, "After": each.after}
        said = " ".join(f"{side}: “{quote}”" for side, quote in quotes.items() if quote)
        yield Bullet("specimen", f"{each.being} under {each.prompt}: {each.kind}", said)
