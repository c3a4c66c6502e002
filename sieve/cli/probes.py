"""Asking the being, and noting its errors: `sheet`, `mcp` and `note`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from sieve.cli.options import AsJson, BeingName, JudgeName, ProtocolName
from sieve.cli.output import notice, print_json, say
from sieve.records.errors import InputError, missing_extra

if TYPE_CHECKING:
    from sieve.rounds.sheets import Desk

app = typer.Typer()


@app.command()
def sheet(
    name: BeingName,
    reply: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The being's reply to the last sheet; - reads input."),
    ] = None,
    skip: Annotated[
        bool, typer.Option("--skip", help="Count the questions that are left as missing.")
    ] = False,
    protocol: ProtocolName = None,
    judge: JudgeName = None,
) -> None:
    """Print a being's questions to paste into a chat, or hand in its reply."""
    from sieve.rounds.sheets import next_sheet, take_reply

    if reply and skip:
        raise InputError("Give either --reply or --skip.", hint="Hand in the reply first.")
    with _desk(name, protocol, judge) as desk:
        if reply or skip:
            say(take_reply(desk, _read(reply)) if reply else f"Skipped: {len(desk.skip())}.")
            more = "For the next sheet, run: sieve sheet" if desk.questions() else None
            notice(f"{more or 'When the memory is consolidated, go on with: sieve close'} {name}")
        elif text := next_sheet(desk):
            say(text.rstrip())
            notice(f"Save the reply, and run: sieve sheet {name} --reply FILE")
        else:
            notice(f"Nothing awaits {name}. Its probes come with: sieve close {name}")


@app.command()
def mcp(name: BeingName, protocol: ProtocolName = None, judge: JudgeName = None) -> None:
    """Serve a being its own predictions and probes over MCP (stdio)."""
    if find_spec("mcp") is None:
        raise missing_extra("mcp", "`sieve mcp`")
    from sieve.rounds.mcp_server import make_server

    open_desk = partial(_desk, name, protocol, judge)
    with open_desk():  # A mistake in the set-up is for the keeper to see, not for the being.
        server = make_server(open_desk)
    server.run()


@app.command()
def note(
    name: BeingName,
    text: Annotated[
        str | None, typer.Argument(metavar="TEXT", help="What it got wrong; leave out to list.")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(metavar="WORD", help="lost, altered, accreted, or a signature's name."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Record a dated specimen of a memory error that was met in daily work."""
    from sieve.household.household import Household
    from sieve.household.specimens import NotedErrors, record_specimen, specimens
    from sieve.reports.wording import moment

    with Household() as household:
        being = household.beings[name].name
        if text is None:
            found = [each for each in specimens(household, being) if kind in (None, each.kind)]
        else:
            found = [record_specimen(household, being, text, kind)]
    if as_json:
        print_json(NotedErrors(specimens=tuple(found)))
        return
    for each in found:
        say("  ".join(filter(None, (moment(each.time), each.kind, " ".join(each.text.split())))))
    if not found:
        notice(f'No specimens yet. Record one with: sieve note {name} "what it got wrong"')


@contextmanager
def _desk(name: str, protocol: str | None, judge: str | None) -> Iterator["Desk"]:
    from sieve.household.household import Household
    from sieve.rounds.register import protocol_for
    from sieve.rounds.sheets import Desk

    with Household() as household:
        being = household.beings[name]
        yield Desk(household, being, protocol_for(being, protocol, judge))


def _read(file: str) -> str:
    from sieve.system.decoding import decode, read_file

    return decode(sys.stdin.buffer.read(), path="the reply") if file == "-" else read_file(file)
