"""A true round on a bundled example, in a household that is thrown away afterwards."""

import shutil
import tempfile
from pathlib import Path

from sieve.household.client import start_local
from sieve.household.household import Household
from sieve.records.household import Being
from sieve.records.ledger import Bundle
from sieve.records.rounds import RoundReport
from sieve.rounds.register import protocol_for
from sieve.rounds.round import Round
from sieve.rounds.run import run_round
from sieve.rounds.verify import bundle_of
from sieve.system.console import Progress
from sieve.system.paths import shipped

NOTE = (
    "This is a demonstration: the rewrite is scripted. The round around it is real, from the "
    "preregistration to the blind judging."
)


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
