"""The report of a round: for a terminal, as a page, and as Markdown."""

from dataclasses import replace

from rich.console import RenderableType

from sieve.records.rounds import RoundReport
from sieve.reports import audit, panel, probes, screen, summary
from sieve.reports import round_sections as sections
from sieve.reports.documents import markdown_page, page
from sieve.reports.memories import Memories


def terminal(report: RoundReport) -> RenderableType:
    """Return the summary; the page has each control, the timeline and the whole plan."""
    plan = report.preregistration
    parts: list[RenderableType] = [
        screen.line(sections.title(report), "bold"),
        screen.line(
            f"{sections.standing(report)}: round {report.round}, protocol {plan.protocol_name}, "
            f"plan {report.preregistration_digest[:12]}.",
            "dim",
        ),
    ]
    if report.status == "scored":
        parts.append(screen.line(summary.sizes(report), "dim"))
    parts += screen.sections(*sections.notices(report))
    if report.status == "scored":
        parts += audit.findings(report) + audit.figures(report)
    control_counts = replace(sections.controls(report), entries=())
    parts += screen.sections(panel.section(report), sections.hypotheses(report), control_counts)
    if report.probes:
        parts.append(probes.terminal(report.probes))
    parts += screen.sections(sections.amendments(report), sections.assurance(report))
    return screen.Report(*parts)


def html(report: RoundReport, note: str = "") -> str:
    """Return the whole report as one page, with `note` at its top."""
    return page(
        "reports/round.html",
        audit=report,
        title=sections.title(report),
        note=note,
        memories=Memories(report),
        sections=sections,
        self_probe=probes,
        panel=panel,
    )


def markdown(report: RoundReport) -> str:
    """Return the report as Markdown, without the two memories."""
    probed = probes.markdown(report.probes) if report.probes else ""
    return markdown_page(
        "reports/round.md", report=report, sections=sections, probes=probed, panel=panel
    )
