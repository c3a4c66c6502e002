"""The report of one audit: for a terminal, as a page, and as Markdown."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from sieve.records.findings import Audit, Diff, Finding, Survival
from sieve.reports import screen, summary
from sieve.reports.documents import markdown_page, page
from sieve.reports.memories import Memories
from sieve.reports.sections import Section
from sieve.reports.wording import EXPLORATORY, percent, place

_BAR = 16


def terminal(audit: Audit) -> RenderableType:
    """Return the summary, whose length does not grow with the memory."""
    return screen.Report(
        screen.line(_title(audit), "bold"),
        screen.line(EXPLORATORY, "dim"),
        screen.line(summary.sizes(audit), "dim"),
        *findings(audit),
        *figures(audit),
    )


def html(audit: Audit, note: str = "") -> str:
    """Return the whole report as one page, with `note` at its top."""
    return page(
        "reports/audit.html", audit=audit, title=_title(audit), note=note, memories=Memories(audit)
    )


def markdown(audit: Audit) -> str:
    """Return the summary as Markdown."""
    return markdown_page("reports/audit.md", audit=audit, title=_title(audit))


def findings(audit: Audit) -> list[RenderableType]:
    """Return each group's most harmful findings, for a terminal."""
    return [_group(group) for group in summary.groups(audit)]


def figures(audit: Audit) -> list[RenderableType]:
    """Return survival, the mesh and the limits of both, for a terminal."""
    survival = map(screen.line, (summary.survival(audit), *summary.declarations(audit).lines))
    limits = Section("Limits", tuple(summary.limits(audit)))
    return [screen.titled("Survival", *survival, _mesh(audit)), *screen.sections(limits)]


def _title(audit: Audit) -> str:
    return (isinstance(audit, Diff) and audit.title) or "One consolidation"


def _group(group: summary.Group) -> RenderableType:
    parts: list[RenderableType] = [screen.line(group.lead)] if group.lead else []
    parts.append(
        screen.labelled(
            (Text(str(number), "dim"), _finding(finding))
            for number, finding in enumerate(group.first, 1)
        )
    )
    if group.rest:
        start = "And" if group.first else "Nothing of note;"
        parts.append(screen.line(f"{start} {group.more}: see --html or --json.", "dim"))
    return screen.titled(group.title, *parts, tone="bad" if group.name == "fault" else "plain")


def _finding(finding: Finding) -> RenderableType:
    title = screen.line(finding.title, "bold", limit=240)
    quotes = screen.labelled(
        (
            Text(f"{quote.side:6}", "dim"),
            screen.quote(quote.text, summary.words(finding), where=place(quote)),
        )
        for quote in summary.quotes(finding)
    )
    return Group(Text.assemble(title, "  ", screen.line(f"[{finding.kind}]", "cyan")), quotes)


def _mesh(audit: Audit) -> Table:
    table = Table.grid(padding=(0, 2, 0, 0))
    for justify in ("left", "left", "right", "right"):
        table.add_column(justify=justify, no_wrap=True)
    table.add_column(overflow="fold")
    for genre, row in summary.mesh(audit):
        counts, cases = Text(summary.decided(row), "dim"), Text(summary.cases(row), "dim")
        table.add_row(genre, _bar(row), percent(row.rate), counts, cases)
    return table


def _bar(survival: Survival) -> Text:
    """Solid up to the worst case, and shaded from there to the best."""
    worst, best = (round(_BAR * (share or 0)) for share in (survival.worst, survival.best))
    return Text.assemble("█" * worst, "░" * (best - worst), ("·" * (_BAR - best), "dim"))
