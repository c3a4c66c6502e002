"""Verifying a household's whole ledger, or one exported round."""

from collections.abc import Collection, Iterator
from pathlib import Path

from sieve.adjudication.home import key_file
from sieve.ledger.chain import check_chain
from sieve.records.bundles import Bundle, Verification
from sieve.records.errors import InputError, SieveError, VerificationError
from sieve.records.places import adjudicator_home
from sieve.records.progress import Progress, silent
from sieve.records.rounds import RoundReport
from sieve.rounds.household import Household
from sieve.rounds.records import PLANNED, RoundRecords
from sieve.rounds.result import report_of
from sieve.rounds.stamps import trusted_roots
from sieve.rounds.verifying.bundles import bundle_faults, read_bundle, records_of
from sieve.rounds.verifying.recheck import Recheck
from sieve.sealing.envelopes import signer_of
from sieve.sealing.keys import fingerprint

_NO_HEAD = "so a cut-off tail would go unnoticed."


def verify_household(
    household: Household, *, roots: bytes | None = None, progress: Progress = silent
) -> Verification:
    """Recheck the chain and every round, and hold the ledger against the adjudicator's head."""
    ledger, public = household.ledger, household.identity.public

    def digest_at(seq: int) -> str | None:
        signed = ledger.at(seq)
        return signed.digest if signed else None

    recheck = Recheck(public, digest_at, roots or trusted_roots(household.settings.timestamps))
    recheck.faults.extend(check_chain(ledger, public=public))
    adjudicators: dict[str, None] = {}
    entries = total = 0
    if not recheck.faults:  # Until then, even the ledger's counts may be anything.
        entries, total = ledger.count(), ledger.count(kinds=[PLANNED])
        for done, records in enumerate(_rounds(household), 1):
            faults = len(recheck.faults)
            recheck.check(str(records.entries[0].entry.round), records)
            if len(recheck.faults) == faults:
                adjudicators[records.plan.adjudicator] = None
            progress("Verifying rounds", done, total)
    _check_tail(household, recheck, adjudicators)
    return Verification(
        faults=tuple(recheck.faults),
        notes=tuple(recheck.notes),
        entries=entries,
        rounds=total,
        scored_again=recheck.scored_again,
        household=public,
        adjudicators=tuple(adjudicators),
    )


def verify_bundle(bundle: Bundle, *, roots: bytes | None = None) -> Verification:
    """Recheck one exported round. This needs nothing but the bundle."""
    household = signer_of(bundle.manifest)
    if faults := bundle_faults(bundle):
        return Verification(faults=tuple(faults), entries=len(bundle.entries), rounds=1)
    records = records_of(bundle)
    digests = {signed.entry.seq: signed.digest for signed in bundle.entries}
    recheck = Recheck(household, digests.get, roots)
    recheck.check(str(bundle.entries[0].entry.round) if bundle.entries else "?", records)
    return Verification(
        faults=tuple(recheck.faults),
        notes=tuple(recheck.notes),
        entries=len(bundle.entries),
        rounds=1,
        scored_again=recheck.scored_again,
        household=household,
        adjudicators=() if recheck.faults else (records.plan.adjudicator,),
    )


def verify_file(path: Path, *, roots: bytes | None = None) -> Verification:
    """Recheck a bundle's file. One that is too damaged to read has that as its fault."""
    try:
        bundle = read_bundle(path)
    except VerificationError as error:
        return Verification(faults=(error.cause,))
    return verify_bundle(bundle, roots=roots)


def verified_report(bundle: Bundle, *, roots: bytes | None = None) -> RoundReport:
    """Report on an exported round, unless it fails verification."""
    if faults := verify_bundle(bundle, roots=roots).faults:
        raise VerificationError(
            faults[0], hint="For every fault, run `sieve verify` on the bundle."
        )
    return report_of(records_of(bundle))


def against_pins(verification: Verification, pins: Collection[str]) -> Verification:
    """Add a fault for each pinned key or fingerprint that did not sign; say which are unpinned."""
    keys = [key for key in (verification.household, *verification.adjudicators) if key]
    wanted = {pin.replace("-", "").lower() for pin in pins}
    if any(len(pin) not in (32, 64) for pin in wanted):
        raise InputError("A pinned key is a whole fingerprint or public key, in hexadecimal.")
    faults = [
        f"Nothing here is signed by the pinned key {fingerprint(pin)}."
        for pin in sorted(wanted)
        if not any(key.startswith(pin) for key in keys)
    ]
    notes = [
        f"The key {fingerprint(key)} is not pinned: this shows consistency, not who signed."
        for key in keys
        if not key.startswith(tuple(wanted))
    ]
    return verification.replace(
        faults=(*verification.faults, *faults), notes=(*verification.notes, *notes)
    )


def _rounds(household: Household) -> Iterator[RoundRecords]:
    ledger = household.ledger
    for planned in ledger.entries(kinds=[PLANNED]):
        yield RoundRecords(ledger.entries(round=planned.entry.round or ""), ledger.blob)


def _check_tail(household: Household, recheck: Recheck, adjudicators: Collection[str]) -> None:
    if household.settings.adjudicator is None and not key_file(adjudicator_home()).exists():
        if adjudicators:
            recheck.notes.append(f"The adjudicator is not on this machine, {_NO_HEAD}")
        return
    try:
        adjudicator = household.connect()
        standing = adjudicator.standing()
    except SieveError as error:
        recheck.notes.append(f"The adjudicator's head could not be had, {_NO_HEAD} {error.cause}")
        return
    if adjudicators and adjudicator.key not in adjudicators:
        recheck.notes.append(f"The present adjudicator witnessed none of these rounds, {_NO_HEAD}")
    if standing.rewinds:
        times = "once" if standing.rewinds == 1 else f"{standing.rewinds} times"
        recheck.notes.append(
            f"This ledger went on from an older backup {times}; the rounds that it lost then "
            "count as abandoned."
        )
    try:
        fault = household.missing_tail(standing.head)
    except SieveError as error:
        fault = error.cause
    if fault and fault not in recheck.faults:
        recheck.faults.append(fault)
