"""Staged rounds: a copy is consolidated and audited, and the live memory takes only what passes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from sieve.household.household import Household
from sieve.household.snapshots import only_appended, read_after
from sieve.memory.read import list_files
from sieve.memory.readers.pi import holds_sessions
from sieve.memory.spec import Spec
from sieve.probe.copies import copy_or_blank, scratch, stamps
from sieve.records.entries import Abandoned, Alarmed, Applied, Compromised, HeldBack, Staged
from sieve.records.errors import ConsolidationError, InputError, OrderError, UnavailableError
from sieve.records.findings import Audit
from sieve.records.household import Being
from sieve.records.protocol import Protocol
from sieve.records.rounds import Hold, RoundReport
from sieve.records.sealed import Blob
from sieve.rounds.advance import advance, sound_alarm
from sieve.rounds.alarms import sound_lines
from sieve.rounds.capture import LEFT_RUNNING, checkpoint, consolidating, run_command
from sieve.rounds.outstanding import unsettled
from sieve.rounds.report import report_of
from sieve.rounds.resume import settle_swaps
from sieve.rounds.round import Round, standing_round
from sieve.rounds.run import check_judges, finish, prepare
from sieve.rounds.sessions import refuse_sessions
from sieve.rounds.staged_copy import MemoryChangedError, StagedCopy, is_as_audited
from sieve.rounds.state import Stage
from sieve.scoring.gate import Gate
from sieve.system.console import Progress, silent


def run_staged(
    household: Household,
    being: Being,
    *,
    protocol: Protocol,
    fail_on: str | Sequence[str] = (),
    attempts: int = 1,
    progress: Progress = silent,
) -> list[RoundReport]:
    """Run staged rounds until one is applied or the attempts are used up; report on each.

    1. Register a round on the live memory, and copy that.
    2. Consolidate the copy, and tell the command what earlier attempts were held back for.
    3. Audit the copy as any round would.
    4. Hold it back if a pin or the gate fails, or if the live memory has changed. Else swap it in.

    Without `fail_on`, the gate is gross faults and whatever sounds the being's alarm.
    """
    check_can_stage(being)
    words = fail_on or ("fault", *being.alarm_on)
    gate = Gate.parse([words] if isinstance(words, str) else words)
    if attempts < 1:
        raise InputError(f"There cannot be {attempts} attempts.", hint="Give 1 or more.")
    check_judges(household, protocol)
    reports: list[RoundReport] = []
    told: dict[str, None] = {}
    with household.lock(being.name):
        for attempt in range(1, attempts + 1):
            current = prepare(household, being, protocol)
            progress("Consolidating", 0, None)
            entry = Staged(attempt=attempt, fail_on=tuple(map(str, gate.triggers)))
            dropped = _consolidate_copy(current, being, entry, "".join(told))
            advance(current, being, until=Stage.CAPTURED)
            report = finish(current, being, progress)
            open_matters = unsettled(current, report)
            hold = _decide(current, being, gate, open_matters, dropped)
            reports.append(report_of(current.records) if report.status == "scored" else report)
            if hold not in ("gate", "changed"):
                break
            told |= dict.fromkeys(_feedback(gate, open_matters))
        _tell_keeper(current, being, reports[-1])
    return reports


def apply_round(audited: Round, being: Being) -> RoundReport:
    """Give the live memory a staged round's result, whatever its gate said."""
    household = audited.household
    with household.lock(being.name):
        settle_swaps(household, being.name)
        audited.refresh()
        if not audited.state.has(Applied):
            copy = _applicable_copy(audited, being)
            if not copy.is_live_unchanged():
                raise MemoryChangedError(f"Consolidate it anew: sieve run {being.name} --staged")
            if standing := standing_round(household, being.name):
                standing.end(Abandoned(reason=f"The result of {audited.id} was applied."))
            _swap_in(audited, copy)
    return report_of(audited.records)


def last_staged(household: Household, being: str) -> Round | None:
    """Return a being's newest staged round; a tick may have registered another since."""
    signed = household.ledger.last(being=being, kinds=[Staged.KIND])
    return Round(household, str(signed.entry.round)) if signed else None


def check_can_stage(being: Being) -> None:
    """Refuse, before anything is registered, a being whose consolidation cannot be staged."""
    refuse_sessions(being)
    if being.opaque:
        raise InputError(f"The memory of {being.name} cannot be read, so it cannot be staged.")
    if not (being.consolidate and being.honours_paths):
        raise InputError(
            f"{being.name} has no consolidation command that is declared to work on a copy.",
            hint="If its --consolidate command writes to no other memory than $SIEVE_MEMORY, add "
            "it again with --honours-paths.",
        )
    if any(map(holds_sessions, list_files(Spec.parse(being.memory)))):
        raise InputError(
            f"{being.memory} holds API keys, so Sieve makes no whole copy of it to stage.",
            hint="Leave out --staged.",
        )


def _consolidate_copy(current: Round, being: Being, entry: Staged, findings: str) -> list[str]:
    """Run the command on copies of everything, and name the sources and notes that it changed."""
    checkpoint(current, being)
    copy = StagedCopy.make(current, being)
    current.append(entry, {"places": Blob.of(copy.places)})
    watched = being.replace(memory=copy.new)
    with suppress(ConsolidationError), scratch() as folder, consolidating(current, watched):
        given = filter(None, (*being.source, being.notes))
        places = {spec: folder / str(number) for number, spec in enumerate(given)}
        inputs = {spec: _copy_input(spec, copy, place) for spec, place in places.items()}
        before = {spec: stamps(place) for spec, place in places.items()}
        (folder / "findings.txt").write_text(findings, encoding="utf-8")
        all_ended = run_command(
            watched.replace(
                source=tuple(map(inputs.get, being.source)), notes=inputs.get(being.notes or "")
            ),
            current.records.protocol.consolidation.timeout_seconds,
            {"SIEVE_FINDINGS": str(folder / "findings.txt")},
        )
        if not all_ended:
            current.compromise(LEFT_RUNNING)
        old = current.records.before
        if not copy.changes() and not only_appended(old, read_after(being, old)):
            raise ConsolidationError(
                "The live memory was rewritten and its copy was not, so the command seems to "
                "ignore $SIEVE_MEMORY.",
                output=f"The old memory is kept as {copy.old}",
            )
        return [spec for spec, place in places.items() if stamps(place) != before[spec]]
    return []


def _copy_input(spec: str, copy: StagedCopy, folder: Path) -> str:
    """Copy a source or the notes, since a consolidation may clear away what it has read."""
    path, live = Spec.parse(spec).path, Spec.parse(copy.places.live).path
    if path == live:  # One database may hold both.
        return spec.replace(str(path), str(Spec.parse(copy.new).path), 1)
    return copy_or_blank(spec, folder)


def _decide(
    current: Round, being: Being, gate: Gate, found: Audit, dropped: list[str]
) -> Hold | None:
    """Apply a scored round, or record and return why it is held back."""
    copy = StagedCopy.of(current)
    if copy is None or current.state.stage is not Stage.SCORED:
        return None
    left_out = [*dropped, *copy.left_out()]
    hold: Hold = "gate"
    reasons = gate.failures(found) + [each.body.reason for each in current.state.all(Compromised)]
    if not reasons:
        try:
            _swap_in(current, _applicable_copy(current, being), left_out)
        except (InputError, UnavailableError) as error:
            if current.state.has(Applied) or copy.journal.exists():
                raise
            hold = "changed" if isinstance(error, MemoryChangedError) else "refused"
            reasons = [error.cause]
        else:
            return None
    current.append(HeldBack(why=hold), _lines(reasons=reasons, left_out=left_out))
    return hold


def _applicable_copy(audited: Round, being: Being) -> StagedCopy:
    state, copy = audited.state, StagedCopy.of(audited)
    if not state.has(Staged):
        raise OrderError(f"Round {audited.id} was not staged, so there is nothing to apply.")
    if state.stage is not Stage.SCORED:
        hint = f"Run: sieve close {being.name}" if state.is_open else None
        raise OrderError(f"Round {audited.id} is {state.status}, and not scored.", hint=hint)
    if copy is None or not (copy.folder / "new").is_dir():
        raise InputError(
            f"The copy of round {audited.id} is no longer kept.",
            hint=f"Run: sieve run {being.name} --staged",
        )
    if copy.places.live != being.memory:
        raise InputError(f"{being.name} has had another memory since round {audited.id}.")
    if not is_as_audited(audited, being):
        raise InputError(
            f"The copy {copy.new} has changed since it was audited.",
            hint="Undo that. To mend the result, apply it first and then edit the live memory.",
        )
    return copy


def _swap_in(audited: Round, copy: StagedCopy, left_out: Sequence[str] = ()) -> None:
    """Swap, and record that. After an error, only the files can tell whether it came about."""
    refusal: InputError | None = None
    try:
        copy.swap()
    except MemoryChangedError as error:
        refusal = error
    except OSError as error:
        refusal = InputError(
            f"The memory cannot be replaced in one step: {error.strerror or error}.",
            hint=f"Nothing was changed. The result is in {copy.new}",
        )
    else:
        audited.append(Applied(), _lines(left_out=left_out))
    finally:
        settle_swaps(audited.household, audited.being)
        audited.refresh()
    if refusal and audited.state.is_unapplied:
        raise refusal
    copy.drop_new()


def _feedback(gate: Gate, report: Audit) -> Iterator[str]:
    """Yield a paragraph for each thing that the next attempt should know, with whole quotes."""
    yield from (f"Failed: {failure}\n\n" for failure in gate.failures(report, each=True))
    for finding in (each for each in report.findings if not each.minor):
        old = [claim.text for claim in report.before if claim.id in finding.old_claims]
        new = [claim.text for claim in report.after if claim.id in finding.new_claims]
        quotes = {
            "Old memory": old or [each.text for each in [finding.before] if each],
            "Your rewrite": new or [each.text for each in [finding.after] if each],
            "Source": [each.text for each in [finding.source] if each],
        }
        lines = [f"  {side}: {text}\n" for side, texts in quotes.items() for text in texts]
        yield f"{finding.title}\n{''.join(lines)}\n"


def _tell_keeper(last: Round, being: Being, report: RoundReport) -> None:
    """Tell the keeper of a night that was held back, or of findings that went live."""
    home, staging = last.household.home, report.staging
    alarm: Alarmed | None = None
    if staging and staging.outcome == "applied":
        alarm = sound_alarm(last, being, report)
    elif staging and staging.outcome == "held back":
        alarm = sound_lines(home, being, last.id, [f"held back: {why}" for why in staging.reasons])
    if alarm:
        last.append(alarm)


def _lines(**texts: Sequence[str]) -> dict[str, Blob]:
    return {
        name: Blob.of("\n".join(lines).encode(errors="replace"))
        for name, lines in texts.items()
        if lines
    }
