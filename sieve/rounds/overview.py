"""The household's rounds over time: trends, series and cohorts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sieve.household.household import Household
from sieve.records.errors import InputError
from sieve.records.ledger import Entry
from sieve.records.memory import Snapshot, Version
from sieve.records.plans import Tally
from sieve.records.protocol import Protocol
from sieve.records.rounds import (
    BeingOverview,
    BeingStatus,
    HouseholdStatus,
    OpenRound,
    Overview,
    RoundSummary,
    SeriesResult,
)
from sieve.rounds.records import PLANNED
from sieve.rounds.report import reason_of, report_of, summarise
from sieve.rounds.round import Round, latest_round, open_rounds
from sieve.scoring.cohorts import cohorts
from sieve.scoring.series import decide_series
from sieve.system.console import Progress, silent
from sieve.system.paths import LOG_FILE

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


def summaries(household: Household, being: str | None = None) -> Iterator[RoundSummary]:
    """Yield every registered round, oldest first: failed, abandoned and open ones too."""
    ledger = household.ledger
    scored = {
        signed.entry.round: signed.entry.body["summary"]
        for signed in ledger.entries(being=being, kinds=["scored"])
    }
    for signed in ledger.entries(being=being, kinds=[PLANNED]):
        name = str(signed.entry.round)
        if name in scored:
            yield RoundSummary.model_validate(scored[name])
        else:
            yield summarise(report_of(Round(household, name).records))


def status_of(household: Household) -> HouseholdStatus:
    """Return the status of the household."""
    waiting = open_rounds(household)
    own = [each for each in waiting if each.records.plan.study is None]
    names = sorted({*household.beings.names(), *(each.being for each in own)})
    log = household.home / LOG_FILE
    return HouseholdStatus(
        household=household.identity.public,
        self_witnessed=household.self_witnessed,
        beings=tuple(
            _being(household, name, [each for each in own if each.being == name]) for name in names
        ),
        backlog=sum(each.records.status != "registered" for each in own),
        open_trial_rounds=len(waiting) - len(own),
        hook_log=str(log) if log.exists() and log.stat().st_size else None,
    )


def _being(household: Household, name: str, waiting: list[Round]) -> BeingStatus:
    ledger = household.ledger
    planned, failed, abandoned = (
        ledger.count(being=name, kinds=[kind]) for kind in (PLANNED, "failed", "abandoned")
    )
    latest = latest_round(household, name)
    # Rounds that were lost with the end of a ledger keep their numbers, and count as abandoned.
    total = latest.records.plan.number if latest else 0
    scored = ledger.last(being=name, kinds=["scored"])
    alarm = scored and ledger.last(round=scored.entry.round, kinds=["alarm"])
    return BeingStatus(
        being=name,
        rounds=Tally(total=total, failed=failed, abandoned=abandoned + total - planned),
        last_scored=RoundSummary.model_validate(scored.entry.body["summary"]) if scored else None,
        open_rounds=tuple(
            OpenRound(round=each.id, status=each.records.status, reason=reason_of(each.records))
            for each in waiting
        ),
        alarm=_alarm(alarm.entry) if alarm else "",
        advice="" if waiting else _advice(household, name),
    )


def _advice(household: Household, name: str) -> str:
    try:
        being = household.beings[name]
    except InputError as error:
        return error.cause
    if being.sessions:
        return f"Its hooks open its rounds. To set them up: sieve hook install {name}"
    by_hand = "run" if being.consolidate else "register"
    return f"No round is open. Next: sieve {by_hand} {name}, or sieve schedule {name}"


def _alarm(entry: Entry) -> str:
    status = entry.body["status"]
    if status == 0:
        return "The alarm was sounded."
    ending = "ran out of time" if status is None else f"exited with status {status}"
    return f"An alarm was due, but its command {ending}."


def being_versions(household: Household, name: str) -> Iterator[Version]:
    """Yield each distinct state in the ledger; erased ones are left out."""
    ledger = household.ledger
    previous, number = b"", 0
    for signed in ledger.entries(being=name, kinds=[PLANNED, "checkpoint", "captured"]):
        entry = signed.entry
        captured = entry.kind == "captured"
        memory = ledger.blob(entry.blobs["after" if captured else "memory"])
        if memory is None or memory.data == previous:
            continue
        previous, number = memory.data, number + 1
        source = (
            ledger.blob(entry.blobs["source"]) if captured and "source" in entry.blobs else None
        )
        yield Version(
            number=number,
            snapshot=Snapshot.from_bytes(memory.data),
            label=f"{'after' if captured else 'before'} {entry.round}",
            date=entry.time,
            source=Snapshot.from_bytes(source.data) if source else None,
        )
