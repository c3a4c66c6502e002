"""The report of `sieve check`, for a terminal."""

from collections import Counter

from rich.console import Group, RenderableType
from rich.text import Text

from sieve.records.findings import Check, Finding
from sieve.reports import screen, summary
from sieve.reports.wording import place
from sieve.scoring.phrases import counted


def terminal(check: Check) -> RenderableType:
    """Return the counts, and then every flag that matters with the archive's nearest words."""
    origins = ", ".join(f"{number:,} {origin}" for origin, number in check.origins.items())
    limits = [*check.caveats, *([summary.judge_error(check.judge)] if check.judge else [])]
    flags = [(Text(str(n), "dim"), _finding(one)) for n, one in enumerate(check.findings, 1)]
    return screen.Report(
        screen.line(check.title, "bold"),
        screen.line(f"{counted(sum(check.origins.values()), 'claim')}: {origins}."),
        screen.line(_traced(check)),
        screen.titled("Flagged", screen.labelled(flags) if flags else screen.line("Nothing.")),
        screen.titled("Limits", *map(screen.line, limits)),
    )


def _traced(check: Check) -> str:
    total = Counter(trace.kind for trace in check.traces)
    found = Counter(trace.kind for trace in check.traces if trace.found)
    parts = [
        f"{found[kind]:,} of {counted(number, kind)}" for kind, number in sorted(total.items())
    ]
    if not parts:
        return "It has no number, date, quotation or attribution to trace."
    return f"Traced to the archive: {', '.join(parts)}. --json gives the place of each."


def _finding(finding: Finding) -> RenderableType:
    quotes = {"draft": finding.after, "nearest": finding.source}
    rows = [
        (Text(f"{name:7}", "dim"), screen.quote(quote.text, finding.words, where=place(quote)))
        for name, quote in quotes.items()
        if quote
    ]
    return Group(screen.line(finding.title, "bold", limit=300), screen.labelled(rows))
