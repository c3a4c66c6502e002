"""What the being has under each condition of a self-probe."""

from collections.abc import Collection
from pathlib import Path

from sieve.probe.channels import hands_in, is_model
from sieve.probe.copies import Copy, Original, copy_if_unchanged, copy_live, emptied, rebuild
from sieve.records.beings import Being
from sieve.records.errors import InputError
from sieve.records.memory import Snapshot
from sieve.records.probes import Condition
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round
from sieve.rounds.unattended.sessions import session_copy


def conditions_of(records: RoundRecords, being: Being) -> list[Condition]:
    """List the conditions under which a round asks its questions."""
    with_notes = records.notes is not None and records.notes.claims and not hands_in(being)
    conditions: list[Condition] = ["memory", "notes"] if with_notes else ["memory"]
    return [*conditions, *dict.fromkeys(records.protocol.probes.baselines)]


def make_originals(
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
    new = _as_captured(probed, "memory", live, after, folder / "new")
    memories: dict[Condition, Copy | None] = {"memory": new, "notes": new}
    if "guessing" in conditions:
        memories["guessing"] = emptied(being.memory, after, folder / "none")
    if "ceiling" in conditions:
        memories["ceiling"] = rebuild(being.memory, before, folder / "old")
    made = {}
    for condition in conditions:
        if memory := memories[condition]:
            copies = {"SIEVE_MEMORY": memory}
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
