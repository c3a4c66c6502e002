"""Results for publishing: `scorecard` and `tables`."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sieve.cli.options import AsJson, Reason, RoundName, unicode_only
from sieve.cli.output import notice, print_json, show, write_file

if TYPE_CHECKING:
    from sieve.rounds.records import RoundRecords

app = typer.Typer()


@app.command()
def scorecard(
    name: RoundName,
    number: Annotated[
        int | None,
        typer.Argument(metavar="[N]", help="The prediction to score; leave out to list."),
    ] = None,
    outcome: Annotated[
        str | None,
        typer.Argument(
            metavar="[OUTCOME]", help="confirmed, refuted, inconclusive, deferred or compromised."
        ),
    ] = None,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """List a round's free-text predictions, or sign the outcome of one."""
    from sieve.household.household import Household
    from sieve.records.rounds import Scorecard
    from sieve.reports.layout import Screen
    from sieve.reports.round import predictions
    from sieve.rounds.report import report_of
    from sieve.rounds.round import find_round
    from sieve.rounds.scorecard import grade

    if (number is None) != (outcome is None) or (reason and number is None):
        raise typer.BadParameter("To score a prediction, give its number and its outcome.")
    with Household() as household:
        found = find_round(household, name)
        if number is not None and outcome is not None:
            grade(found, number, outcome, reason)
        report = report_of(found.records)
    if as_json:
        print_json(Scorecard(round=report.round, predictions=report.scorecard))
    elif report.scorecard:
        show(Screen(predictions(report)))
    else:
        notice(f"{report.round} has no predictions{' left' * report.erased}.")


@app.command()
def tables(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ROUND]...", help="Rounds, beings or bundles; by default, every round."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the files go.")] = Path(
        "tables"
    ),
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave out the columns that quote anybody.")
    ] = False,
) -> None:
    """Write rounds as tidy CSV: probes, controls, signatures, measures and outcomes."""
    from sieve.cli.overwriting import protect_beings
    from sieve.reports import tables as tidy

    paths = {name: out / f"{name}.csv" for name in tidy.COLUMNS}
    protect_beings(list(paths.values()))
    bundles = [name for name in names or () if name.endswith(".json") and Path(name).is_file()]
    own = [name for name in names or () if name not in bundles]
    rounds = chain(map(_verified, bundles), _own_rounds(own) if own or not bundles else ())
    for name, content in tidy.tables(rounds, text=not no_text).items():
        write_file(paths[name], content.encode())
    if not no_text:
        notice("The tables quote the redacted memory. To leave that out, add --no-text.")


def _verified(bundle: str) -> "RoundRecords":
    from sieve.rounds.verify import read_bundle, records_of, verified_report

    exported = read_bundle(Path(bundle))
    verified_report(exported)
    return records_of(exported)


def _own_rounds(names: list[str]) -> "Iterator[RoundRecords]":
    """Yield the named rounds, and every round of the named beings."""
    from sieve.household.household import Household
    from sieve.records.entries import Planned
    from sieve.rounds.round import Round, find_round

    with Household() as household:
        for name in names:
            find_round(household, unicode_only(name) or "")
        planned = (signed.entry for signed in household.ledger.entries(kinds=[Planned.KIND]))
        wanted = [str(e.round) for e in planned if not names or {e.being, e.round} & {*names}]
        yield from (Round(household, name).records for name in wanted)
