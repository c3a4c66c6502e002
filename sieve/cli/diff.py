"""`sieve diff`, `check` and `judge`: audits that need no household."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sieve.cli import output
from sieve.cli.options import AsJson, HtmlFile, JudgeName, PatchFile
from sieve.cli.output import print_json, progress, say, write_patch

app = typer.Typer()
Present = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Who was there, such as the keeper. Repeat for several."),
]
Budget = Annotated[
    float | None,
    typer.Option(
        metavar="SECONDS",
        help="Stop judging after this long; inf lifts the limit. "
        "By default: 800 changed claims, and then 30 seconds more.",
    ),
]


if TYPE_CHECKING:
    from sieve.records.findings import Audit, Check
    from sieve.records.household import Being
    from sieve.records.memory import Consolidation
    from sieve.scoring.gate import Gate


@app.command()
def diff(
    before: Annotated[
        str,
        typer.Argument(metavar="BEFORE", help="The old memory, one with a history, or a being."),
    ],
    after: Annotated[str | None, typer.Argument(metavar="AFTER", help="The new memory.")] = None,
    version: Annotated[
        int | None,
        typer.Option(metavar="N", help="Audit the step into this version; by default the last."),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="What the consolidation was given. Repeat for several."),
    ] = None,
    commit_source: Annotated[
        bool,
        typer.Option(
            "--commit-source", help="For a step in git, take its other changes as source."
        ),
    ] = False,
    present: Present = None,
    judge: JudgeName = None,
    budget: Budget = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORDS",
            help="Exit 1 on a fate, origin or signature, or on disputed or fault. "
            "For example: lost:rule,altered,authority.",
        ),
    ] = None,
    pin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORDS", help="Exit 1 unless claims with these words survive. Repeatable."
        ),
    ] = None,
    accepted: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A TOML file of findings to pass over."),
    ] = None,
    restore: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write the lost claims as Markdown."),
    ] = None,
    patch: PatchFile = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Show what a consolidation lost and what it added."""
    from sieve.audit.accepted import Accepted, proposed
    from sieve.audit.diff import as_judge, diff_of, given, read_consolidation, title_of
    from sieve.cli.overwriting import refuse_overwriting
    from sieve.reports.patch import Losses, Patch
    from sieve.scoring.gate import Gate

    gate = Gate.parse(fail_on or ())
    known = Accepted.read(Path(accepted)) if accepted else Accepted()
    refuse_overwriting([restore, patch, html], [before, after, accepted, *(source or ())])
    being = _being_named(before) if after is None else None
    memory, pins, names = after or before, pin or [], present or []
    if being:
        memory, pins, names = being.memory, [*being.pins, *pins], [*being.present, *names]
    chosen = as_judge(judge or (being and being.judge) or "local")
    with output.progress() as progress:
        if being:
            step = _step_of(being, version, commit_source)
        else:
            step = read_consolidation(before, after, version, commit_source=commit_source)
        step = given(step, source or (), names, keep_source=commit_source)
        found = diff_of(
            step,
            chosen,
            title=title_of(before, after, version),
            budget_seconds=budget,
            pins=pins,
            progress=progress,
            notice=output.notice,
        )
    shown = known.shown(found).replace(failures=gate.failures(known.gated(found), each=True))
    _report(shown, as_json=as_json, html=html, restore=restore)
    if patch:
        write_patch(patch, Patch.of(memory, [Losses.in_gated(found, known.gated(found), step)]))
    if accepted and (entries := proposed(gate, known.gated(found))):
        output.notice(f"To accept any of these, add it to {accepted} with a reason:\n\n{entries}")
    _pass_through(gate, known.gated(found))


@app.command()
def check(
    draft: Annotated[str, typer.Argument(metavar="DRAFT", help="What was written from memory.")],
    against: Annotated[
        list[str], typer.Option(metavar="PATH...", help="The archive: files, folders or globs.")
    ],
    more: Annotated[list[str] | None, typer.Argument(metavar="PATH", hidden=True)] = None,
    present: Present = None,
    judge: JudgeName = None,
    budget: Budget = None,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORDS",
            help="Exit 1 on untraced, or on an origin or signature. For example: untraced,altered.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Trace a draft's claims, numbers, dates and quotations to an archive."""
    from sieve.audit.diff import check
    from sieve.reports.check import terminal
    from sieve.scoring.gate import FOR_CHECK, Gate

    gate = Gate.parse(fail_on or (), FOR_CHECK)
    with output.progress() as progress:
        found = check(
            draft,
            [*against, *(more or ())],  # An option takes one value; a shell's glob gives more.
            present=present or (),
            judge=judge or "local",
            budget_seconds=budget,
            progress=progress,
        )
    if as_json:
        output.print_json(found.replace(failures=gate.failures(found, each=True)))
    else:
        output.show(terminal(found))
    _pass_through(gate, found)


if TYPE_CHECKING:
    from sieve.audit.items import Accuracy


@app.command("judge")
def judge_items(
    items: Annotated[
        Path,
        typer.Argument(
            metavar="ITEMS.jsonl", help="Rows of id, claim, text and, optionally, label."
        ),
    ],
    judge_name: JudgeName = None,
    as_json: AsJson = False,
) -> None:
    """Say whether each text carries its claim; with labels, measure the judge."""
    from sieve.audit.items import judge_rows, read_rows
    from sieve.judging.judges import ensure_available, open_judge

    rows, judge = read_rows(items), open_judge(judge_name or "local")
    ensure_available(judge)
    with progress() as update:
        result = judge_rows(rows, judge, update)
    if as_json:
        print_json(result)
        return
    width = max(len(row.id) for row in rows)
    for verdict in result.verdicts:
        chance = verdict.reason if verdict.p_present is None else f"{verdict.p_present:.2f}"
        say(f"{verdict.id:{width}}  {verdict.support:12}  {chance}")
    if result.accuracy:
        say(f"\n{_describe(result.accuracy)}")


def _being_named(name: str) -> "Being | None":
    """Return the being of this name. A path that exists wins over it."""
    from sieve.household.beings import Beings
    from sieve.system.paths import household_home

    beings = Beings(household_home() / "beings")
    return beings[name] if name in beings and not Path(name).exists() else None


def _step_of(being: "Being", version: int | None, commit_source: bool) -> "Consolidation":
    """Read a step that the ledger knows or, failing that, one in the memory's own history."""
    from sieve.audit.diff import read_consolidation
    from sieve.household.household import Household
    from sieve.household.snapshots import read_sources
    from sieve.rounds.overview import being_step

    with Household() as household:
        if not commit_source and (step := being_step(household, being, version)):
            return step
    step = read_consolidation(being.memory, None, version, commit_source=commit_source)
    # Today's source says nothing of an earlier step.
    return step if step.source or version else step.replace(source=read_sources(being))


def _report(found: "Audit", *, as_json: bool, html: Path | None, restore: Path | None) -> None:
    from sieve.reports import audit as report
    from sieve.reports.restore import restore as lost_claims

    if as_json:
        output.print_json(found)
    else:
        output.show(report.terminal(found))
    if html:
        output.write_file(html, report.html(found))
    if restore:
        output.write_file(restore, lost_claims(found))


def _pass_through(gate: "Gate", found: "Audit | Check") -> None:
    failures = gate.failures(found)
    for line in [f"Failed: {failure}" for failure in failures] or gate.doubts(found):
        output.notice(line)
    if failures:
        raise typer.Exit(1)


def _describe(accuracy: "Accuracy") -> str:
    figures = {
        "balanced accuracy": accuracy.balanced,
        "unsure": accuracy.unsure,
        "right when sure": accuracy.right_when_sure,
    }
    known = (f"{name} {value:.3f}" for name, value in figures.items() if value is not None)
    misses = f" ({accuracy.unscored} unscored, counted as misses)" if accuracy.unscored else ""
    return f"Labelled items: {accuracy.items}{misses}; {'; '.join(known)}"
