"""The report of a history: for a terminal, and as a page."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import groupby

from markupsafe import Markup
from rich.console import RenderableType
from rich.text import Text

from sieve.records.history import RECENT_STEPS, AgedClaim, History, Lifetimes, Pair
from sieve.records.words import Genre
from sieve.reports import charts, screen
from sieve.reports import history_sections as sections
from sieve.reports.documents import page
from sieve.reports.wording import EXPLORATORY, place
from sieve.scoring.phrases import counted


def terminal(history: History) -> RenderableType:
    """Return the summary, whose length does not grow with the history."""
    parts: list[RenderableType] = [
        screen.line(f"{history.memory}: {counted(history.versions, 'version')}", "bold"),
        screen.line(EXPLORATORY, "dim"),
        screen.line(sections.overview(history)),
        *screen.sections(
            sections.retractions(history, 3),
            sections.outside(history, 10),
            sections.fossils(history, 8),
        ),
    ]
    if history.fossils:
        first = next(each for each in history.claims if each.id == history.fossils[0]).fingerprint
        trace = sections.command(history, "history", f"--claim {first}")
        answer = sections.command(history, "acknowledge", f"{first} --reason WHY")
        hints = (f"For its lineage: {trace}", f"If it still holds: {answer}")
        parts.append(screen.titled("To answer a fossil", *map(screen.line, hints)))
    parts += screen.sections(
        sections.acknowledged(history, 3),
        sections.deferrals(history, 3),
        *(sections.pair(each, 2) for each in history.pairs),
        sections.steps(history),
        sections.alarms(history, 12),
    )
    if history.steps and history.lifetimes:
        rows = ((Text(genre), Text(lasting(each))) for genre, each in history.lifetimes.items())
        parts.append(screen.titled(f"Lifetimes, {sections.basis(history)}", screen.labelled(rows)))
    return screen.Report(*parts, *screen.sections(sections.limits(history)))


def terminal_lineage(claim: AgedClaim) -> RenderableType:
    """Return the life of one claim."""
    title = screen.line(f"{claim.fingerprint}, {place(claim)}", "bold")
    return screen.Report(title, *screen.sections(sections.lineage(claim)))


def terminal_pairs(pairs: Sequence[Pair]) -> RenderableType:
    """Return each pair, and what has moved in it."""
    return screen.Report(*screen.sections(*(sections.pair(each, 10) for each in pairs)))


def html(history: History) -> str:
    """Return the curves, the last version tinted by age, and each step's changes, as one page."""
    recent = history.versions - RECENT_STEPS
    steps = [step for step in history.steps if step.version > recent or step.alarms]
    bounds = sorted({1, 2, *(history.flag_from * times for times in (1, 3, 9))})
    by_heading = groupby(history.claims, lambda claim: claim.context)
    return page(
        "reports/history.html",
        history=history,
        sections=sections,
        steps=steps,
        curves=_curves(history, {step.version: f"#step-{step.version}" for step in steps}),
        survival=_survival,
        lasting=lasting,
        bounds=bounds,
        tint=lambda age: bisect_right(bounds, age) - 1,
        memory=[(title, list(claims)) for title, claims in by_heading],
    )


def lasting(lifetimes: Lifetimes) -> str:
    """Say how long the claims of a genre last."""
    median = lifetimes.median
    half = f"half or more go within {counted(median, 'step')}" if median else "more than half last"
    return f"{half} ({counted(lifetimes.claims, 'claim')}, {lifetimes.ended:,} ended)"


def _curves(history: History, links: dict[int, str]) -> list[Markup]:
    alarms = [
        charts.Marker(step.version, f"Version {step.version}: {', '.join(step.alarms)}")
        for step in history.steps
        if step.alarms
    ]

    def chart(label: str, fields: dict[str, str], form: str, top: float | None) -> Markup:
        series = [
            charts.Series(name, [(step.version, getattr(step, field)) for step in history.steps])
            for name, field in fields.items()
        ]
        return charts.lines(
            series,
            label=label,
            x_label="version",
            top=top,
            y_text=form.format,
            markers=alarms,
            links=links,
        )

    survival = {"word 3-grams": "trigram_survival", "structure": "structure_survival"}
    losses = {"silent": "silent_losses", "declared": "declared_losses"}
    meaning = {"the version before": "similarity", "distant versions": "distant_similarity"}
    drawn = [
        chart("Size in characters", {"size": "size"}, "{:,.9g}", None),
        chart("Survival in each step", survival, "{:.0%}", 1),
        chart("Claims lost in each step", losses, "{:,g}", None),
    ]
    if history.summary.similarity is not None:
        drawn.append(chart("Similarity of meaning", meaning, "{:g}", 1))
    return drawn


def _survival(history: History, genre: Genre) -> Markup:
    """Draw one genre's curve; a gap at the end gives every genre the same scale."""
    longest = max(each.curve[-1][0] for each in history.lifetimes.values())
    series = charts.Series(genre, (*history.lifetimes[genre].curve, (longest, None)), stepped=True)
    return charts.lines([series], label=genre, x_label="steps since birth")
