"""Setting up a household: `init` and `add`."""

from typing import Annotated

import typer

from sieve.cli.options import JudgeName, ProtocolName
from sieve.cli.output import say

app = typer.Typer()


@app.command()
def init(
    timestamps: Annotated[
        str | None,
        typer.Option(metavar="URL", help="An RFC 3161 authority; only digests are sent to it."),
    ] = None,
) -> None:
    """Make this household's key and ledger. Running it again loses nothing."""
    from sieve.rounds.household import Household
    from sieve.sealing.keys import fingerprint

    with Household.create() as household:
        if timestamps:
            settings = household.settings
            stamps = settings.timestamps.replace(authority=timestamps)
            household.configure(settings.replace(timestamps=stamps))
        say(f"Household {fingerprint(household.identity.public)} is in {household.home}")
        say("Next: sieve add NAME --memory PATH --consolidate COMMAND")


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="BEING", help="A name for the agent.")],
    memory: Annotated[str, typer.Option(metavar="PATH", help="Its memory: file, folder or glob.")],
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="What a consolidation is given besides; repeatable."),
    ] = None,
    notes: Annotated[
        str | None, typer.Option(metavar="PATH", help="Notes that it saves and can look up.")
    ] = None,
    consolidate: Annotated[
        str | None, typer.Option(metavar="CMD", help="A shell command that consolidates it.")
    ] = None,
    ask: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="A shell command that answers the question on its input."),
    ] = None,
    channel: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="In place of --ask: sheet, mcp, claude or openai:MODEL."),
    ] = None,
    prompt: Annotated[
        str | None, typer.Option(metavar="FILE", help="The consolidation prompt.")
    ] = None,
    honours_paths: Annotated[
        bool,
        typer.Option(
            "--honours-paths",
            help="Declare that the commands use only SIEVE_MEMORY, SIEVE_NOTES and SIEVE_PROMPT.",
        ),
    ] = False,
    present: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Who is there when it consolidates; repeatable."),
    ] = None,
    pin: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="A claim that must survive; repeatable."),
    ] = None,
    protocol: ProtocolName = None,
    judge: JudgeName = None,
) -> None:
    """Add a being to the household, or describe it anew."""
    from sieve.records.beings import Being
    from sieve.rounds.describe import check_name, settle
    from sieve.rounds.household import Household

    being = Being(
        name=check_name(name),
        memory=memory,
        source=tuple(source or ()),
        notes=notes,
        prompt=prompt,
        consolidate=consolidate,
        ask=ask,
        channel=channel,
        honours_paths=honours_paths,
        present=tuple(present or ()),
        pins=tuple(pin or ()),
        protocol=protocol or "default",
        judge=judge,
    )
    with Household() as household:
        verb = "Changed" if name in household.beings else "Added"
        household.beings.save(settle(being))
        say(f"{verb} {name}; its description is in {household.beings.path(name)}")
        say(f"Next: sieve {'run' if consolidate else 'register'} {name}")
