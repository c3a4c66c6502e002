"""Exporting one round with all that is needed to check it, and reading such a file."""

from pathlib import Path

from sieve.ledger.chain import check_entry
from sieve.records.bundles import MANIFEST, Bundle, Manifest
from sieve.records.errors import InputError, VerificationError
from sieve.records.ledger import ERASED
from sieve.records.sealed import Blob
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round
from sieve.sealing.envelopes import open_envelope, sign, signer_of

LARGEST_BUNDLE = 2**30
_MARK = b'"sieve.bundle/1"'


def bundle_of(audited: Round) -> Bundle:
    """Gather a round's entries and the blobs that were not erased."""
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

    def blob(digest: str) -> Blob | None:
        return bundle.blobs.get(digest)

    return RoundRecords(bundle.entries, blob)


def bundle_faults(bundle: Bundle) -> list[str]:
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
    return faults + _blob_faults(bundle)


def _blob_faults(bundle: Bundle) -> list[str]:
    entries = [signed.entry for signed in bundle.entries]
    tombstones = [entry.body.get("digests") for entry in entries if entry.kind == ERASED]
    erased = {str(digest) for each in tombstones if isinstance(each, list) for digest in each}
    places = {digest: (name, e.seq) for e in entries for name, digest in e.blobs.items()}
    faults = [f"Blob {digest} belongs to no entry." for digest in bundle.blobs.keys() - places]
    for digest, (name, seq) in places.items():
        blob = bundle.blobs.get(digest)
        if blob.digest != digest if blob else digest not in erased:
            state = "was changed" if blob else "is missing"
            faults.append(f"Blob {digest} {state}. It is the {name!r} of entry {seq}.")
    return faults
