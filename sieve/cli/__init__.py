"""The `sieve` command. Commands import their work when they run, so that it starts quickly."""

import io
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from sieve.cli import (
    adjudicator,
    diff,
    findings,
    friend,
    history,
    household,
    probes,
    records,
    results,
    rounds,
    studies,
    unattended,
)
from sieve.cli.options import Sections
from sieve.cli.output import complain
from sieve.records.errors import SieveError

_LARGEST_LOG = 1_000_000

app = typer.Typer(
    name="sieve",
    cls=Sections,
    help="Audit what an agent's memory consolidation loses and what it adds.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (
    diff,
    history,
    household,
    rounds,
    records,
    findings,
    results,
    probes,
    unattended,
    adjudicator,
    friend,
    studies,
):
    app.add_typer(group.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"sieve {version('sieve-audit')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _shorten_log() -> None:
    """Drop the older lines of a schedule's log, if this run prints to one that has grown large.

    It is done here, not in the job's script, so that jobs installed long ago are served too.
    """
    with suppress(OSError):
        if (output := os.fstat(1)).st_size <= _LARGEST_LOG:
            return
        from sieve.system.paths import household_home

        for log in household_home().glob("schedules/*.log"):
            if os.path.samestat(output, log.stat()):
                with log.open("r+b") as file:  # In place, since the job has it open to append.
                    file.seek(-_LARGEST_LOG // 2, os.SEEK_END)
                    newest = file.read().partition(b"\n")[2]
                    file.seek(0)
                    file.write(newest)
                    file.truncate()


def main() -> None:
    """Run the command line; an expected error is a message, and a traceback under SIEVE_DEBUG."""
    if unattended.is_idle_tick(sys.argv[1:]):
        sys.exit()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _shorten_log()
    try:
        app()
    except (SieveError, OSError) as error:
        if os.environ.get("SIEVE_DEBUG"):
            raise
        complain(error)
        sys.exit(error.exit_status if isinstance(error, SieveError) else SieveError.exit_status)
