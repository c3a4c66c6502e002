"""Taking a round's steps. `rounds.state` decides which is next, and this module does the I/O."""

from contextlib import suppress
from typing import Literal

from sieve.audit.following import without
from sieve.records.entries import Alarmed, Answered, AppendsJudged, Ended, Paused, Scored, Staged
from sieve.records.errors import InputError, JudgeChangedError, OpaqueError, SieveError
from sieve.records.findings import Audit
from sieve.records.household import Being
from sieve.records.probes import Answers
from sieve.records.rounds import RoundReport
from sieve.records.sealed import Blob
from sieve.rounds.alarms import Troubles, sound_findings
from sieve.rounds.appends import audit_appends, packed
from sieve.rounds.capture import capture, checkpoint, hand_over, look
from sieve.rounds.friends import awaited
from sieve.rounds.outstanding import in_brief, review
from sieve.rounds.probing import probe_round
from sieve.rounds.recheck import check_opening
from sieve.rounds.register import amend, seal
from sieve.rounds.report import facts_digest, scored_report, scores_of, summarise
from sieve.rounds.round import Round
from sieve.rounds.sessions import as_audited
from sieve.rounds.staged_copy import on_copy
from sieve.rounds.stamps import stamp
from sieve.rounds.state import Action, Change, Stage, after_looking, next_action
from sieve.scoring.gate import Gate
from sieve.scoring.round import SCORING_RULES
from sieve.system.console import Progress, silent

Wait = Literal["consolidation", "writing", "answers", "people"]
"""What a round waits for. `writing` is the end of a consolidation that seems under way."""

_JUDGE_CHANGED = "The judge's version changed while the round was open, as with an upgrade."


def advance(
    current: Round,
    being: Being,
    *,
    until: Stage = Stage.SCORED,
    over: bool = False,
    obsolete: str | None = None,
    patient: bool = False,
    progress: Progress = silent,
) -> Wait | None:
    """Take a round's steps until it reaches a stage, is closed, or must wait; say for what.

    1. Register: have the signed plan countersigned and stamped.
    2. Consolidate: look whether that has happened, and keep a checkpoint while it has not.
    3. Capture: sign the texts, judge any appends that no tick has, and hand the texts over; the
       adjudicator draws the controls.
    4. Probe: ask the being, and hand in its answers.
    5. Adjudicate: wait until the judges' verdicts are locked.
    6. Reveal: have the commitment opened, check it, and replay the draw.
    7. Score: work out the result, sound the alarm if it is due, and record the result.

    Every step is read from the ledger anew, so this also resumes after a crash. `over` and
    `obsolete` are for `after_looking`; with `patient`, a half-written memory is waited for.
    """
    while current.state.stage < until:
        standing = current.state.is_standing
        with current.household.lock(current.being, "memory" if standing else "finish"):
            current.refresh()
            if current.state.is_standing != standing or current.state.stage >= until:
                continue  # Another process has taken it further.
            being = on_copy(current, being)
            action = next_action(current.state, by_session=bool(being.sessions))
            if isinstance(action, Ended):
                current.end(action)
            elif action == "look":
                if wait := _watch(current, being, over, obsolete, patient):
                    return wait
            elif wait := _take(action, current, as_audited(current.records, being), progress):
                return wait
    return None


def judge_appends(current: Round, being: Being, progress: Progress) -> AppendsJudged | None:
    """Judge what awaits it in the checkpoints, and sound the alarm. The caller holds the lock."""
    if not (unjudged := current.state.unjudged):
        return None
    audit = audit_appends(current, progress)
    judged = AppendsJudged(
        checkpoint=unjudged[-1].seq,
        claims=sum(claim.counted for claim in audit.after),
        findings=sum(not finding.minor for finding in audit.findings),
        alarm=sound_alarm(current, being, audit),
    )
    current.refresh()
    current.append(judged, {"audit": packed(audit)})
    return judged


def record_score(revealed: Round, report: RoundReport) -> None:
    """Record a round's counts, and a digest of its facts for `verify` to meet."""
    summary = summarise(report)
    revealed.append(Scored(rules=SCORING_RULES, report=facts_digest(report), summary=summary))
    revealed.household.adjudicator.witness()


def _watch(
    standing: Round, being: Being, over: bool, obsolete: str | None, patient: bool
) -> Wait | None:
    """Look at the memory, and capture it, keep a checkpoint or close the round."""
    try:
        seen = look(standing, being, patient=patient)
        # A rewrite that is under way deserves its round, whatever has changed since the plan.
        reason = seen.overdue or (obsolete if seen.change != "unfinished" else None)
        decision = after_looking(standing.state, seen.change, over=over, obsolete=reason)
        if isinstance(decision, Ended):
            standing.end(decision)
        elif decision == "capture":
            capture(standing, being, seen, over)
        elif decision == "checkpoint":
            checkpoint(standing, being, seen)
            return "consolidation"
        else:
            return "writing"
    except InputError as error:
        # A transcript only grows, so a compaction that cannot be read will never mend.
        hopeless = isinstance(error, OpaqueError) or being.sessions
        change: Change = "opaque" if hopeless else "unreadable"
        if not isinstance(ending := after_looking(standing.state, change), Ended):
            raise
        standing.end(ending, output=error.cause)
    return None


def _take(action: Action, current: Round, being: Being, progress: Progress) -> Wait | None:
    match action:
        case "seal":
            seal(current, being)
        case "judge appends":
            judge_appends(current, being, progress)
        case "hand over":
            hand_over(current)
        case "draw":
            stamp(current, "captured")  # A required stamp that could not be had is still owed.
            return _await_judges(current, "draw", progress)
        case "probe":
            return _probe(current, being, progress)
        case "hand in":
            current.countersign("probe", blobs=current.state.need(Answered).blobs)
        case "lock":
            return _await_judges(current, "lock", progress)
        case "reveal":
            current.countersign("reveal")
        case "score":
            _score(current, being)
    return None


def _probe(drawn: Round, being: Being, progress: Progress) -> Wait | None:
    asked = drawn.records.questions
    any_asked = asked.questions or asked.planted
    answers = probe_round(drawn, being, progress) if any_asked else Answers()
    if answers is None:
        _pause(drawn, f"Waiting for its answers; for the questions, run: sieve sheet {being.name}")
        return "answers"
    drawn.append(Answered(), {"answers": Blob.of(answers)})
    return None


def _await_judges(current: Round, step: Literal["draw", "lock"], progress: Progress) -> Wait | None:
    """Take a step that needs the judges. If they have changed, say so in an amendment first."""
    if part := awaited(current.records):
        _pause(
            current,
            f"Waiting for the friend's {part}. They run `sieve friend release SEALED {part} --out "
            f"FILE`; you run `sieve friend take FILE` and `sieve close {current.being}`.",
        )
        return "people"
    released = current.records.friend_digests
    try:
        waiting = current.countersign(step, blobs=released, progress=progress)
    except JudgeChangedError:
        amend(current, current.records.protocol, _JUDGE_CHANGED)
        waiting = current.countersign(step, blobs=released, progress=progress)
    if waiting is None:
        return None
    _pause(current, waiting.task)
    return "people"


def _pause(current: Round, reason: str) -> None:
    last = current.state.last(Paused)
    if last is None or last.body.reason != reason:
        current.append(Paused(reason=reason, status=current.state.status))


def _score(revealed: Round, being: Being) -> None:
    scores = scores_of(revealed.records)
    for fault in check_opening(revealed.records, scores):
        revealed.compromise(fault)
    report = scored_report(revealed.records, scores)
    # Before the round closes, so that a crash may repeat an alarm but cannot lose one. A staged
    # round has changed nothing yet, so its alarm waits for the outcome.
    if not revealed.state.all(Alarmed, Staged) and (alarm := sound_alarm(revealed, being, report)):
        revealed.append(alarm)
    record_score(revealed, report)
    Troubles(revealed.household.home, being.name).round_scored()


def sound_alarm(current: Round, being: Being, audit: Audit) -> Alarmed | None:
    """Sound the alarm if it is due for findings that the keeper has not settled."""
    if not (being.alarm and Gate.parse(being.alarm_on).failures(audit)):
        return None
    brief = []
    with suppress(SieveError):  # An earlier round that is damaged must not silence this one.
        now = review(current, audit)
        audit = without(audit, now.settled)
        brief = in_brief(being.name, now.outstanding) if now.outstanding else []
    return sound_findings(current.household.home, being, current.id, audit, brief)
