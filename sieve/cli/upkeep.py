"""Looking after a household's records: `backup`, `restore` and `erase`."""

from pathlib import Path
from typing import Annotated

import typer

from sieve.cli.options import Reason, unicode_only
from sieve.cli.output import notice, say

app = typer.Typer()


@app.command()
def backup(
    archive: Annotated[Path, typer.Argument(metavar="FILE", help="A new ZIP file.")],
) -> None:
    """Write the household's key, settings, beings and ledger to one file."""
    from sieve.household.household import Household
    from sieve.rounds.upkeep import back_up

    with Household() as household:
        back_up(household, archive)
    say(f"Wrote {archive}. It holds the signing key and memory text: keep it private.")


@app.command()
def restore(
    archive: Annotated[Path | None, typer.Argument(metavar="FILE", help="A backup.")] = None,
    accept_loss: Annotated[
        bool,
        typer.Option("--accept-loss", help="Go on without the rounds made since the backup."),
    ] = False,
) -> None:
    """Make the household from a backup, in a folder that is empty."""
    from sieve.household.household import Household
    from sieve.rounds import upkeep
    from sieve.system.paths import household_home

    if not archive and not accept_loss:
        raise typer.BadParameter("Name a backup, or give --accept-loss.")
    if archive:
        upkeep.restore(archive, household_home())
        say(f"Restored the household in {household_home()}")
        notice("To see whether the adjudicator knows of later rounds, run: sieve verify")
        notice("Schedules and hooks are not installed by a restore: on a new machine, set them up.")
    if accept_loss:
        with Household() as household:
            lost = upkeep.accept_loss(household)
        say("The loss is on record, and rounds can go on." if lost else "Nothing is missing.")


@app.command()
def erase(
    name: Annotated[
        str,
        typer.Argument(
            metavar="ROUND", callback=unicode_only, help="A closed round, such as scout-3."
        ),
    ],
    reason: Reason = "The keeper gave no reason.",
) -> None:
    """Destroy a round's text for good. Its counts stay, and the chain still verifies."""
    from sieve.household.household import Household
    from sieve.rounds.round import Round
    from sieve.rounds.upkeep import erase as erase_round

    with Household() as household:
        erase_round(Round(household, name), reason)
    say(f"Erased the text of {name}. Other rounds, reports and backups may hold the same words.")
