"""The report of `sieve check`, for a terminal."""

from collections import Counter

from rich.console import Group, RenderableType

from sieve.records.findings import Check, Finding
from sieve.reports.layout import Screen, line, numbered, quotations, titled
from sieve.reports.wording import listed, with_judge_error
from sieve.scoring.phrases import counted


def terminal(check: Check) -> RenderableType:
    """Return the counts, and then every flag that matters with the archive's nearest words."""
    flags = numbered(map(_finding, check.findings)) if check.findings else line("Nothing.")
    return Screen(
        line(check.title, "bold"),
        line(f"{counted(sum(check.origins.values()), 'claim')}: {listed(check.origins)}."),
        line(_traced(check)),
        titled("Flagged", flags),
        titled("Limits", *map(line, with_judge_error(check.caveats, check.judge))),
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
    rows = ((f"{name:7}", quote) for name, quote in quotes.items() if quote)
    return Group(line(finding.title, "bold", limit=300), quotations(rows, finding.words))
