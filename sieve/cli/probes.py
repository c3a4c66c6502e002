"""Asking a being or a judge, and noting a being's errors: `sheet`, `mcp` and `note`."""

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

BeingOrJudge = Annotated[
    str | None,
    typer.Argument(
        metavar="[BEING]", help="A being of this household; leave out for a judge's requests."
    ),
]


@app.command()
def sheet(
    name: BeingOrJudge = None,
    reply: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The reply to the last sheet; - reads input."),
    ] = None,
    request: Annotated[
        str | None, typer.Option(metavar="ID", help="Which of a judge's requests is answered.")
    ] = None,
    too_long: Annotated[
        bool, typer.Option("--too-long", help="The chat cannot take the request; ask in parts.")
    ] = False,
    skip: Annotated[
        bool,
        typer.Option("--skip", help="Count the questions left, or the request, as missing."),
    ] = False,
    protocol: ProtocolName = None,
    judge: JudgeName = None,
) -> None:
    """Print a being's or a judge's questions to paste into a chat, or hand in the reply."""
    from sieve.rounds.sheets import next_sheet, take_reply

    if reply and skip:
        raise InputError("Give either --reply or --skip.", hint="Hand in the reply first.")
    if name is None:
        _judging_sheet(judge or "sheet", request, reply, skip=skip, too_long=too_long)
        return
    if request or too_long:
        raise InputError("--request and --too-long are for a judge.", hint="Leave out the being.")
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
def mcp(name: BeingOrJudge = None, protocol: ProtocolName = None, judge: JudgeName = None) -> None:
    """Serve a being its own predictions and probes, or a judge its requests, over MCP (stdio)."""
    if find_spec("mcp") is None:
        raise missing_extra("mcp", "`sieve mcp`")
    from sieve.llm.names import open_inbox
    from sieve.rounds.mcp_server import make_judging_server, make_server

    if name is None:
        make_judging_server(open_inbox(judge or "mcp", "mcp")).run()
        return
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


def _judging_sheet(
    judge: str, request: str | None, reply: str | None, *, skip: bool, too_long: bool
) -> None:
    from sieve.llm.names import open_inbox
    from sieve.rounds.sheets import decline_judging, take_judging

    inbox = open_inbox(judge, "sheet")
    if sum(map(bool, (reply, skip, too_long))) != bool(request):
        raise InputError(
            "Give --request with one of --reply, --too-long and --skip.",
            hint=f"The id comes with the request: {inbox.command}",
        )
    if request:
        say(
            take_judging(inbox, request, _read(reply))
            if reply
            else decline_judging(inbox, request, too_long=too_long)
        )
        more = f"For the next, run: {inbox.command}"
        notice(more if inbox.requests() else "Now run again the command that asked.")
    elif waiting := inbox.requests():
        request, text = next(iter(waiting.items()))
        say(text.rstrip())
        notice(
            f"Paste this into a new chat, save the reply, and run: "
            f"{inbox.command} --request {request} --reply FILE"
        )
    else:
        notice(f"No request awaits the judge `{judge}`. For a being's questions, name the being.")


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
