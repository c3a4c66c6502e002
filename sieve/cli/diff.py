"""`sieve diff` and `sieve check`: audits that need no household."""

from typing import Annotated

import typer

from sieve.cli import output
from sieve.cli.options import AsJson, HtmlFile, JudgeName

app = typer.Typer()


@app.command()
def diff(
    before: str,
    after: Annotated[str | None, typer.Argument()] = None,
    version: int | None = None,
    source: list[str] | None = None,
    present: list[str] | None = None,
    judge: JudgeName = None,
    budget: float | None = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Show what a consolidation lost and what it added."""
    from sieve.audit.diff import diff

    with output.progress() as progress:
        found = diff(
            before,
            after,
            version=version,
            source=source or (),
            present=present or (),
            judge=judge or "local",
            budget_seconds=budget,
            progress=progress,
        )
    if as_json:
        output.print_json(found)
    if html or not as_json:
        from sieve.reports import audit as report

        if html:
            output.write_file(html, report.html(found))
        if not as_json:
            output.show(report.terminal(found))
