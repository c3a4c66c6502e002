"""Rounds that nobody watches: `tick` and `schedule`."""

from typing import Annotated

import typer

from sieve.cli.output import complain, progress, say
from sieve.records.errors import SieveError

app = typer.Typer()


@app.command()
def tick(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="BEING", help="By default, every being.")
    ] = None,
) -> None:
    """Notice unannounced consolidations, and keep a round registered."""
    from sieve.household.household import Household
    from sieve.unattended.tick import tick as tick_being

    status = 0
    with Household() as household, progress() as watching:
        for name in names or household.beings.names():
            try:
                for line in tick_being(household, household.beings[name], watching):
                    say(line)
            except (SieveError, OSError) as error:  # The other beings must not go unwatched.
                complain(error)
                status = getattr(error, "exit_status", SieveError.exit_status)
    raise typer.Exit(status)


@app.command()
def schedule(
    name: Annotated[
        str | None, typer.Argument(metavar="BEING", help="Leave it out to list the schedules.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="HH:MM", help="Run a whole round daily at this time.")
    ] = None,
    every: Annotated[
        int | None, typer.Option(metavar="MINUTES", help="Tick this often instead.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="NAME", help="cron, systemd or launchd.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the schedule down.")] = False,
) -> None:
    """Set up, list or remove standing audits with the system's own scheduler."""
    from sieve.household.household import Household
    from sieve.unattended import schedules

    if name is None and (remove or at or every or scheduler):
        raise typer.BadParameter("Name the being whose schedule this is.")
    with Household() as household:
        if name is None:
            say("\n".join(map(str, schedules.schedules(household))) or "Nothing is scheduled.")
        elif remove:
            say(
                f"Would remove {name}'s."
                if dry_run
                else f"Removed {schedules.remove(household, name)}."
            )
        else:
            plan = schedules.plan_schedule(household.beings[name], at, every, scheduler)
            for place, text in schedules.preview(household, plan).items():
                say(f"--- {place}\n{text}")
            if not dry_run:
                schedules.install(household, plan)
            say(f"{'Would schedule' if dry_run else 'Scheduled'} {plan}.")
