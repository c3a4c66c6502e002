"""The ledger: `status`, `report`, `verify`, `backup`, `restore` and `erase`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sieve.cli.options import AsJson, Full, HtmlFile, PatchFile, Reason, unicode_only
from sieve.cli.output import notice, print_json, progress, say, show, write_file, write_patch
from sieve.cli.rounds import present

if TYPE_CHECKING:
    from sieve.reports.patch import Patch

app = typer.Typer()

_ROUNDS_ON_PAGE = 60
"""Each round whose findings are shown has to be scored again."""

Roots = Annotated[
    Path | None, typer.Option(metavar="FILE", help="PEM roots to trust for timestamps.")
]


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show each being, its open rounds and what they are waiting for."""
    from sieve.household.household import Household
    from sieve.reports.household import status_terminal
    from sieve.rounds.overview import status_of

    with Household() as household:
        found = status_of(household)
    if as_json:
        print_json(found)
    else:
        show(status_terminal(found))


@app.command()
def report(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="ROUND",
            callback=unicode_only,
            help="A round, a being for its newest, or a bundle.",
        ),
    ] = None,
    as_json: AsJson = False,
    html: HtmlFile = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the round as Markdown.")
    ] = None,
    bundle: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also export the round, text and all, for `verify`."),
    ] = None,
    patch: PatchFile = None,
    roots: Roots = None,
    full: Full = False,
) -> None:
    """Show one round, or with no round the household's rounds over time."""
    from sieve.cli.overwriting import protect_beings, refuse_overwriting
    from sieve.household.household import Household
    from sieve.reports.round import markdown as as_markdown
    from sieve.rounds.outstanding import review_of
    from sieve.rounds.report import report_of
    from sieve.rounds.round import find_round
    from sieve.rounds.stamps import stamp_files
    from sieve.rounds.verify import bundle_of, read_bundle, records_of, verified_report

    protect_beings([html, markdown, bundle, patch])
    refuse_overwriting([html, markdown, bundle, patch], [name])
    if patch:
        write_patch(patch, _patch_for(name))
    if name is None:
        if markdown or bundle:
            raise typer.BadParameter("--markdown and --bundle are for one round: name it.")
        _report_household(as_json, html)
        return
    review = None
    if name.endswith(".json") and Path(name).is_file():
        exported = read_bundle(Path(name))
        result = verified_report(exported, roots=roots.read_bytes() if roots else None)
        full = True  # A stranger's round is read for how far it can be trusted.
    else:
        with Household() as household:
            audited = find_round(household, name)
            result = report_of(audited.records)
            review = None if as_json else review_of(household, result)
            if bundle:
                exported = bundle_of(audited)
    if bundle:
        write_file(bundle, exported.model_dump_json())
        notice("The bundle holds the redacted text of the memory and its source.")
        for part, content in stamp_files(records_of(exported)).items():
            write_file(bundle.with_name(f"{bundle.stem}.{part}"), content)
    present(result, as_json, html, review, full=full)
    if markdown:
        write_file(markdown, as_markdown(result))


@app.command()
def verify(
    bundle: Annotated[
        Path | None, typer.Argument(metavar="BUNDLE", help="One exported round.")
    ] = None,
    key: Annotated[
        list[str] | None,
        typer.Option(metavar="FINGERPRINT", help="A key that must have signed; repeatable."),
    ] = None,
    roots: Roots = None,
    as_json: AsJson = False,
) -> None:
    """Recheck chain, signatures, commitments, draws and order, and score again."""
    from sieve.household.household import Household
    from sieve.rounds.verify import against_pins, verify_file, verify_household
    from sieve.scoring.phrases import counted

    trusted = roots.read_bytes() if roots else None
    if bundle:
        result = against_pins(verify_file(bundle, roots=trusted), key or ())
    else:
        with Household() as household, progress() as watching:
            result = verify_household(household, roots=trusted, progress=watching)
        result = against_pins(result, key) if key else result
    if as_json:
        print_json(result)
    else:
        for fault in result.faults:
            say(f"FAULT: {fault}")
        for note in result.notes:
            say(f"Note: {note}")
        say(
            f"Verified {counted(result.entries, 'entry', 'entries')} and "
            f"{counted(result.rounds, 'round')}; {result.scored_again} scored again alike."
            if result.ok
            else f"Verification failed, with {counted(len(result.faults), 'fault')}."
        )
    raise typer.Exit(0 if result.ok else 1)


def _patch_for(name: str | None) -> "Patch":
    """Put back a being's outstanding losses, or those of them that one round found."""
    from sieve.household.household import Household
    from sieve.reports.patch import Losses, Patch
    from sieve.rounds.outstanding import outstanding
    from sieve.rounds.report import report_of
    from sieve.rounds.round import Round, find_round
    from sieve.rounds.sessions import refuse_sessions

    with Household() as household:
        names = [name] if name else household.beings.names()
        if len(names) != 1 or (name and name.endswith(".json") and Path(name).is_file()):
            raise typer.BadParameter(
                "--patch is for one being or round of this household: name it."
            )
        named = find_round(household, names[0])
        being = household.beings[named.being]
        refuse_sessions(being)
        findings = sorted(outstanding(household, being.name), key=lambda each: each.since)
        steps = []
        for found_in in dict.fromkeys(each.round for each in reversed(findings)):
            records = Round(household, found_in).records
            if names[0] in (being.name, found_in) and records.state.status == "scored":
                own = [each for each in findings if each.round == found_in]
                steps.append(Losses(own, report_of(records), records.consolidation))
    return Patch.of(being.memory, steps)


def _report_household(as_json: bool, html: Path | None) -> None:
    from sieve.household.household import Household
    from sieve.reports import household as reports
    from sieve.rounds.overview import overview_of

    with Household() as household, progress() as watching:
        overview = overview_of(household, watching, opened=_ROUNDS_ON_PAGE if html else 10)
    if as_json:
        print_json(overview)
    else:
        show(reports.terminal(overview))
    if html:
        write_file(html, reports.html(overview))


@app.command()
def backup(
    archive: Annotated[Path, typer.Argument(metavar="FILE", help="A new ZIP file.")],
) -> None:
    """Write the household's key, settings, beings and ledger to one file."""
    from sieve.household.household import Household
    from sieve.rounds.upkeep import back_up

    with Household() as household:
        back_up(household, archive)
    say(f"Wrote {archive}. It holds the signing key and memory text: keep it private.")


@app.command()
def restore(
    archive: Annotated[Path | None, typer.Argument(metavar="FILE", help="A backup.")] = None,
    accept_loss: Annotated[
        bool,
        typer.Option("--accept-loss", help="Go on without the rounds made since the backup."),
    ] = False,
) -> None:
    """Make the household from a backup, in a folder that is empty."""
    from sieve.household.household import Household
    from sieve.rounds import upkeep
    from sieve.system.paths import household_home

    if not archive and not accept_loss:
        raise typer.BadParameter("Name a backup, or give --accept-loss.")
    if archive:
        upkeep.restore(archive, household_home())
        say(f"Restored the household in {household_home()}")
        notice("To see whether the adjudicator knows of later rounds, run: sieve verify")
        notice("Schedules and hooks are not installed by a restore: on a new machine, set them up.")
    if accept_loss:
        with Household() as household:
            lost = upkeep.accept_loss(household)
        say("The loss is on record, and rounds can go on." if lost else "Nothing is missing.")


@app.command()
def erase(
    name: Annotated[
        str,
        typer.Argument(
            metavar="ROUND", callback=unicode_only, help="A closed round, such as scout-3."
        ),
    ],
    reason: Reason = "The keeper gave no reason.",
) -> None:
    """Destroy a round's text for good. Its counts stay, and the chain still verifies."""
    from sieve.household.household import Household
    from sieve.rounds.round import Round
    from sieve.rounds.upkeep import erase as erase_round
    from sieve.studies.trials.trial import erase_copies

    with Household() as household:
        audited = Round(household, name)
        try:
            erase_round(audited, reason)
        finally:  # Also when the adjudicator cannot be reached.
            erase_copies(audited)
    say(f"Erased the text of {name}. Other rounds, reports and backups may hold the same words.")
