"""`sieve study`, `trial`, `export` and `compare`: is it the prompt or the being?"""

from pathlib import Path
from typing import Annotated

import typer

from sieve.cli import output
from sieve.cli.options import AsJson, HtmlFile, JudgeName
from sieve.records.errors import InputError

app = typer.Typer()
study_app = typer.Typer(help="Make, size and join a study.", no_args_is_help=True)
app.add_typer(study_app, name="study")

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's file.")]
Margin = Annotated[
    float | None,
    typer.Option(metavar="SHARE", help="Differences below this are no matter; by default 0.1."),
]


@study_app.command()
def new(
    file: StudyFile,
    prompt: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A prompt to try. Repeat for each.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="NAME|FILE", help="Begin with a study, such as replication."
        ),
    ] = None,
    memory: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A starting memory for every being. Repeat for several."),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="A common source. Repeat for each link of a chain."),
    ] = None,
    rounds: Annotated[
        int | None, typer.Option(metavar="N", help="Rounds for each cell; by default 8.")
    ] = None,
    links: Annotated[
        int | None, typer.Option(metavar="N", help="Chain this many consolidations.")
    ] = None,
    margin: Margin = None,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="The protocol of every round.")
    ] = None,
    judge: JudgeName = None,
) -> None:
    """Write a study: one file to pass around."""
    from sieve.reports.study import summary
    from sieve.studies import files

    if file.exists():
        raise InputError(f"{file} exists already.", hint="Remove it, or choose another name.")
    study = files.draft(
        file.stem.replace(" ", "-"),
        start=start,
        prompts=prompt or (),
        memories=memory or (),
        sources=source or (),
        protocol=protocol,
        judge=judge,
        settings={"rounds": rounds, "links": links, "margin": margin},
    )
    output.write_file(file, files.to_text(study))
    output.show(summary(study))
    output.notice(f"Read it before you pass it on. Each household runs: sieve study join {file}")


@study_app.command()
def join(
    file: StudyFile,
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Agree to a judge or model that the study names."),
    ] = None,
) -> None:
    """Preregister a study in this household, by its digest."""
    from sieve.household.household import Household
    from sieve.reports.study import summary
    from sieve.studies import files

    study = files.read_study(file)
    with Household.create() as household:
        files.join(household, study, allow or ())
    output.show(summary(study))
    output.notice(
        f"Joined. Your beings will follow its prompts, so read them. Then: sieve trial {file}"
    )


@study_app.command()
def power(
    effect: Annotated[
        float, typer.Option(metavar="SHARE", help="The difference in survival to find.")
    ] = 0.2,
    spread: Annotated[
        float, typer.Option(metavar="SHARE", help="Survival's standard deviation between rounds.")
    ] = 0.12,
    margin: Margin = None,
    as_json: AsJson = False,
) -> None:
    """Say how many rounds a cell an effect needs."""
    from sieve.records.studies import DEFAULT_MARGIN
    from sieve.reports.study import rounds_needed
    from sieve.studies.analysis.effects import plan

    planned = plan(effect, spread, DEFAULT_MARGIN if margin is None else margin)
    if as_json:
        output.print_json(planned)
    else:
        output.show(rounds_needed(planned))


@app.command()
def trial(
    file: StudyFile,
    beings: Annotated[
        list[str] | None, typer.Argument(metavar="BEING", help="Beings of this household.")
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Consolidate with a language model, named as for --judge. Repeat for several.",
        ),
    ] = None,
    consolidator: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="rewrite (the default), fold, projector or self-curated. Repeat for several.",
        ),
    ] = None,
    curator: Annotated[
        str | None, typer.Option(metavar="NAME", help="Another model curates self-curated's state.")
    ] = None,
    max_tokens: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="The most that a model may write at once."),
    ] = None,
    jobs: Annotated[int, typer.Option(metavar="N", min=1, max=64, help="Rounds at once.")] = 4,
    limit: Annotated[
        int | None,
        typer.Option(metavar="N", min=0, help="Stop after this many; 0 only counts them."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a study's prompts on copies of memory. Run it again to resume."""
    from sieve.household.household import Household
    from sieve.reports.study import trial_so_far
    from sieve.studies.files import read_study
    from sieve.studies.trials.subjects import subjects_for
    from sieve.studies.trials.trial import Trial

    study = read_study(file)
    with Household() as household:
        subjects = subjects_for(
            study,
            [household.beings[name] for name in beings or ()],
            models=model or (),
            consolidators=consolidator or (),
            curator=curator,
            max_tokens=max_tokens,
        )
        running = Trial(household, study, subjects)
        running.announce(limit or None)
        with output.progress() as progress:
            report = running.run(jobs=jobs, most=limit, progress=progress, notice=output.notice)
    if as_json:
        output.print_json(report)
    else:
        output.show(trial_so_far(report, study, str(file)))


@app.command()
def export(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="STUDY", help="A study's file; without one, all other rounds."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write it here instead of printing it."),
    ] = None,
    prompts: Annotated[bool, typer.Option("--prompts", help="Add the prompts' text.")] = False,
    family: Annotated[
        list[str] | None,
        typer.Option(metavar="BEING=FAMILY", help="Add a being's model family. Repeatable."),
    ] = None,
    specimen: Annotated[
        list[str] | None,
        typer.Option(metavar="ROUND:N", help="Add the words of a round's Nth finding. Repeatable."),
    ] = None,
) -> None:
    """Write a signed report of counts and rates that is safe to publish."""
    from sieve.cli.overwriting import protect_beings, refuse_overwriting
    from sieve.household.household import Household
    from sieve.reports.study import what_leaves
    from sieve.studies.export import Exporter, to_text
    from sieve.studies.files import read_study

    protect_beings([out])
    refuse_overwriting([out], [str(file)] if file else [])
    if not all("=" in each for each in family or ()):
        raise InputError("--family needs a being and its family.", hint="Write BEING=FAMILY.")
    families = dict(each.split("=", 1) for each in family or ())
    with Household() as household:
        exporter = Exporter(household, read_study(file) if file else None)
        signed = exporter.export(prompts=prompts, families=families, specimens=specimen or ())
    if out:
        output.write_file(out, to_text(signed))
    else:
        output.say(to_text(signed).rstrip())
    output.console(stderr=True).print(what_leaves(signed, exporter.beings, exporter.unchanged))


@app.command()
def compare(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="Reports or CSV tables, and the study's file for its prompts' names. "
            "A study's file alone compares this household's rounds, and quotes what they lost.",
        ),
    ],
    by: Annotated[
        str | None,
        typer.Option(
            metavar="MEASURE",
            help="Rank prompts by survival, a genre, accretion or a signature; by default rule.",
        ),
    ] = None,
    best: Annotated[
        str | None,
        typer.Option(metavar="PROMPT", help="Exit 1 unless it is shown to be the better prompt."),
    ] = None,
    no_worse: Annotated[
        str | None,
        typer.Option(
            metavar="PROMPT", help="Exit 1 unless it is shown to be within the margin of the best."
        ),
    ] = None,
    margin: Margin = None,
    pool: Annotated[
        bool, typer.Option("--pool", help="Pool rounds that differ in protocol or judge.")
    ] = False,
    as_json: AsJson = False,
    html: HtmlFile = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Also write Markdown.")
    ] = None,
    csv: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Also write the rounds as a tidy table."),
    ] = None,
) -> None:
    """Say which prompt keeps what, and whether that is the prompt or the being."""
    from sieve.cli.overwriting import refuse_overwriting
    from sieve.records.studies import Study
    from sieve.reports import compare as report
    from sieve.studies.choice import gate
    from sieve.studies.compare import compare
    from sieve.studies.evidence import read_evidence

    refuse_overwriting([html, markdown, csv], list(map(str, files)))
    evidence = read_evidence(files, pool=pool)
    if isinstance(evidence, Study):
        from sieve.studies.own import read_own_trial

        with output.progress() as progress:
            evidence = read_own_trial(evidence, pool=pool, progress=progress)
    comparison = compare(evidence, margin, by)
    comparison = comparison.replace(failures=tuple(gate(comparison, best=best, no_worse=no_worse)))
    if as_json:
        output.print_json(comparison)
    else:
        output.show(report.terminal(comparison))
    for path, write in ((html, report.html), (markdown, report.markdown), (csv, report.tidy)):
        if path:
            output.write_file(path, write(comparison))
    for failure in comparison.failures:
        output.notice(f"Failed: {failure}")
    if comparison.failures:
        raise typer.Exit(1)
