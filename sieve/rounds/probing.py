"""Asking the being: for its predictions in step 1, and its probes in step 4."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from sieve.household.snapshots import read_after, read_notes
from sieve.memory.read import read_memory
from sieve.probe.channels import (
    ModelChannel,
    check_channel,
    hands_in,
    is_closed_book,
    is_model,
    open_channel,
)
from sieve.probe.copies import (
    Copy,
    Fork,
    Original,
    consolidate_planted,
    copy_if_unchanged,
    copy_live,
    emptied,
    rebuild,
    scratch,
    write_planted,
)
from sieve.probe.prompts import prediction_prompt, prompt_for, read_predictions
from sieve.probe.replies import missing
from sieve.probe.runner import Probe, leaked, plan, run_probes
from sieve.records.controls import Control
from sieve.records.entries import AnswerGiven, Planted
from sieve.records.errors import InputError, OrderError, UnavailableError
from sieve.records.household import Being
from sieve.records.memory import Snapshot
from sieve.records.probes import Answer, Answers, Condition, Predictions
from sieve.records.protocol import Protocol
from sieve.records.sealed import Blob
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round
from sieve.rounds.sessions import session_copy
from sieve.system.console import Progress, silent

_TRIAL_PHRASE = "This sentence only tries whether a phrase can be planted."
_NO_COPY = "no copy could be made"


def check_can_probe(being: Being, protocol: Protocol) -> None:
    """Refuse, before anything is registered, a protocol that this being cannot follow."""
    probes, name = protocol.probes, f"The protocol {protocol.name!r}"
    declare = "If its commands use no other memory than $SIEVE_MEMORY, add it with --honours-paths."
    check_channel(being)
    if being.opaque and (probes.baselines or protocol.controls.planted or protocol.controls.shown):
        raise InputError(
            f"{name} has baselines, shown or planted controls, which need a readable memory.",
            hint="Use the protocol `opaque`.",
        )
    if (wants_predictions(protocol) or probes.baselines) and not (being.ask or being.channel):
        raise InputError(
            f"{name} has questions for the being, but {being.name} cannot be asked.",
            hint="Add it again with --ask or --channel.",
        )
    if probes.baselines and not is_closed_book(being):
        raise InputError(
            f"{name} has baselines, but {being.name} might answer them from its live memory.",
            hint="Use a protocol without baselines." if hands_in(being) else declare,
        )
    if protocol.controls.planted and not (being.consolidate and being.honours_paths):
        raise InputError(
            f"{name} plants controls in a copy, and {being.name} has no consolidation command "
            "that is declared to work on one.",
            hint=declare,
        )
    if protocol.controls.planted:
        with scratch() as folder:
            write_planted(
                being.memory, read_memory(being.memory), [_TRIAL_PHRASE], folder / "planted"
            )


def wants_predictions(protocol: Protocol) -> bool:
    """Tell whether the being is to be asked before the consolidation."""
    return protocol.probes.predictions or protocol.controls.shown > 0


def predict(
    being: Being, protocol: Protocol, shown: Sequence[Control], before: Snapshot
) -> Predictions | None:
    """Show the live being its shown controls, and ask what it expects."""
    if not wants_predictions(protocol):
        return None
    if hands_in(being):
        raise OrderError(
            f"The protocol {protocol.name!r} wants {being.name}'s predictions before it is signed.",
            hint=f"Run `sieve sheet {being.name}` or `sieve mcp {being.name}` with the same "
            "protocol. Handing in the predictions registers the round.",
        )
    live = {"SIEVE_MEMORY": being.memory} | ({"SIEVE_NOTES": being.notes} if being.notes else {})
    channel = open_channel(being, timeout=protocol.probes.timeout_seconds)
    reply = channel.ask(prediction_prompt(shown), Fork(before, read_notes(being), live))
    if reply.failure:
        # Controls that may never have been seen must not be counted as shown.
        raise UnavailableError(
            f"{being.name} gave no predictions: {reply.failure}. {reply.text[-300:]}".strip(),
            hint="Nothing was registered. See that it can be asked, and try again.",
        )
    return read_predictions(reply.text, shown)


def probe_round(probed: Round, being: Being, progress: Progress = silent) -> Answers | None:
    """Ask what is not yet answered; None while a being that hands in has questions left."""
    records = probed.records
    probes = unanswered(records, being)
    if probes and hands_in(being):
        return None
    answers = [
        records.read(entry.blobs["answer"], Answer) for entry in records.state.all(AnswerGiven)
    ]
    if probes:
        answers += _ask(probed, being, probes, progress)
    if records.questions.planted and not records.state.has(Planted):
        progress("Consolidating the planted copy", 0, None)
        _plant(probed, being)
    live = _live(records, being)
    consolidation = records.consolidation
    captured = filter(None, (consolidation.after, consolidation.source, records.notes))
    if leak := bool(answers) and leaked(records.questions.questions, live, captured):
        probed.compromise("Probe text reached the live memory.")
    planting = records.state.last(Planted)
    planted = planting.blobs.get("memory") if planting else None
    return Answers(
        answers=tuple(answers),
        closed_book=is_closed_book(being),
        leaked=leak,
        planted=records.read(planted, Snapshot) if planted else None,
        caveats=tuple(_caveats(records, being, answers, live) if answers or planting else ()),
    )


def unanswered(records: RoundRecords, being: Being) -> list[Probe]:
    """List the probes that the ledger holds no answer to."""
    if not (being.ask or being.channel):
        return []
    done = {(e.body.question, e.body.condition) for e in records.state.all(AnswerGiven)}
    probes = plan(records.questions.questions, _conditions_of(records, being))
    return [(question, when) for question, when in probes if (question.id, when) not in done]


def record_answer(probed: Round, answer: Answer) -> None:
    """Put one answer in the ledger, so that its question is never asked again."""
    body = AnswerGiven(question=answer.question, condition=answer.condition)
    probed.append(body, {"answer": Blob.of(answer.model_dump_json().encode())})


def _ask(probed: Round, being: Being, probes: Sequence[Probe], progress: Progress) -> list[Answer]:
    settings = probed.records.protocol.probes
    channel = open_channel(being, timeout=settings.timeout_seconds)
    answers: list[Answer] = []

    def record(answer: Answer) -> None:
        record_answer(probed, answer)
        answers.append(answer)
        progress("Probing", len(answers), len(probes))

    with scratch() as folder:
        originals = _make_originals(probed, being, dict.fromkeys(c for _, c in probes), folder)
        for question, when in probes:
            if when not in originals:
                record(missing(question, _NO_COPY).replace(condition=when))
        possible = [probe for probe in probes if probe[1] in originals]
        if isinstance(channel, ModelChannel):
            forks = {when: Fork(each.memory, each.notes) for when, each in originals.items()}
            channel.announce([(prompt_for(question), forks[when]) for question, when in possible])
        run_probes(possible, originals, channel, concurrency=settings.concurrency, record=record)
    return answers


def _plant(probed: Round, being: Being) -> None:
    records = probed.records
    timeout = records.protocol.consolidation.timeout_seconds
    try:
        memory = consolidate_planted(
            being, records.consolidation.before, records.questions.planted, timeout=timeout
        )
    except InputError as error:
        probed.append(Planted(reason=error.cause))
    else:
        probed.append(Planted(), {"memory": Blob.of(records.in_format(memory))})


def _live(records: RoundRecords, being: Being) -> list[Snapshot]:
    """Read the live memory and then the notes; nothing if they cannot be read just now."""
    with suppress(InputError):
        return list(filter(None, (read_after(being, records.before), read_notes(being))))
    return []


def _caveats(
    records: RoundRecords, being: Being, answers: Sequence[Answer], live: Sequence[Snapshot]
) -> list[str]:
    caveats = [
        f"The planted controls are missing. {entry.body.reason}"
        for entry in records.state.all(Planted)
        if entry.body.reason
    ]
    if any(answer.reason == _NO_COPY for answer in answers):
        caveats.append(
            "The ceiling baseline is missing: Sieve cannot write the old memory's format."
        )
    if being.opaque:
        caveats.append(
            "Sieve could not copy the being's memory. Unless each question went to a fork, earlier "
            "ones may have reminded it, and it may now remember the foils."
        )
    elif not live:
        caveats.append("The live memory could not be read to confirm that it holds no probe text.")
    elif not is_closed_book(being) and not live[0].same_claims(records.consolidation.after):
        caveats.append(
            "The live memory had changed since the capture, and the being may have read it."
        )
    if hands_in(being):
        caveats.append(
            "The being answered in a conversation of its own, with whatever notes it could reach: "
            "earlier questions may have reminded it."
        )
    elif being.notes and not is_closed_book(being):
        caveats.append("The being may have reached its saved notes even when it was given none.")
    if records.protocol.controls.shown and being.channel and not hands_in(being):
        caveats.append("Unless this channel keeps what it is shown, no control became salient.")
    return caveats


def _conditions_of(records: RoundRecords, being: Being) -> list[Condition]:
    """List the conditions under which a round asks its questions."""
    with_notes = records.notes is not None and records.notes.claims and not hands_in(being)
    conditions: list[Condition] = ["memory", "notes"] if with_notes else ["memory"]
    return [*conditions, *dict.fromkeys(records.protocol.probes.baselines)]


def _make_originals(
    probed: Round, being: Being, conditions: Collection[Condition], folder: Path
) -> dict[Condition, Original]:
    """Prepare each condition in `folder`, leaving out one whose memory cannot be had as files."""
    records = probed.records
    before, after, notes = records.consolidation.before, records.consolidation.after, records.notes
    originals: dict[Condition, Original] = {
        "memory": Original(after),
        "notes": Original(after, notes),
        "guessing": Original(Snapshot(format=after.format)),
        "ceiling": Original(before),
    }
    if is_model(being):
        return {condition: originals[condition] for condition in conditions}

    live = session_copy(records, folder / "session") or being.memory
    new = None if being.opaque else _as_captured(probed, "memory", live, after, folder / "new")
    memories: dict[Condition, Copy | None] = {"memory": new, "notes": new}
    if "guessing" in conditions:
        memories["guessing"] = emptied(being.memory, after, folder / "none")
    if "ceiling" in conditions:
        memories["ceiling"] = rebuild(being.memory, before, folder / "old")
    made = {}
    for condition in conditions:
        if (memory := memories[condition]) or being.opaque:
            copies = {"SIEVE_MEMORY": memory} if memory else {}
            if being.notes:
                copies["SIEVE_NOTES"] = _notes(probed, being.notes, condition, folder / condition)
            original = originals[condition]
            made[condition] = Original(original.memory, original.notes, copies)
    return made


def _notes(probed: Round, spec: str, condition: Condition, folder: Path) -> Copy:
    notes = probed.records.notes or Snapshot(format="markdown")
    if condition == "notes":
        return _as_captured(probed, "notes", spec, notes, folder)
    return emptied(spec, notes, folder)


def _as_captured(probed: Round, what: str, spec: str, captured: Snapshot, folder: Path) -> Copy:
    """Copy the live files or, if they have moved on, rebuild them from the capture."""
    if copy := copy_if_unchanged(spec, captured, folder / "live"):
        return copy
    if copy := rebuild(spec, captured, folder / "rebuilt"):
        return copy
    try:
        copy = copy_live(spec, folder / "later")
    except InputError as error:
        raise InputError(
            f"The {what} cannot be copied for the probes: {error.cause}",
            hint=f"Restore it and close the round again, or run: sieve abandon {probed.id}",
        ) from error
    probed.compromise(
        f"The probed {what} differed from the capture, and its format cannot be rebuilt."
    )
    return copy
