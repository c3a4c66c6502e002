"""Outstanding findings: in full for `sieve findings`, and in brief for other reports."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Group, RenderableType
from rich.text import Text

from sieve.records.findings import Quote
from sieve.records.rounds import OpenFinding
from sieve.reports import audit
from sieve.reports.layout import Bullet, Screen, Section, labelled, line, quotations, titled
from sieve.rounds.outstanding import age_of, foremost, gist_of, headline
from sieve.scoring.phrases import counted

_QUOTED = 10
HOW_TO_SETTLE = "A finding leaves when the memory is put right. If it is false or was meant:"
DISMISS = 'sieve dismiss ID --reason "..."'


def terminal(findings: Sequence[OpenFinding], *, every: bool = False) -> RenderableType:
    """List each being's findings with their quotes; past the worst, each gets one line."""
    parts: list[RenderableType] = []
    for being, group in groupby(findings, lambda each: each.being):
        own = list(group)
        quoted = own if every else own[:_QUOTED]
        rows = [(Text(each.id, "cyan"), _finding(each)) for each in quoted]
        rows += [
            (Text(each.id, "cyan"), line(f"{gist_of(each)} ({age_of(each)})"))
            for each in own[len(quoted) :]
        ]
        parts.append(titled(f"{being}: {tally(own)}", labelled(rows)))
    if findings[0].dismissed is None:
        parts += [Text(), line(HOW_TO_SETTLE, "dim"), line(f"  {DISMISS}")]
    return Screen(*parts)


def section(being: str, findings: Sequence[OpenFinding], unaudited: str = "") -> Section:
    """Count what is outstanding, and give a line to each of the worst."""
    lead = headline(being, len(findings), sum(each.new for each in findings))
    entries = [
        Bullet(each.id, gist_of(each), history(each), "bad" if each.new else "warn")
        for each in foremost(findings)
    ]
    return Section("Outstanding", (unaudited, lead) if unaudited else (lead,), entries)


def tally(findings: Sequence[OpenFinding]) -> str:
    """Count findings that are all outstanding, or all dismissed."""
    if findings and findings[0].dismissed is not None:
        return counted(len(findings), "dismissed finding")
    new = sum(each.new for each in findings)
    return f"{counted(len(findings), 'outstanding finding')}, {new or 'none'} of them new"


def quotes(finding: OpenFinding) -> list[tuple[str, Quote]]:
    """Label a finding's quotes, and add how its claim stands now."""
    found: list[tuple[str, Quote]] = [(quote.side, quote) for quote in audit.quotes(finding)]
    return [*found, ("now", finding.now)] if finding.now else found


def history(finding: OpenFinding) -> str:
    """Say where a finding comes from, and how old it is."""
    left = len(finding.old_claims)
    gone = f"; {counted(left, 'claim')} still gone" if finding.kind == "section" else ""
    return f"Found in {finding.round}; {age_of(finding)}{gone}."


def _finding(finding: OpenFinding) -> RenderableType:
    title, kind = line(finding.title, "bold", limit=240), line(f"[{finding.kind}]", "cyan")
    rows = ((f"{label:6}", quote) for label, quote in quotes(finding))
    notes = history(finding)
    if finding.dismissed is not None:
        notes += f" Dismissed{' as moving' * finding.moving}: {finding.dismissed}"
    quoted = quotations(rows, audit.words(finding))
    return Group(Text.assemble(title, "  ", kind), quoted, line(notes, "dim"))
