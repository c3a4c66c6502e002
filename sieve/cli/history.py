"""`sieve history`, `sieve acknowledge` and `sieve pair`: the life of a memory, with no set-up."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from sieve.cli import output
from sieve.cli.options import AsJson, HtmlFile
from sieve.records.errors import InputError

if TYPE_CHECKING:
    from sieve.records.memory import Version

app = typer.Typer()

Memory = Annotated[
    str,
    typer.Argument(
        metavar="MEMORY", help="A file or folder in git, a log, a folder of snapshots, or a being."
    ),
]


@app.command()
def history(
    memory: Memory,
    flag_from: Annotated[
        int, typer.Option(metavar="N", min=1, help="Flag claims unchanged for N versions.")
    ] = 5,
    claim: Annotated[
        str | None,
        typer.Option(metavar="WORDS", help="Show one claim's lineage, by words or fingerprint."),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Check old claims against these files. Repeatable."),
    ] = None,
    meaning: Annotated[
        bool,
        typer.Option(
            "--meaning", help="Use the local models for similarity, retractions and copies."
        ),
    ] = False,
    judge: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Judge every step too: slow, but cached and resumable."),
    ] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Show the age of every claim, and what each step did to a memory."""
    from sieve.cli.overwriting import refuse_overwriting
    from sieve.history.ages import find_claim
    from sieve.history.store import find_pairs, read_acknowledgements
    from sieve.history.trace import trace
    from sieve.history.world import World
    from sieve.judging.judges import open_judge
    from sieve.reports import history as report
    from sieve.system.decoding import normalize

    with _open(memory) as source, output.progress() as progress:
        refuse_overwriting([html], [source.spec], against or ())
        found = trace(
            source.versions,
            flag_from=flag_from,
            acknowledgements=read_acknowledgements(source.key),
            world=World.read(against, source.spec, progress) if against else None,
            meaning=meaning,
            judge=open_judge(judge) if judge else None,
            progress=progress,
        ).replace(
            memory=normalize(memory), from_ledger=source.is_being, pairs=find_pairs(source.spec)
        )
    one = None if claim is None else find_claim(found.claims, claim)
    if as_json:
        output.print_json(one or found)
    else:
        output.show(report.terminal_lineage(one) if one else report.terminal(found))
    if html:
        output.write_file(html, report.html(found))


@app.command()
def acknowledge(
    memory: Memory,
    claim: Annotated[str, typer.Argument(metavar="CLAIM", help="Its fingerprint, or its words.")],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why you say that it still holds.")],
    by: Annotated[str, typer.Option(metavar="NAME", help="Who re-read it.")] = "",
) -> None:
    """Record that an old claim still holds. It goes quiet for five versions."""
    from sieve.history.store import acknowledge
    from sieve.records.history import QUIET_VERSIONS

    with _open(memory) as source, output.progress() as progress:
        text, said = acknowledge(
            source.key, source.versions, claim, reason=reason, by=by, progress=progress
        )
    output.say(f"Acknowledged: {text}")
    output.say(f"It returns in version {said.version + QUIET_VERSIONS}, with its full age.")


@app.command()
def pair(
    texts: Annotated[
        list[str] | None,
        typer.Argument(metavar="FIRST SECOND", help="Two texts; with none, every pair is shown."),
    ] = None,
    read: Annotated[
        bool, typer.Option("--read", help="Record that you have just read them side by side.")
    ] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Stop watching them.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show which of two texts has moved since they were last read side by side."""
    from sieve.history import store
    from sieve.records.history import Pairs
    from sieve.reports.history import terminal_pairs

    texts = texts or []
    if len(texts) != 2 and (texts or read or forget):
        raise InputError("A pair is two texts.", hint="Run: sieve pair FIRST SECOND --read")
    if read and forget:
        raise InputError("--read and --forget undo each other.", hint="Give one of them.")
    if read or forget:
        (store.mark_read if read else store.forget)(*texts)
    found = store.find_pairs(*texts)
    if texts and not found and not forget:
        raise InputError(
            "These texts have not been read side by side yet.",
            hint="Read them, then run this again with --read.",
        )
    if as_json:
        output.print_json(Pairs(pairs=found))
    elif found:
        output.show(terminal_pairs(found))
    else:
        output.say("Forgotten." if forget else "No pairs yet. Run: sieve pair FIRST SECOND --read")


class _Source(NamedTuple):
    versions: Iterator["Version"]
    spec: str
    key: str
    """What its acknowledgements are filed under."""
    is_being: bool = False


@contextmanager
def _open(memory: str) -> Iterator[_Source]:
    """Open a memory's versions. A path that exists wins over a being of the same name."""
    from sieve.household.beings import Beings
    from sieve.memory.spec import Spec
    from sieve.memory.versions import read_versions
    from sieve.system.paths import household_home

    if memory in Beings(household_home() / "beings") and not Path(memory).exists():
        from sieve.household.household import Household
        from sieve.rounds.overview import being_versions

        with Household() as household:
            spec = household.beings[memory].memory
            yield _Source(being_versions(household, memory), spec, f"being {memory}", True)
    else:
        yield _Source(read_versions(memory), memory, str(Spec.parse(memory).path.resolve()))
