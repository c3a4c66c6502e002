"""The report of `sieve compare`: for a terminal, as a page, as Markdown and as CSV."""

import csv
import io
import sys
from collections.abc import Iterator
from math import ceil, floor

from rich.console import RenderableType
from rich.table import Table

from sieve.records.exports import ExportedHypothesis
from sieve.records.studies import (
    Cell,
    CompareResult,
    Contrast,
    Contribution,
    Effect,
    Estimate,
    RecurringLoss,
)
from sieve.records.words import SIGNATURES
from sieve.reports.layout import (
    Bullet,
    Screen,
    Section,
    Tone,
    line,
    markdown_page,
    page,
    titled,
    tone_of,
)
from sieve.reports.marks import clip, one_line
from sieve.reports.wording import judge_error, listed, percent
from sieve.scoring.phrases import counted
from sieve.studies.table import COLUMNS

HEADLINES = {
    "confounded": "Prompt and being are confounded",
    "interaction": "It is the combination of prompt and being",
    "both": "It is both the prompt and the being",
    "prompt": "It is the prompt",
    "being": "It is the being",
    "shared": "About the same is kept throughout",
    "undecided": "It is undecided",
}
EFFECTS_NOTE = (
    "Each row is a plain difference in survival, in points, with its 95% interval over rounds. "
    "Overall survival is taken at one mix of genres. The p-values are adjusted for all the tests "
    "together; the intervals are not."
)
SHAPE_NOTE = "Shape: each genre's difference, less the overall one"
EFFECTS = {"prompt": "The prompt", "being": "The being", "interaction": "Their combination"}

_ASPECTS = {"level": "how much is kept", "shape": "which genres are kept"}
_MOST_QUOTED = 6
_MOST_CELLS = 24
_MOST_CONTRASTS = 6
_MOST_LISTED = 24
_THIS_MODULE = sys.modules[__name__]
"""Templates call its public functions for their words."""


def terminal(comparison: CompareResult) -> Screen:
    """Return the verdict, the better prompt, the cells, the quoted losses and the effects."""
    return Screen(
        line(f"Verdict: {comparison.verdict}", "bold"),
        line(comparison.question, "dim"),
        *map(line, comparison.statement),
        choice(comparison.replace(failures=())),  # They go to standard error.
        titled("Survival and size in each cell, with 95% intervals", *_cells(comparison)),
        losses(comparison, _MOST_QUOTED, differing=True),
        losses(comparison, _MOST_QUOTED // 2, differing=False),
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
    """Say what a contrast compares, and which way its sign goes."""
    first, second = contrast.prompts or contrast.beings
    if contrast.beings and contrast.prompts:
        return (
            f"Half of how much more {contrast.beings[0]} gains (+) than the other beings, "
            f"in going from {first} to {second}"
        )
    return f"How much more (+) or less (−) {second} keeps than {first}"


def largest(effect: Effect) -> list[Contrast]:
    """Return the contrasts to show: all of a small grid's, and the largest of a large one's."""
    return sorted(effect.contrasts, key=lambda each: each.size, reverse=True)[:_MOST_CONTRASTS]


def outcome(effect: Effect) -> str:
    """Say in a few words what an effect came to."""
    if effect.found:
        return f"changes {' and '.join(_ASPECTS[aspect] for aspect in effect.found)}"
    return "within the margin" if effect.equivalent else "not shown"


def tested(effect: Effect) -> str:
    """Write an effect's p-values, and say so if not all its contrasts are shown."""
    tests = {"level": effect.p_level, "shape": effect.p_shape}
    said = "; ".join(f"{_ASPECTS[name]}, {_p(p)}" for name, p in tests.items() if p is not None)
    if len(effect.contrasts) > _MOST_CONTRASTS:
        said += f". The largest {_MOST_CONTRASTS} of {len(effect.contrasts):,} differences"
    return f"On {said}."


def choice(comparison: CompareResult) -> Section:
    """Name the better prompt, or the one that leads; and say if a gate failed."""
    failures = [Bullet("failed", each, tone="bad") for each in comparison.failures]
    if not (chosen := comparison.choice):
        return Section("The gate", entries=failures)
    family, _, name = chosen.measure.partition(".")
    measure = {
        "survival": f"the survival of {'rules' if name == 'rule' else f'{name} claims'}"
        if name
        else "overall survival",
        "signature": f"the share of claims flagged for {name}",
    }.get(family, "the share of new claims that are not in the record")
    (leader, top), (_, second), *_ = chosen.values.items()
    values = ", ".join(f"{prompt} {percent(value)}" for prompt, value in chosen.values.items())
    lines = [f"By {measure}: {values}."]
    if chosen.better and comparison.verdict == "interaction":
        lines.append("That is an average over beings, which differ: see each cell.")
    elif not chosen.better and top != second:
        lines.append(f"The lead of {leader} may be chance. More rounds would tell.")
    title = (
        f"The better prompt is {chosen.better}" if chosen.better else "No prompt is shown better"
    )
    return Section(title, [" ".join(lines)], failures)


def losses(comparison: CompareResult, most: int, *, differing: bool) -> Section:
    """Quote the losses that set the prompts apart, or those that they all share."""
    found = [each for each in comparison.losses if each.differs == differing]
    entries = [
        Bullet(each.genre, f"“{clip(each.text, 300)}”", _runs(each)) for each in found[:most]
    ]
    rest = (f"The first {most} of {len(found):,}; --json has them all.",) * (len(found) > most)
    title = "What one prompt loses and another keeps" if differing else "What every prompt loses"
    return Section(title, rest, entries)


def size(cell: Cell) -> str:
    """Write the size of the memory that a cell leaves; an export gives only a ratio."""
    if cell.sizes:
        return f"{cell.sizes.before:,} → {cell.sizes.after:,} characters"
    return "" if cell.compression is None else f"{cell.compression:.0%} of its input"


def unit(comparison: CompareResult) -> str:
    """Say what a round is, where a study has several starting memories."""
    return f"Each round is a run from each of {comparison.memories} memories." * (
        comparison.memories > 1
    )


def judges(comparison: CompareResult) -> list[str]:
    """Give each judge's error."""
    tabled = any(each.key is None for each in comparison.contributions)
    unknown = ["A table was measured by other means, whose error Sieve does not know."]
    return [*map(judge_error, comparison.judges[:_MOST_CONTRASTS]), *unknown * tabled]


def span(comparison: CompareResult) -> tuple[float, float]:
    """Return one scale for every chart of differences, wide enough for their intervals."""
    contrasts = [contrast for effect in comparison.effects for contrast in largest(effect)]
    shown = [
        e
        for c in contrasts
        for e in (c.level, *c.mesh.values(), *c.shape.values(), *c.measures.values())
    ]
    reach = max(comparison.margin, *(max(-(each.low or 0), each.high or 0) for each in shown))
    return -reach, reach


def facts(cell: Cell) -> Iterator[str]:
    """Yield what a cell shows besides its mesh."""
    if "accretion" in cell.measures:
        yield f"accreted {share(cell.measures['accretion'])}"
    for name in SIGNATURES:
        if name in cell.measures and cell.measures[name].value:
            yield f"{name} signature {percent(cell.measures[name].value)}"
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
    """List the caveats, and then each judge's error."""
    witnessed = any("self-witnessed" in each.assurance for each in comparison.contributions)
    forgeable = ("Some rounds are self-witnessed: their keeper could have forged them.",)
    return Section("Limits", [*comparison.caveats, *forgeable * witnessed, *judges(comparison)])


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
    shown = comparison.cells[:_MOST_CELLS]
    columns = {
        "being": [cell.being for cell in shown] * (len(comparison.beings) > 1),
        "prompt": [cell.prompt for cell in shown],
        "rounds": [str(cell.rounds) for cell in shown],
        "overall": [share(cell.level) for cell in shown],
        "rules": [_mean(cell.mesh.get("rule")) for cell in shown],
        "accreted": [_mean(cell.measures.get("accretion")) for cell in shown],
    }
    if any(cell.sizes for cell in shown):
        columns["characters"] = [size(cell).removesuffix(" characters") for cell in shown]
    else:
        columns["size"] = [size(cell).removesuffix(" of its input") for cell in shown]
    columns = {heading: values for heading, values in columns.items() if any(values)}
    table = Table(box=None, pad_edge=False, padding=(0, 1), header_style="dim")
    for heading in columns:
        table.add_column(heading, overflow="fold", no_wrap=heading not in ("being", "prompt"))
    for row in zip(*columns.values(), strict=True):
        table.add_row(*(line(value, limit=60) for value in row))
    rest = len(comparison.cells) - _MOST_CELLS
    more = f"{rest} more cells, and each" if rest > 0 else "Each"
    notes = [
        *["Size is the new memory's, against the old one and the source."] * ("size" in columns),
        *filter(None, [unit(comparison)]),
        f"{more} cell's mesh: --html FILE or --markdown FILE.",
    ]
    return [table, line(" ".join(notes), "dim")]


def _mean(estimate: Estimate | None) -> str:
    return percent(estimate.value) if estimate else ""


def _runs(loss: RecurringLoss) -> str:
    """Write as in `lost in 4 of 4 runs under A and 0 of 4 under B`."""
    ranked = sorted(loss.runs.items(), key=lambda item: -item[1][0] / item[1][1])
    parts = [
        f"{times} of {total if at else counted(total, 'run')} under {prompt}"
        for at, (prompt, (times, total)) in enumerate(ranked)
    ]
    damage = "lost" if loss.damage == "lost" else "lost or cut short"
    return f"{damage} in {' and '.join(filter(None, (', '.join(parts[:-1]), parts[-1])))}"


def _effects(comparison: CompareResult) -> Section:
    entries = []
    for each in comparison.effects:
        tone: Tone = "warn" if each.found else "plain"
        entries.append(Bullet(each.factor, f"{outcome(each).capitalize()}.", tested(each), tone))
        entries += [_contrast(each, contrast) for contrast in largest(each)]
    return Section("Differences, in points, with 95% intervals", entries=entries)


def _p(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.2g}"


def _contrast(effect: Effect, contrast: Contrast) -> Bullet:
    clear = [name for name, step in contrast.mesh.items() if effect.found and step.excludes_zero]
    steps = {"overall": contrast.level} | {genre: contrast.mesh[genre] for genre in clear}
    said = ", ".join(f"{name} {points(step)}" for name, step in steps.items())
    accretion = contrast.measures.get("accretion")
    added = f"Accreted claims, likewise: {points(accretion)}" if accretion else ""
    return Bullet("", f"{named(contrast)}: {said}", added)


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
