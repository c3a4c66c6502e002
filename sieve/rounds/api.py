"""Rounds for Python programs, and the demo. Each function opens a household and closes it."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sieve.household.client import start_local
from sieve.household.household import Household
from sieve.records.errors import ConsolidationError, InputError, OrderError
from sieve.records.household import Being
from sieve.records.ledger import Bundle, Verification
from sieve.records.rounds import RoundReport
from sieve.rounds.advance import advance
from sieve.rounds.capture import consolidating
from sieve.rounds.register import protocol_for
from sieve.rounds.report import report_of
from sieve.rounds.round import Round, find_round
from sieve.rounds.run import check_judges, finish, prepare, run_round
from sieve.rounds.staging import run_staged
from sieve.rounds.state import Stage
from sieve.rounds.verify import bundle_of, verify_file, verify_household
from sieve.system.console import Progress
from sieve.system.paths import shipped

NOTE = (
    "This is a demonstration: the rewrite is scripted. The round around it is real, from the "
    "preregistration to the blind judging."
)


@dataclass
class AuditedRound:
    """The round around a `with sieve.audited(...)` block."""

    round: str
    _report: RoundReport | None = None

    @property
    def report(self) -> RoundReport:
        """The round's report, once the block has ended."""
        if self._report is None:
            raise OrderError(f"Round {self.round} has no report until its block has ended.")
        return self._report


@contextmanager
def audited(
    being: str, *, protocol: str | Path | None = None, judge: str | None = None
) -> Iterator[AuditedRound]:
    """Make the block a consolidation: register before it, and capture, judge and score after.

    An exception in the block closes the round as failed, and goes on up.
    """
    with Household() as household:
        described = household.beings[being]
        plan = protocol_for(described, protocol, judge)
        check_judges(household, plan)
        with household.lock(being):
            current = prepare(household, described, plan)
            handle = AuditedRound(current.id)
            with consolidating(current, described):
                yield handle
            advance(current, described, until=Stage.CAPTURED)
            if ending := current.state.ending:
                raise ConsolidationError(ending.body.reason)
        handle._report = finish(current, described)


def run(
    being: str,
    *,
    protocol: str | Path | None = None,
    judge: str | None = None,
    staged: bool = False,
    fail_on: str | Sequence[str] = (),
    attempts: int = 1,
) -> RoundReport:
    """Audit one consolidation by the being's own command, as `sieve run` does.

    With `staged`, the report is the last attempt's, and its `staging` has the outcome.
    """
    if not staged and (fail_on or attempts != 1):
        raise InputError("fail_on and attempts go with staged=True.")
    with Household() as household:
        described = household.beings[being]
        plan = protocol_for(described, protocol, judge)
        if not staged:
            return run_round(household, described, protocol=plan)
        return run_staged(household, described, protocol=plan, fail_on=fail_on, attempts=attempts)[
            -1
        ]


def report(name: str) -> RoundReport:
    """Return the report of a round, or of a being's newest round."""
    with Household() as household:
        return report_of(find_round(household, name).records)


def verify(bundle: str | Path | None = None) -> Verification:
    """Verify an exported round, or the household's whole ledger."""
    if bundle:
        return verify_file(Path(bundle))
    with Household() as household:
        return verify_household(household)


def run_demo(judge: str | None, progress: Progress) -> tuple[RoundReport, Bundle]:
    """Audit the example's consolidation; return the report and the round for `verify`."""
    example = shipped("templates") / "demo"
    with tempfile.TemporaryDirectory(prefix="sieve-demo-") as scratch:
        folder = Path(scratch)
        memory = Path(shutil.copyfile(example / "before.md", folder / "MEMORY.md"))
        being = Being(
            name="scout", memory=str(memory), source=(str(example / "notes.md"),), present=("Ines",)
        )

        def consolidate() -> None:
            shutil.copyfile(example / "after.md", memory)

        with Household.create(folder / "household") as made:
            public = made.identity.public
        with (
            start_local(public, folder / "adjudicator") as http,
            Household(folder / "household", http=http) as household,
        ):
            protocol = protocol_for(being, judge=judge)
            report = run_round(
                household, being, protocol=protocol, consolidate=consolidate, progress=progress
            )
            return report, bundle_of(Round(household, report.round))
