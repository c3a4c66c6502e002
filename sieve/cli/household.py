"""Set up a household: `init` and `add`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from sieve.cli.options import JudgeName, ProtocolName
from sieve.cli.output import complain, notice, say
from sieve.cli.unattended import install_hooks
from sieve.records.errors import SieveError
from sieve.system.console import printable

if TYPE_CHECKING:
    from sieve.household.household import Household
    from sieve.household.presets import Found
    from sieve.records.household import Being

app = typer.Typer()

PUBLIC_AUTHORITY = "http://timestamp.identrust.com"
"""Free, and its root is in certifi. A stamp is signed, so plain HTTP loses nothing."""


@app.command()
def init(
    timestamps: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help=f"An RFC 3161 authority, such as {PUBLIC_AUTHORITY}; it is sent only digests. "
            "'' turns stamps off.",
        ),
    ] = None,
) -> None:
    """Make this household's key and ledger, and find agents and judges. It can be run again."""
    from sieve.household.beings import check_authority
    from sieve.household.household import Household
    from sieve.household.presets import find_agents
    from sieve.sealing.keys import fingerprint

    if timestamps:
        check_authority(timestamps)
    may_ask = sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    with Household.create() as household:
        say(f"Household {fingerprint(household.identity.public)} is in {household.home}")
        settings = household.settings
        if timestamps is None and may_ask and not settings.timestamps.authority:
            timestamps = _offer_stamps()
        if timestamps is not None:
            stamps = settings.timestamps.replace(authority=timestamps or None)
            household.configure(settings.replace(timestamps=stamps))
            say(f"Rounds are stamped by {timestamps}" if timestamps else "Rounds are not stamped.")
        _list_judges()
        found = list(find_agents(household.beings))
        for each in found if may_ask else ():
            _offer_agent(household, each)
        if found and not may_ask:
            say("Found on this machine; to audit one, run its line:")
            say("\n".join(f"  {each.command}" for each in found))
        elif not household.beings.names():
            say("Next: sieve add NAME --memory PATH --consolidate COMMAND")


@app.command()
def add(
    name: Annotated[str, typer.Argument(metavar="BEING", help="A name for the agent.")],
    memory: Annotated[
        str | None, typer.Option(metavar="PATH", help="Its memory: file, folder or glob.")
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            metavar="SYSTEM",
            help="Fill in the rest for claude-code, claude-md, claude-memory, codex, hermes, "
            "langgraph, letta, mem0, mnemosyne, openclaw or openclaw-sessions.",
        ),
    ] = None,
    opaque: Annotated[
        bool,
        typer.Option("--opaque", help="Its memory cannot be read: probe it on its source alone."),
    ] = False,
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
            help="Declare that the commands use only SIEVE_MEMORY, SIEVE_NOTES, SIEVE_PROMPT and "
            "SIEVE_SOURCE (a path a line).",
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
    alarm: Annotated[
        str | None,
        typer.Option(
            metavar="CMD", help="A shell command to run when a pin is lost; it reads the findings."
        ),
    ] = None,
    alarm_on: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="What else sounds it, such as authority,lost:rule."),
    ] = None,
    protocol: ProtocolName = None,
    judge: JudgeName = None,
) -> None:
    """Add a being to the household, or describe it anew."""
    from sieve.household.beings import check_name
    from sieve.household.household import Household
    from sieve.records.household import Being

    if not (memory or preset or opaque):
        raise typer.BadParameter("Give --memory, --preset or both, or else --opaque.")
    being = Being(
        name=check_name(name),
        memory=memory or "",
        opaque=opaque,
        source=tuple(source or ()),
        notes=notes,
        prompt=prompt,
        consolidate=consolidate,
        ask=ask,
        channel=channel,
        honours_paths=honours_paths,
        present=tuple(present or ()),
        pins=tuple(pin or ()),
        alarm=alarm,
        alarm_on=tuple(alarm_on or ()),
        protocol=protocol or ("opaque" if opaque else "default"),
        judge=judge,
    )
    with Household() as household:
        say(_next_step(_save(household, being, preset)))


def _save(household: "Household", being: "Being", preset_name: str | None) -> "Being":
    from sieve.household.beings import settle
    from sieve.household.presets import advice, fill, preset_named
    from sieve.rounds.run import abandon_if_moved

    preset = preset_named(preset_name) if preset_name else None
    being = settle(fill(being, preset) if preset else being)
    verb = "Changed" if being.name in household.beings else "Added"
    if abandoned := abandon_if_moved(household, being):
        notice(f"Abandoned {abandoned.id}, which was registered for the other memory.")
    household.beings.save(being)
    say(f"{verb} {being.name}; its description is in {household.beings.path(being.name)}")
    if preset:
        say(f"Its memory is {being.memory}")
        for line in advice(being, preset):
            notice(line)
    return being


def _next_step(being: "Being") -> str:
    if being.sessions:
        return f"Next: sieve hook install {being.name}"
    if being.consolidate:
        return f"Next: sieve run {being.name}"
    if being.opaque:
        return f"Next: sieve register {being.name}, and afterwards: sieve close {being.name}"
    return f"Next: sieve schedule {being.name}, or for one round: sieve register {being.name}"


def _list_judges() -> None:
    from sieve.llm.names import find_models
    from sieve.llm.servers import HERE

    say("Judges found. None is used but `local`, unless you choose it with --judge NAME:")
    for name, where in (("local", HERE), *find_models()):
        sent = "sends nothing off" if where == HERE else "sends the redacted memory and source to"
        say(f"  {name:<13} {sent} {where}")


def _offer_stamps() -> str | None:
    say("An outside authority can stamp the time of each round. It is sent only digests.")
    return PUBLIC_AUTHORITY if typer.confirm(f"Use {PUBLIC_AUTHORITY}?") else None


def _offer_agent(household: "Household", found: "Found") -> None:
    from sieve.household.presets import PRESETS
    from sieve.records.household import Being

    title = PRESETS[found.preset].title
    if not typer.confirm(printable(f"Audit {title} ({found.place}) as {found.name}?")):
        return
    try:
        being = _save(household, Being(name=found.name, memory=str(found.place)), found.preset)
        if being.sessions and typer.confirm("Add Sieve's two compaction hooks to its settings?"):
            install_hooks(being)
        else:
            say(_next_step(being))
    except SieveError as error:  # The other agents can still be offered.
        complain(error)
