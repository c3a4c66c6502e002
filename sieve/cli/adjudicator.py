"""`sieve adjudicator`: running one for others, pairing with one, and judging by people."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from sieve.cli.friend import Memory, Sources, read_record
from sieve.cli.output import notice, progress, say
from sieve.records.errors import InputError

app = typer.Typer()
commands = typer.Typer(
    help="Have people judge, use someone else's adjudicator, or run one.", no_args_is_help=True
)
app.add_typer(commands, name="adjudicator")


def _file(purpose: str) -> object:
    return typer.Option(metavar="FILE", exists=True, dir_okay=False, help=purpose)


PassphraseFile = Annotated[
    Path | None, _file("Holds the key's passphrase; otherwise a systemd credential, or a prompt.")
]
Certificate = Annotated[
    Path | None, _file("The adjudicator's TLS certificate, unless a public authority signed it.")
]
Seat = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, max=9, help="The seat to take, even if it has a link already."
    ),
]
HouseholdName = Annotated[
    str, typer.Argument(metavar="HOUSEHOLD", help="This adjudicator's name for a household.")
]


@commands.command()
def invite(
    name: Annotated[
        str | None, typer.Argument(metavar="ROUND", help="By default, the oldest that waits.")
    ] = None,
    seat: Seat = None,
    days: Annotated[
        int, typer.Option(metavar="N", min=1, max=30, help="How long the link works.")
    ] = 7,
) -> None:
    """Print a link with which a person judges a round in a browser."""
    from sieve.household.household import Household
    from sieve.rounds import invitations

    with Household() as household:
        waiting = invitations.round_for_people(household, name)
        earlier = invitations.seats_of(waiting)
        link, given = invitations.invite(waiting, seat=seat, days=days)
        whose = f"seat {given.seat} of {given.seats}, " if given.seats > 1 else ""
        notice(f"Round {waiting.id}: {whose}{given.items} items. The link shows the memory's text.")
        for line in invitations.describe_seats(earlier, given.seat):
            notice(line)
        print(link, flush=True)
        if household.settings.adjudicator:
            notice(f"It works until {given.expires:%Y-%m-%d %H:%M} UTC, or until it is replaced.")
            notice(f"When the judging is done, run: sieve close {waiting.being}")
            return
        notice("Open it on this computer. Ctrl-C stops the page; the answers so far are kept.")
        with invitations.open_seat(link) as client, progress() as watching:
            client.watch(watching)
    notice(f"The verdicts are handed in. Next: sieve close {waiting.being}")


@commands.command()
def judge(
    name: Annotated[
        str | None,
        typer.Argument(metavar="ROUND|LINK", help="By default, the oldest round that waits."),
    ] = None,
    seat: Seat = None,
    certificate: Certificate = None,
) -> None:
    """Judge a round in the terminal: your own household's, or one that you have a link for."""
    from sieve.cli.judging import judge_in_terminal
    from sieve.household.household import Household
    from sieve.rounds import invitations

    if not sys.stdin.isatty():
        raise InputError("Judging here needs a terminal.", hint="Try: sieve adjudicator invite")
    if name and "://" in name:
        with invitations.open_seat(name, str(certificate) if certificate else None) as client:
            done, afterwards = judge_in_terminal(client), "Thank you."
    else:
        with Household() as household:
            waiting = invitations.round_for_people(household, name)
            with invitations.own_seat(waiting, seat, notice) as client:
                done, afterwards = judge_in_terminal(client), f"Next: sieve close {waiting.being}"
    say(f"Handed in. {afterwards}" if done else "Your answers are kept. Run this again to go on.")


@commands.command()
def pair(
    url: Annotated[str, typer.Argument(metavar="URL", help="The adjudicator's address.")],
    code: Annotated[str, typer.Argument(metavar="CODE", help="The code from its keeper.")],
    certificate: Certificate = None,
    outside: Annotated[
        bool | None,
        typer.Option(
            "--outside/--self-witnessed",
            help="Declare whether it is beyond the control of you and your beings.",
        ),
    ] = None,
) -> None:
    """Make someone else's adjudicator this household's, and pin its key."""
    from sieve.household.household import Household
    from sieve.rounds import pairing
    from sieve.sealing.keys import fingerprint

    with Household() as household:
        if outside is None:
            outside = sys.stdin.isatty() and typer.confirm(
                "Is it really outside: can neither you nor your beings get into its account?"
            )
        paired = pairing.pair(household, url, code, certificate=certificate, outside=outside)
    say(f"Paired with {fingerprint(paired.key)}. Rounds will send it the redacted memory.")
    say(
        "Reports will say that, as you declare, someone else controls it."
        if outside
        else "Reports will say self-witnessed. If it is really outside, pair again with --outside."
    )


@commands.command()
def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen; beyond loopback needs TLS.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="Its port.")] = 7438,
    tls_certificate: Annotated[Path | None, _file("A certificate chain, as PEM.")] = None,
    tls_key: Annotated[Path | None, _file("The certificate's private key, as PEM.")] = None,
    offer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="JUDGE",
            help="A judge that households may use; repeatable. Default: local, lexical, person.",
        ),
    ] = None,
    passphrase_file: PassphraseFile = None,
) -> None:
    """Run an adjudicator for other households, under an account or on a host of its own."""
    from sieve.adjudication.server import listening, unlocked
    from sieve.scoring.round import count_round
    from sieve.sealing.keys import fingerprint

    with (
        listening(host, port, tls_certificate, tls_key) as (url, run),
        unlocked(count_round, passphrase_file, offer or ()) as adjudicator,
        suppress(KeyboardInterrupt),
    ):
        print(f"Adjudicator {fingerprint(adjudicator.identity.public)} is at {url}", flush=True)
        run(adjudicator)


@commands.command()
def admit(household: HouseholdName, passphrase_file: PassphraseFile = None) -> None:
    """Print a code with which one household can pair with the adjudicator that you run."""
    from sieve.adjudication import tickets
    from sieve.adjudication.server import unlocked
    from sieve.scoring.round import count_round

    with unlocked(count_round, passphrase_file) as adjudicator:
        say(tickets.admit(adjudicator.store, adjudicator.identity.public, household))
    notice(f"It works once, within {tickets.CODE_HOURS} hours: sieve adjudicator pair URL CODE")


@commands.command()
def hold(
    household: HouseholdName,
    being: Annotated[str, typer.Argument(metavar="BEING", help="One of that household's beings.")],
    memory: Memory = None,
    source: Sources = None,
    passphrase_file: PassphraseFile = None,
) -> None:
    """Take control phrases for a being's next round from standard input, one a line."""
    from sieve.adjudication import tickets
    from sieve.adjudication.friend import choose_controls
    from sieve.adjudication.held import hold_phrases
    from sieve.adjudication.server import unlocked
    from sieve.household.beings import check_name
    from sieve.scoring.round import count_round
    from sieve.system.decoding import decode

    check_name(being)
    with unlocked(count_round, passphrase_file) as adjudicator:
        key = tickets.household_named(adjudicator.store, household)
        if sys.stdin.isatty():
            notice("Type one phrase a line, in the memory's own words, and end with Ctrl-D.")
        given = decode(sys.stdin.buffer.read(), path="standard input").splitlines()
        if memory or source:
            record = read_record(memory, source)
            given = [cue.passage.text for cue in choose_controls("\n".join(given), *record)]
        else:
            notice("A phrase that the record lacks will be void. To check now, give --memory.")
        with adjudicator.store.writing(key) as tables:
            held = hold_phrases(tables, key, being, given)
            if tables.latest(key, being) is None:
                notice(f"{household} has had no round of {being} here yet: check the name.")
    say(f"Phrases held for the next round that {household} registers for {being}: {held}")
