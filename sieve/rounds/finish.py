"""Steps 3 to 7 of a captured round. Each step is skipped if it was taken, so this also resumes."""

from collections.abc import Iterable, Iterator

from sieve.records.errors import SieveError
from sieve.records.household import Being
from sieve.records.probes import Answers
from sieve.records.rounds import RoundReport
from sieve.records.sealed import Blob
from sieve.rounds.alarms import sound_alarm
from sieve.rounds.capture import countersign_capture
from sieve.rounds.probing import probe_round
from sieve.rounds.recheck import check_opening
from sieve.rounds.report import SCORING_RULES, report_digest, report_of, scored_report, summarise
from sieve.rounds.round import Round
from sieve.rounds.sessions import as_audited
from sieve.system.console import Progress, silent


def finish(captured: Round, being: Being, progress: Progress = silent) -> RoundReport:
    """Take a round as far as it can go without waiting for a person, and report on it."""
    with captured.household.lock(captured.being, "finish"):
        captured.refresh()
        if not captured.records.is_open:
            return report_of(captured.records)
        being = as_audited(captured.records, being)
        if waiting_for := _take_steps(captured, being, progress):
            _note_waiting(captured, waiting_for)
            return report_of(captured.records)
        report = scored_report(captured.records)
        # Before the round closes, so that a crash may repeat an alarm but cannot lose one.
        sound_alarm(captured, being, report)
        record_score(captured, report)
        return report


def finish_all(
    rounds: Iterable[Round], being: Being, progress: Progress = silent
) -> Iterator[RoundReport]:
    """Finish those that are past their capture. One that is stuck holds up no later one."""
    errors = []
    for each in rounds:
        if each.records.status != "registered":
            try:
                yield finish(each, being, progress)
            except SieveError as error:
                errors.append(error)
    if errors:
        raise errors[0]


def record_score(revealed: Round, report: RoundReport) -> None:
    """Record a round's counts, and a digest of its report for `verify` to meet."""
    body = {"rules": SCORING_RULES, "report": report_digest(report), "summary": summarise(report)}
    revealed.append("scored", body)
    revealed.household.adjudicator.witness()


def _take_steps(captured: Round, being: Being, progress: Progress) -> str | None:
    """Return what the round is waiting for, or None once it is revealed."""
    records = captured.records
    countersign_capture(captured)
    captured.countersign("draw", progress=progress)
    if not records.of("answered"):
        asked = records.questions.questions or records.questions.planted
        answers = probe_round(captured, being, progress) if asked else Answers()
        if answers is None:
            return f"Waiting for its answers; for the questions, run: sieve sheet {being.name}"
        captured.append("answered", blobs={"answers": Blob.of(answers)})
    captured.countersign("probe", blobs=records.need("answered").blobs)
    if waiting := captured.countersign("lock", progress=progress):
        return waiting.task
    captured.countersign("reveal")
    for fault in check_opening(records):
        captured.compromise(fault)
    return None


def _note_waiting(captured: Round, reason: str) -> None:
    last = captured.records.last("waiting")
    if last is None or last.body["reason"] != reason:
        captured.append("waiting", {"reason": reason, "status": captured.records.status})
