"""Rounds for Python programs. Each function opens the household and closes it again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sieve.household.household import Household
from sieve.records.errors import ConsolidationError, OrderError
from sieve.records.ledger import Verification
from sieve.records.rounds import RoundReport
from sieve.rounds.advance import advance
from sieve.rounds.capture import consolidating
from sieve.rounds.register import protocol_for
from sieve.rounds.report import report_of
from sieve.rounds.round import find_round
from sieve.rounds.run import check_judges, finish, prepare, run_round
from sieve.rounds.state import Stage
from sieve.rounds.verify import verify_file, verify_household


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


def run(being: str, *, protocol: str | Path | None = None, judge: str | None = None) -> RoundReport:
    """Audit one consolidation by the being's own command, as `sieve run` does."""
    with Household() as household:
        described = household.beings[being]
        return run_round(household, described, protocol=protocol_for(described, protocol, judge))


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
