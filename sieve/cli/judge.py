"""`sieve judge`: put a file of items to a judge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sieve.cli.options import AsJson, JudgeName
from sieve.cli.output import print_json, progress, say

if TYPE_CHECKING:
    from sieve.audit.items import Accuracy

app = typer.Typer()


@app.command("judge")
def judge_items(
    items: Annotated[
        Path,
        typer.Argument(
            metavar="ITEMS.jsonl", help="Rows of id, claim, text and, optionally, label."
        ),
    ],
    judge_name: JudgeName = None,
    as_json: AsJson = False,
) -> None:
    """Say whether each text carries its claim; with labels, measure the judge."""
    from sieve.audit.items import judge_rows, read_rows
    from sieve.judging.judges import ensure_available, open_judge

    rows, judge = read_rows(items), open_judge(judge_name or "local")
    ensure_available(judge)
    with progress() as update:
        result = judge_rows(rows, judge, update)
    if as_json:
        print_json(result)
        return
    width = max(len(row.id) for row in rows)
    for verdict in result.verdicts:
        chance = verdict.reason if verdict.p_present is None else f"{verdict.p_present:.2f}"
        say(f"{verdict.id:{width}}  {verdict.support:12}  {chance}")
    if result.accuracy:
        say(f"\n{_describe(result.accuracy)}")


def _describe(accuracy: "Accuracy") -> str:
    figures = {
        "balanced accuracy": accuracy.balanced,
        "unsure": accuracy.unsure,
        "right when sure": accuracy.right_when_sure,
    }
    known = (f"{name} {value:.3f}" for name, value in figures.items() if value is not None)
    misses = f" ({accuracy.unscored} unscored, counted as misses)" if accuracy.unscored else ""
    return f"Labelled items: {accuracy.items}{misses}; {'; '.join(known)}"
