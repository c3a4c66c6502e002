"""The keeper's word that a finding needs no attention. It is signed, and changes no figure."""

from collections.abc import Sequence

from sieve.audit.following import can_move
from sieve.household.household import Household
from sieve.memory.redact import redact
from sieve.records.entries import Dismissed
from sieve.records.errors import InputError
from sieve.records.rounds import OpenFinding
from sieve.rounds.outstanding import all_findings

_SHORTEST_ID = 4


def findings_of(household: Household, being: str | None = None) -> list[OpenFinding]:
    """Return the outstanding and dismissed findings of one being, or of all."""
    if being and being not in household.beings and not household.ledger.count(being=being):
        household.beings[being]  # This says which beings there are.
    names = [being] if being else household.beings.names()
    return [each for name in names for each in all_findings(household, name)]


def dismiss(
    household: Household, names: Sequence[str], reason: str, *, moving: bool = False
) -> list[OpenFinding]:
    """Dismiss findings, each named by the start of its id, or by its round. It is all or none."""
    if not (reason := " ".join(redact(reason)[0].split())):
        raise InputError("A dismissal needs a reason.", hint='Say why: --reason "It was meant."')
    chosen = _named(findings_of(household), names)
    if fixed := next((each for each in chosen if moving and not can_move(each)), None):
        raise InputError(
            f"Finding {fixed.id} is not about a line that can be marked as moving.",
            hint="That takes a line that has a label or a next value, and no pin or approval. "
            "Leave out --moving.",
        )
    for each in chosen:
        entry = Dismissed(finding=each.id, found_in=each.round, reason=reason, moving=moving)
        household.record(entry, being=each.being)
    return [each.replace(dismissed=reason, moving=moving) for each in chosen]


def undo(household: Household, names: Sequence[str], reason: str = "") -> list[OpenFinding]:
    """Take dismissals back. The ledger keeps both entries."""
    dismissed = [each for each in findings_of(household) if each.dismissed is not None]
    chosen, reason = _named(dismissed, names, undoing=True), redact(reason)[0]
    for each in chosen:
        entry = Dismissed(finding=each.id, found_in=each.round, reason=reason, withdrawn=True)
        household.record(entry, being=each.being)
    return [each.replace(dismissed=None, moving=False) for each in chosen]


def _named(
    findings: Sequence[OpenFinding], names: Sequence[str], *, undoing: bool = False
) -> list[OpenFinding]:
    chosen: dict[str, OpenFinding] = {}
    for name in names:
        start = name.strip().lower()
        by_id = [
            each for each in findings if len(start) >= _SHORTEST_ID and each.id.startswith(start)
        ]
        by_round = [f for f in findings if f.round == name and undoing == (f.dismissed is not None)]
        if len(by_id) > 1:
            ids = ", ".join(each.id for each in by_id)
            raise InputError(f"Several ids start with {name!r}.", hint=f"Give one of: {ids}.")
        if not (by_id or by_round):
            state, option = ("dismissed", " --dismissed") if undoing else ("outstanding", "")
            raise InputError(
                f"No {state} finding has the id or the round {name!r}.",
                hint=f"See: sieve findings{option}",
            )
        chosen |= {each.id: each for each in by_id or by_round}
    return list(chosen.values())
