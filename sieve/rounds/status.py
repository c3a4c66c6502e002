"""Where each being's audit stands. This reads no closed round but the last."""

from sieve.records.errors import InputError
from sieve.records.ledger import Entry
from sieve.records.overviews import BeingStatus, HouseholdStatus, OpenRound
from sieve.records.plans import Tally
from sieve.records.rounds import RoundSummary
from sieve.rounds.household import Household
from sieve.rounds.records import PLANNED
from sieve.rounds.result import reason_of
from sieve.rounds.round import Round, latest_round, open_rounds
from sieve.rounds.unattended.hooks import LOG_FILE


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
