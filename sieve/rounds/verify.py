"""Verifying a household's whole ledger, or one round that was exported as a bundle."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from sieve.household.household import Household
from sieve.ledger.chain import check_chain, check_entry
from sieve.records.entries import OUTSIDE_ROUNDS, Erased, Planned
from sieve.records.errors import InputError, SieveError, VerificationError
from sieve.records.ledger import MANIFEST, Bundle, Manifest, Verification
from sieve.records.rounds import RoundReport
from sieve.rounds.recheck import Recheck
from sieve.rounds.records import RoundRecords
from sieve.rounds.report import report_of
from sieve.rounds.round import Round
from sieve.rounds.stamps import trusted_roots
from sieve.sealing.envelopes import open_envelope, sign, signer_of
from sieve.sealing.keys import fingerprint
from sieve.system.console import Progress, silent
from sieve.system.paths import adjudicator_home, key_file

_NO_HEAD = "so a cut-off tail would go unnoticed."
LARGEST_BUNDLE = 2**30
_MARK = b'"sieve.bundle/1"'


def verify_household(
    household: Household, *, roots: bytes | None = None, progress: Progress = silent
) -> Verification:
    """Recheck the chain and every round, and hold the ledger against the adjudicator's head."""
    ledger, public = household.ledger, household.identity.public

    def digest_at(seq: int) -> str | None:
        signed = ledger.at(seq)
        return signed.digest if signed else None

    recheck = Recheck(
        public,
        digest_at,
        whole_ledger=True,
        roots=roots or trusted_roots(household.settings.timestamps),
    )
    recheck.faults.extend(check_chain(ledger, public=public))
    adjudicators: dict[str, None] = {}
    entries = total = 0
    if not recheck.faults:  # Until then, even the ledger's counts may be anything.
        entries, total = ledger.count(), ledger.count(kinds=[Planned.KIND])
        unplaced = entries - ledger.count(kinds=[kind.KIND for kind in OUTSIDE_ROUNDS])
        for done, records in enumerate(_rounds(household), 1):
            faults = len(recheck.faults)
            recheck.check(str(records.entries[0].entry.round), records)
            if len(recheck.faults) == faults:
                adjudicators[records.plan.adjudicator] = None
            progress("Verifying rounds", done, total)
            unplaced -= len(records.entries)
        if unplaced > 0:
            recheck.faults.append(f"Entries that belong to no registered round: {unplaced}.")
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
    if faults := _bundle_faults(bundle):
        return Verification(faults=tuple(faults), entries=len(bundle.entries), rounds=1)
    records = records_of(bundle)
    digests = {signed.entry.seq: signed.digest for signed in bundle.entries}
    recheck = Recheck(household, digests.get, whole_ledger=False, roots=roots)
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


def bundle_of(audited: Round) -> Bundle:
    """Gather a round's entries and the blobs that were not erased."""
    with suppress(SieveError):  # The bundle will say so if this cannot be had.
        audited.countersign_end()
    entries = audited.records.entries
    manifest = Manifest(round=audited.id, entries={s.digest: s.entry.seq for s in entries})
    digests = sorted({digest for signed in entries for digest in signed.entry.blobs.values()})
    return Bundle(
        manifest=sign(manifest, audited.household.identity, MANIFEST),
        entries=tuple(entries),
        blobs={digest: blob for digest in digests if (blob := audited.records.blob(digest))},
    )


def read_bundle(path: Path) -> Bundle:
    """Read a bundle without checking it."""
    if path.stat().st_size > LARGEST_BUNDLE:
        raise InputError(f"{path} is over the limit of {LARGEST_BUNDLE:,} bytes for a bundle.")
    data = path.read_bytes()
    try:
        return Bundle.from_bytes(data, what=f"The bundle {path}")
    except InputError as error:
        if _MARK in data:
            raise VerificationError(f"{error.cause}. It was changed or cut off.") from error
        hint = "A bundle is the file that `sieve report ROUND --bundle FILE` writes."
        raise InputError(error.cause, hint=hint) from error


def records_of(bundle: Bundle) -> RoundRecords:
    """Return the round in a bundle."""
    return RoundRecords(bundle.entries, bundle.blobs.get)


def _rounds(household: Household) -> Iterator[RoundRecords]:
    ledger = household.ledger
    for planned in ledger.entries(kinds=[Planned.KIND]):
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


def _bundle_faults(bundle: Bundle) -> list[str]:
    """Name each entry and blob that is not as the household signed it."""
    household = signer_of(bundle.manifest)
    try:
        listed = open_envelope(bundle.manifest, Manifest, MANIFEST, signer=household).entries
        for signed in bundle.entries:
            check_entry(signed, public=household)
    except (VerificationError, InputError) as error:
        return [f"The bundle does not verify. {error.cause}"]
    held = [signed.digest for signed in bundle.entries]
    faults = [f"Entry {seq} is missing." for digest, seq in listed.items() if digest not in held]
    if not faults and held != sorted(listed, key=listed.__getitem__):
        faults.append("The entries are not those of the manifest, in their order.")
    faults += [
        f"Entry {later.entry.seq} does not follow from the entry before it: the link is broken."
        for earlier, later in pairwise(bundle.entries)
        if later.entry.seq <= earlier.entry.seq + 1 and later.entry.previous != earlier.digest
    ]
    return faults + _blob_faults(bundle)


def _blob_faults(bundle: Bundle) -> list[str]:
    entries = [signed.entry for signed in bundle.entries]
    tombstones = records_of(bundle).state.all(Erased)
    erased = {digest for each in tombstones for digest in each.body.digests}
    places = {digest: (name, e.seq) for e in entries for name, digest in e.blobs.items()}
    faults = [f"Blob {digest} belongs to no entry." for digest in bundle.blobs.keys() - places]
    for digest, (name, seq) in places.items():
        blob = bundle.blobs.get(digest)
        if blob.digest != digest if blob else digest not in erased:
            state = "was changed" if blob else "is missing"
            faults.append(f"Blob {digest} {state}. It is the {name!r} of entry {seq}.")
    return faults
