"""Rounds that nobody watches: `tick`, `schedule` and `hook`."""

from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from sieve.cli.options import Attempts, BeingName, Staged, StagedGate, check_staging_options
from sieve.cli.output import complain, notice, progress, say
from sieve.records.errors import SieveError

app = typer.Typer()


@app.command()
def tick(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="BEING", help="By default, every being.")
    ] = None,
) -> None:
    """Notice unannounced consolidations, and keep a round registered."""
    if (due := _due(names)) is not None:
        raise typer.Exit(_tick(due))


def is_idle_tick(arguments: list[str]) -> bool:
    """Tell whether a command line is a tick with nothing to do; parsing it would cost far more."""
    return arguments[:1] == ["tick"] and _due(arguments[1:]) is None


def _due(names: list[str] | None) -> list[str] | None:
    """List the beings at which a tick must look; None if there are some, and all are idle."""
    from sieve.household.idle import is_idle
    from sieve.system.paths import household_home

    home = household_home()
    names = names or sorted(path.stem for path in home.glob("beings/*.toml"))
    due = [name for name in names if not is_idle(home, name)]
    return None if names and not due else due


def _tick(names: list[str]) -> int:
    """Tick some beings, and return the exit status. One's trouble does not stop the others."""
    from sieve.household.household import Household
    from sieve.rounds.alarms import Troubles
    from sieve.system.paths import household_home
    from sieve.unattended.tick import tick as tick_being

    status = 0
    with ExitStack() as stack:
        watching = stack.enter_context(progress())
        opened = cache(lambda: stack.enter_context(Household()))
        for name in names:
            try:
                with Troubles(household_home(), name).watching(by_tick=True):
                    being = opened().beings[name]
                for line in tick_being(opened(), being, watching):
                    say(line)
            except (SieveError, OSError) as error:
                complain(error)
                status = getattr(error, "exit_status", SieveError.exit_status)
        if not names:
            opened()  # This says so if there is no household.
    return status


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
    staged: Staged = False,
    fail_on: StagedGate = None,
    attempts: Attempts = 1,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what it would do.")] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the schedule down.")] = False,
) -> None:
    """Set up, list or remove standing audits with the system's own scheduler."""
    from sieve.household.household import Household
    from sieve.unattended import schedules

    if name is None and (remove or at or every or scheduler or staged):
        raise typer.BadParameter("Name the being whose schedule this is.")
    check_staging_options(staged, fail_on, attempts)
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
            if staged:
                plan = schedules.with_staging(plan, household.beings[name], fail_on or (), attempts)
            for place, text in schedules.preview(household, plan).items():
                say(f"--- {place}\n{text}")
            if not dry_run:
                schedules.install(household, plan)
            say(f"{'Would schedule' if dry_run else 'Scheduled'} {plan}.")


if TYPE_CHECKING:
    from sieve.records.household import Being

hook = typer.Typer(no_args_is_help=True, help="Install and serve hooks around a consolidation.")
app.add_typer(hook, name="hook")

PATIENCE = 20

Wait = Annotated[
    float,
    typer.Option(metavar="SECONDS", min=0, max=3600, help="The longest that the agent is held."),
]
InSession = Annotated[
    bool, typer.Option("--session", help="Read the transcript's path from JSON on standard input.")
]
SettingsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", dir_okay=False, help="The agent's settings; default the user's."),
]


class _Harmless(TyperCommand):
    """Logs a usage error and succeeds: to an agent, exit status 2 means "do not compact"."""

    def make_context(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().make_context(*arguments, **options)
        except typer.Exit:
            raise
        except Exception as error:
            from sieve.unattended.hooks import log

            log(f"The {self.name} hook was called wrongly. {error}")
            raise typer.Exit from None


@hook.command()
def install(
    name: BeingName,
    settings: SettingsFile = None,
    wait: Wait = PATIENCE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the hooks.")] = False,
) -> None:
    """Put compaction hooks into an agent's settings, and leave the rest alone."""
    from sieve.household.household import Household

    with Household() as household:
        install_hooks(household.beings[name], settings, wait, dry_run=dry_run)


@hook.command()
def remove(name: BeingName, settings: SettingsFile = None) -> None:
    """Take a being's hooks out of the agent's settings."""
    from sieve.unattended.hook_settings import set_hooks, settings_files

    files = [settings] if settings else settings_files()
    changed = [path for path in files if set_hooks(path, name, {})]
    for path in changed:
        say(f"Removed the hooks of {name} from {path}")
    if not changed:
        say(f"{name} has no hooks in {' or '.join(map(str, files))}")


@hook.command(cls=_Harmless)
def before(name: BeingName, session: InSession = False, wait: Wait = PATIENCE) -> None:
    """Seal a round ahead of a consolidation. Prints nothing and always exits 0."""
    from sieve.unattended.hooks import serve

    serve("before", name, session=session, patience=wait)


@hook.command(cls=_Harmless)
def after(name: BeingName, session: InSession = False, wait: Wait = PATIENCE) -> None:
    """Capture a consolidation, and judge it in the background. Also silent, and exits 0."""
    from sieve.unattended.hooks import serve

    serve("after", name, session=session, patience=wait)


def install_hooks(
    being: "Being", settings: Path | None = None, wait: float = PATIENCE, *, dry_run: bool = False
) -> None:
    """Show a being's hooks, and write them."""
    import json

    from sieve.system.paths import LOG_FILE, household_home
    from sieve.unattended.hook_settings import hooks_for, openclaw_hook, set_hooks, settings_of

    hooks = hooks_for(being, wait)
    path = settings or settings_of(being)
    say(json.dumps({"hooks": hooks}, indent=2, ensure_ascii=False))
    if dry_run:
        notice(f"These would be added to {path}")
        return
    changed = set_hooks(path, being.name, hooks)
    notice(f"These were added to {path}" if changed else f"These are in {path} already.")
    if being.sessions == "codex":
        notice("Codex will ask you to trust them when it next starts, and runs them only then.")
    if being.sessions == "openclaw":
        notice(
            f"Now run `openclaw hooks enable {openclaw_hook(being.name)}`, and restart its gateway."
        )
    notice(f"Sessions started from now on are audited; see {household_home() / LOG_FILE}")
