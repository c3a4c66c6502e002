"""`sieve friend`: controls that someone else holds in a file. The friend needs no household."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sieve.cli.options import BeingName, RoundName
from sieve.cli.output import notice, say
from sieve.records.errors import InputError

if TYPE_CHECKING:
    from sieve.records.memory import Snapshot

app = typer.Typer()
commands = typer.Typer(
    help="Have a friend hold a round's controls in a sealed file.", no_args_is_help=True
)
app.add_typer(commands, name="friend")

Out = Annotated[Path, typer.Option(metavar="FILE", dir_okay=False, help="A new file to write.")]
Memory = Annotated[
    str | None, typer.Option(metavar="PATH", help="A copy of the memory, to find the phrases in.")
]
Sources = Annotated[
    list[str] | None, typer.Option(metavar="PATH", help="A copy of a source; repeatable.")
]


class _Part(StrEnum):
    questions = "questions"
    answers = "answers"


def _file(name: str, purpose: str) -> object:
    return typer.Argument(metavar=name, exists=True, dir_okay=False, help=purpose)


@commands.command()
def seal(
    listing: Annotated[
        Path, _file("LIST", "One phrase a line, each with `Q:` and `A:` lines below it or none.")
    ],
    out: Out,
    memory: Memory = None,
    source: Sources = None,
) -> None:
    """As the friend: check phrases against the record, seal them, and print the commitment."""
    from sieve.adjudication.friend import choose_controls, seal_controls
    from sieve.system.decoding import decode

    text = decode(listing.read_bytes(), path=str(listing))
    cues = choose_controls(text, *read_record(memory, source))
    sealed = seal_controls(cues)
    _write_new(out, sealed.to_bytes())
    for cue in cues:
        asked = f"{cue.question}  [{cue.answer}]" if cue.question else ""
        notice(cue.passage.text)
        notice(f"    {asked or 'Only its fate is followed, unless you give it Q: and A: lines.'}")
    notice(f"Keep {out} to yourself. Send the keeper only this commitment:")
    say(sealed.commitment)


@commands.command()
def release(
    sealed: Annotated[Path, _file("SEALED", "The file that `seal` wrote.")],
    part: Annotated[_Part, typer.Argument(metavar="questions|answers", help="What is asked for.")],
    out: Out,
    bundle: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            exists=True,
            dir_okay=False,
            help="The round so far, from `sieve report --bundle`; refuse unless it is time.",
        ),
    ] = None,
) -> None:
    """As the friend: write the questions after the capture, or the answers after the probe."""
    from sieve.prereg.draw import friend_controls
    from sieve.rounds import friends
    from sieve.rounds.verify import read_bundle, records_of, verified_report

    file = friends.read_friend_file(sealed)
    if (answers := file.opened(file.commitment)[1]) is None:
        raise InputError(f"{sealed} holds only questions.", hint="Give the file that `seal` wrote.")
    if bundle:
        verified_report(exported := read_bundle(bundle))
        friends.check_due(records := records_of(exported), file, part.value)
        for control in friend_controls(answers, records.consolidation):
            if not control.claim:
                notice(f"No longer in the record, and so void: {control.passage.text}")
    _write_new(out, (file if part is _Part.answers else file.replace(answers=None)).to_bytes())
    when = "the being has answered" if part is _Part.answers else "the consolidation is captured"
    say(f"Send {out} to the keeper" + ("." if bundle else f", once {when}."))


@commands.command()
def expect(
    name: BeingName,
    commitment: Annotated[
        str, typer.Argument(metavar="COMMITMENT", help="From your friend; `none` withdraws one.")
    ],
) -> None:
    """As the keeper: have the being's next preregistration bind a friend's commitment."""
    from sieve.household.household import Household
    from sieve.rounds import friends
    from sieve.rounds.round import standing_round

    with Household() as household:
        being = household.beings[name].name
        if commitment == "none":
            friends.stop_expecting(household, being)
            say(f"No commitment awaits the next round of {being}.")
            return
        friends.expect(household, being, commitment)
        say(f"The next round that is registered for {being} will bind this commitment.")
        if standing := standing_round(household, being):
            notice(f"Round {standing.id} is registered already, so it is the one after that.")


@commands.command()
def take(file: Annotated[Path, _file("FILE", "What your friend released.")]) -> None:
    """As the keeper: give a friend's questions or answers to the round that waits for them."""
    from sieve.household.household import Household
    from sieve.rounds import friends

    with Household() as household:
        waiting, part = friends.take(household, friends.read_friend_file(file))
    say(f"The {part} match the commitment of round {waiting.id}. Next: sieve close {waiting.being}")


@commands.command()
def give_up(name: RoundName) -> None:
    """As the keeper: go on without a friend who does not answer; this compromises the round."""
    from sieve.household.household import Household
    from sieve.rounds import friends
    from sieve.rounds.round import find_round

    with Household() as household:
        friends.give_up(waiting := find_round(household, name))
    say(f"Round {waiting.id} is marked as compromised. Next: sieve close {waiting.being}")


def read_record(memory: str | None, source: list[str] | None) -> "tuple[Snapshot, Snapshot | None]":
    """Read what phrases are looked for in. A memory that cannot be read has only its source."""
    from sieve.memory.read import read_memory, read_source, read_text

    if not (memory or source):
        raise InputError(
            "There is nothing to find the phrases in.", hint="Give --memory or --source."
        )
    return read_memory(memory) if memory else read_text(""), read_source(source) if source else None


def _write_new(path: Path, data: bytes) -> None:
    """Never replace a file: a sealed one cannot be made again with the same commitment."""
    from sieve.system.files import write_private

    if path.exists():
        raise InputError(f"{path} exists already.", hint="Name a new file.")
    write_private(path, data + b"\n")
