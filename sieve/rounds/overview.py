"""The household's rounds over time: trends, series and cohorts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sieve.records.overviews import BeingOverview, Overview, SeriesResult
from sieve.records.progress import Progress, silent
from sieve.records.protocol import Protocol
from sieve.records.rounds import RoundSummary
from sieve.rounds.household import Household
from sieve.rounds.result import report_of
from sieve.rounds.round import Round
from sieve.rounds.summaries import summaries
from sieve.scoring.cohorts import cohorts
from sieve.scoring.series import decide_series

COHORT_ROUNDS = 12
"""Cohorts need each round's text, so they are followed through this many of the latest."""


def overview_of(household: Household, progress: Progress = silent) -> Overview:
    """Gather every being's own rounds; those of trials belong to their study."""
    rounds: dict[str, list[RoundSummary]] = {name: [] for name in household.beings.names()}
    for summary in summaries(household):
        if summary.study is None:
            rounds.setdefault(summary.being, []).append(summary)
    beings: list[BeingOverview] = []
    for name, own in rounds.items():
        progress("Reading rounds", len(beings), len(rounds))
        latest = [each for each in own if each.status == "scored" and not each.unchanged]
        reports = [
            report_of(Round(household, each.round).records) for each in latest[-COHORT_ROUNDS:]
        ]
        series = tuple(_series(household, own))
        beings.append(
            BeingOverview(being=name, rounds=tuple(own), series=series, cohorts=cohorts(reports))
        )
    return Overview(household=household.identity.public, beings=tuple(beings))


def _series(household: Household, rounds: Sequence[RoundSummary]) -> Iterator[SeriesResult]:
    members = defaultdict(list)
    for summary in rounds:
        members[summary.series].append(summary)
    for series in members.values():
        records = (Round(household, each.round).records for each in series)
        if readable := next((each for each in records if not each.erased), None):
            registered = readable.read(readable.plan.blobs["protocol"], Protocol)
            if result := decide_series(registered, series):
                yield result
