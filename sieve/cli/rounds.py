"""Taking rounds: `run`, `register`, `close`, `amend`, `abandon` and `demo`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from sieve.cli.options import (
    AsJson,
    Attempts,
    BeingName,
    Full,
    HtmlFile,
    JudgeName,
    ProtocolName,
    Reason,
    RoundName,
    Staged,
    StagedGate,
    check_staging_options,
)
from sieve.cli.output import complain, notice, print_json, progress, say, show, write_file
from sieve.records.errors import SieveError

if TYPE_CHECKING:
    from sieve.records.rounds import RoundReport
    from sieve.rounds.outstanding import Review
    from sieve.rounds.round import Round

app = typer.Typer()


@app.command()
def demo(judge: JudgeName = None, as_json: AsJson = False, html: HtmlFile = None) -> None:
    """Run a true round on a bundled example, and leave its report in this folder."""
    from sieve.rounds.api import NOTE, run_demo

    notice(NOTE)
    with progress() as watching:
        report, bundle = run_demo(judge, watching)
    page = html or Path("sieve-demo.html")
    present(report, as_json, page, note=NOTE, full=True)
    write_file(page.with_suffix(".bundle.json"), bundle.model_dump_json())
    notice(f"Check the round with: sieve verify {page.with_suffix('.bundle.json')}")


@app.command()
def run(
    name: BeingName,
    protocol: ProtocolName = None,
    judge: JudgeName = None,
    staged: Staged = False,
    fail_on: StagedGate = None,
    attempts: Attempts = 1,
    as_json: AsJson = False,
    html: HtmlFile = None,
    full: Full = False,
) -> None:
    """Audit one consolidation: register, consolidate, probe, judge blind and score."""
    from sieve.cli.overwriting import protect_beings
    from sieve.household.household import Household
    from sieve.rounds.alarms import Troubles
    from sieve.rounds.outstanding import review_of
    from sieve.rounds.register import protocol_for
    from sieve.rounds.round import Round, open_rounds
    from sieve.rounds.run import finish_all, run_round
    from sieve.rounds.staging import run_staged
    from sieve.system.paths import household_home

    check_staging_options(staged, fail_on, attempts)
    protect_beings([html])
    earlier: list[RoundReport] = []
    # At a terminal, the keeper sees an error anyway.
    alarming = nullcontext if sys.stderr.isatty() else Troubles(household_home(), name).watching
    with _interruptible(), alarming(), Household() as household, progress() as watching:
        being = household.beings[name]
        plan = protocol_for(being, protocol, judge)
        if staged:
            *tried, report = run_staged(
                household,
                being,
                protocol=plan,
                fail_on=fail_on or (),
                attempts=attempts,
                progress=watching,
            )
            for each in tried:
                notice(f"Round {each.round} was held back; see: sieve report {each.round}")
            _say_where_kept(Round(household, report.round))
        else:
            report = run_round(household, being, protocol=plan, progress=watching)
        # Under a nightly schedule, nothing else would resume a round that was interrupted.
        left = [each for each in open_rounds(household, name) if each.id != report.round]
        try:
            with alarming():
                earlier.extend(finish_all(left, being, watching))
        except SieveError as error:
            complain(error)
        review = review_of(household, report)
    _conclude([*earlier, report], as_json, html, review, full)
    if report.staging and report.staging.outcome == "held back":
        raise typer.Exit(1)


@app.command()
def apply(name: RoundName, as_json: AsJson = False) -> None:
    """Give the live memory the result of a staged round that was held back."""
    from sieve.household.household import Household
    from sieve.rounds.round import find_round
    from sieve.rounds.staging import apply_round, last_staged
    from sieve.scoring.gate import Gate

    with Household() as household:
        audited = last_staged(household, name) or find_round(household, name)
        report = apply_round(audited, household.beings[audited.being])
        _say_where_kept(audited)
    assert report.staging is not None
    for failure in Gate.parse(report.staging.fail_on).failures(report):
        notice(f"Applied in spite of: {failure}")
    if as_json:
        print_json(report)
    else:
        say(f"{report.round} is applied.")


@app.command()
def register(
    name: BeingName, protocol: ProtocolName = None, judge: JudgeName = None, as_json: AsJson = False
) -> None:
    """Preregister a being's next consolidation, which something else will run."""
    from sieve.household.household import Household
    from sieve.rounds.register import protocol_for
    from sieve.rounds.register import register as register_round
    from sieve.rounds.report import report_of

    with Household() as household:
        being = household.beings[name]
        registered = register_round(household, being, protocol_for(being, protocol, judge))
        report = report_of(registered.records)
    if as_json:
        print_json(report)
    else:
        say(f"Registered round {report.round}: {report.preregistration_digest}")
        say(f"After the consolidation, run: sieve close {name}")


@app.command()
def close(
    name: BeingName, as_json: AsJson = False, html: HtmlFile = None, full: Full = False
) -> None:
    """Capture a registered round after its consolidation and score it, or resume one."""
    from sieve.cli.overwriting import protect_beings
    from sieve.household.household import Household
    from sieve.rounds.outstanding import review_of
    from sieve.rounds.run import close_rounds

    protect_beings([html])
    with _interruptible(), Household() as household, progress() as watching:
        reports = close_rounds(household, household.beings[name], watching)
        review = review_of(household, reports[-1])
    _conclude(reports, as_json, html, review, full)


@app.command()
def amend(
    name: RoundName, reason: Reason, protocol: ProtocolName = None, judge: JudgeName = None
) -> None:
    """Change a round's protocol or judge in the open, which makes it exploratory."""
    from sieve.household.household import Household
    from sieve.prereg.protocols import load_protocol
    from sieve.rounds.round import find_round
    from sieve.rounds.run import amend_round

    if not protocol and not judge:
        raise typer.BadParameter("Give --protocol, --judge or both.")
    with Household() as household:
        audited = find_round(household, name)
        current = audited.records.protocol
        plan = load_protocol(protocol) if protocol else current
        amendment = amend_round(audited, plan.judged_by(judge or current.judge.name), reason)
    seen = "after" if amendment.results_seen else "before"
    say(f"Amended {audited.id}, {seen} its results were seen. Its analysis is now exploratory.")


@app.command()
def abandon(name: RoundName, reason: Reason = "The keeper gave no reason.") -> None:
    """Give up an open round. It stays in the ledger, and reports count it."""
    from sieve.household.household import Household
    from sieve.rounds.round import find_round
    from sieve.rounds.run import abandon as abandon_round

    with Household() as household:
        audited = find_round(household, name)
        abandon_round(audited, reason)
    say(f"Abandoned {audited.id}.")


def present(
    report: "RoundReport",
    as_json: bool,
    html: Path | None,
    review: "Review | None" = None,
    *,
    note: str = "",
    full: bool = False,
) -> None:
    """Print a round's report, and write its page if a file is named."""
    from sieve.reports import round as reports

    if as_json:
        print_json(report)
    else:
        show(reports.terminal(report, review, full=full))
    if html:
        write_file(html, reports.html(report, note=note))


def _say_where_kept(staged: "Round") -> None:
    from sieve.rounds.staged_copy import StagedCopy

    copy = StagedCopy.of(staged)
    if copy and copy.folder.exists() and not staged.state.is_unapplied:
        notice(f"The old memory is kept as {copy.old}")
    elif copy and staged.state.status == "scored":
        notice(f"The result is kept as {copy.new}")


@contextmanager
def _interruptible() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        notice("Interrupted. To see where the round stands: sieve status")
        raise


def _conclude(
    reports: list["RoundReport"],
    as_json: bool,
    html: Path | None,
    review: "Review | None" = None,
    full: bool = False,
) -> None:
    from sieve.audit.following import without
    from sieve.scoring.gate import Gate

    *earlier, last = reports
    for report in earlier:
        notice(f"Round {report.round} is {report.status}; see: sieve report {report.round}")
    present(last, as_json, html, review, full=full)
    if last.status == "scored" and not html:
        notice(f"For the whole report: sieve report {last.round} --html {last.round}.html")
    if last.status == "failed" and as_json:
        notice(f"Round {last.round} failed. {last.reason}")
    gated = (*earlier, without(last, review.settled) if review else last)
    broken_pins = [failure for report in gated for failure in Gate().failures(report)]
    for failure in broken_pins:
        notice(f"Failed: {failure}")
    if broken_pins or last.status == "failed":
        raise typer.Exit(1)
