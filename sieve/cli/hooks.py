"""`sieve hook`: rounds that the agent's own program announces."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from sieve.cli.options import BeingName
from sieve.cli.output import notice, say

if TYPE_CHECKING:
    from sieve.records.household import Being

app = typer.Typer()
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
    """Put compaction hooks into Claude Code's or Codex's settings, and leave the rest alone."""
    from sieve.household.household import Household

    with Household() as household:
        install_hooks(household.beings[name], settings, wait, dry_run=dry_run)


@hook.command()
def remove(name: BeingName, settings: SettingsFile = None) -> None:
    """Take a being's hooks out of the agent's settings."""
    from sieve.unattended.hook_settings import set_hooks, settings_files

    files = [settings] if settings else list(settings_files().values())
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
    from sieve.unattended.hook_settings import hooks_for, set_hooks, settings_files

    hooks = hooks_for(being, wait)
    path = settings or settings_files()[str(being.sessions)]
    say(json.dumps({"hooks": hooks}, indent=2, ensure_ascii=False))
    if dry_run:
        notice(f"These would be added to {path}")
        return
    changed = set_hooks(path, being.name, hooks)
    notice(f"These were added to {path}" if changed else f"These are in {path} already.")
    if being.sessions == "codex":
        notice("Codex will ask you to trust them when it next starts, and runs them only then.")
    notice(f"Sessions started from now on are audited; see {household_home() / LOG_FILE}")
