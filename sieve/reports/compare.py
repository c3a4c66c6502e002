"""A comparison in the terminal, as a page, as Markdown and as a tidy table."""

import csv
import io

from rich.console import RenderableType
from rich.table import Table

from sieve.records.studies import Comparison
from sieve.reports import compare_wording as words
from sieve.reports.documents import markdown_page, page
from sieve.reports.marks import one_line
from sieve.reports.screen import Report, line, sections, titled
from sieve.reports.wording import percent
from sieve.studies.table import COLUMNS

_MOST_CELLS = 24


def terminal(comparison: Comparison) -> Report:
    """Return the verdict, the cells and the effects."""
    return Report(
        line(f"Verdict: {comparison.verdict}", "bold"),
        *map(line, comparison.statement),
        titled("Survival in each cell, with 95% intervals", *_cells(comparison)),
        *sections(
            words.effects(comparison),
            words.hypotheses(comparison),
            words.to_run(comparison),
            words.limits(comparison),
        ),
    )


def html(comparison: Comparison) -> str:
    """Return one self-contained page."""
    return page("reports/compare.html", comparison=comparison, words=words)


def markdown(comparison: Comparison) -> str:
    """Return Markdown."""
    return markdown_page("reports/compare.md", comparison=comparison, words=words)


def tidy(comparison: Comparison) -> str:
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


def _as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    name = one_line(name)
    return f"'{name}" if name.startswith(tuple("=+-@＝＋－＠")) else name


def _cells(comparison: Comparison) -> list[RenderableType]:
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
            words.share(cell.level),
            *([percent(accretion.value if accretion else None)] if measured else []),
        )
    rest = len(comparison.cells) - _MOST_CELLS
    more = f"{rest} more cells, and each" if rest > 0 else "Each"
    return [table, line(f"{more} cell's mesh: --html FILE or --markdown FILE.", "dim")]
