"""What is outstanding, and settling it: `findings` and `dismiss`."""

from typing import Annotated

import typer

from sieve.cli.options import AsJson, Reason, unicode_only
from sieve.cli.output import print_json, say, show

app = typer.Typer()


@app.command()
def findings(
    name: Annotated[
        str | None,
        typer.Argument(metavar="BEING", callback=unicode_only, help="By default, every being."),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Quote every finding, and not only the ten worst.")
    ] = False,
    dismissed: Annotated[
        bool, typer.Option("--dismissed", help="List the dismissed findings instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the findings that were neither put right nor dismissed."""
    from sieve.household.household import Household
    from sieve.records.rounds import OpenFindings
    from sieve.reports.outstanding import terminal
    from sieve.rounds.dismissals import findings_of
    from sieve.rounds.overview import unaudited

    with Household() as household:
        found = [f for f in findings_of(household, name) if (f.dismissed is not None) == dismissed]
        names = [] if dismissed else [name] if name else household.beings.names()
        gaps = {each: why for each in names if (why := unaudited(household, each))}
    if as_json:
        print_json(OpenFindings(findings=tuple(found), unaudited=gaps))
        return
    for why in gaps.values():
        say(why)
    if found:
        show(terminal(found, every=every))
    else:
        state = "dismissed" if dismissed else "outstanding" + " so far" * bool(gaps)
        say(f"Nothing is {state} for {name}." if name else f"Nothing is {state}.")


@app.command()
def dismiss(
    names: Annotated[
        list[str],
        typer.Argument(metavar="ID...", help="A finding's id, or a round for all its findings."),
    ],
    reason: Reason = "",
    moving: Annotated[
        bool, typer.Option("--moving", help="Its line always moves: pass over later changes too.")
    ] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take a dismissal back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Silence a finding that is false or was meant. No figure of its round changes."""
    from sieve.household.household import Household
    from sieve.records.rounds import OpenFindings
    from sieve.rounds import dismissals
    from sieve.rounds.outstanding import gist_of

    if undo and moving:
        raise typer.BadParameter("--undo takes back the whole dismissal: leave out --moving.")
    with Household() as household:
        if undo:
            changed = dismissals.undo(household, names, reason)
        else:
            changed = dismissals.dismiss(household, names, reason, moving=moving)
    if as_json:
        print_json(OpenFindings(findings=tuple(changed)))
        return
    done = "No longer dismissed" if undo else "Dismissed as moving" if moving else "Dismissed"
    for each in changed:
        say(f"{done}: {each.id}. {gist_of(each)}")
