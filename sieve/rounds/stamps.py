"""Outside time: stamps on a round's preregistration and capture.

An authority's stamp is kept with the root that the household trusted at the time, since lists of
public roots drop old ones. Anybody can make a root, so a kept one is only the keeper's word.
"""

from datetime import datetime
from pathlib import Path

from sieve.memory.redact import redact
from sieve.records.entries import (
    Captured,
    Planned,
    Recorded,
    Stamped,
    Statement,
    Unstamped,
    Witness,
)
from sieve.records.errors import InputError, SieveError, UnavailableError, VerificationError
from sieve.records.household import TimestampSettings
from sieve.records.protocol import Protocol
from sieve.records.sealed import Blob, payload_of
from sieve.rounds.records import RoundRecords
from sieve.rounds.round import Round

STATEMENTS: dict[Statement, str] = {"planned": "preregistration", "captured": "capture"}
"""What is stamped, by the kind of entry that holds it."""
_SUFFIXES = {"authority": "tsr", "calendar": "ots"}


def check_can_stamp(settings: TimestampSettings, protocol: Protocol) -> None:
    """Refuse a protocol that requires stamps where no authority is set."""
    if protocol.time.require_stamp and not settings.authority:
        raise InputError(
            f"The protocol {protocol.name!r} requires RFC 3161 stamps, but no authority is set.",
            hint="Run: sieve init --timestamps URL",
        )


def stamp(audited: Round, subject: Statement) -> None:
    """Stamp the statement in the `subject` entry; a stamp that cannot be had is recorded as such.

    Where the protocol requires the stamp, that is an error instead.
    """
    settings, records = audited.household.settings.timestamps, audited.records
    tried = {(entry.body.of, entry.body.by) for entry in audited.state.all(Stamped)}
    tried |= {(entry.body.of, entry.body.by) for entry in audited.state.all(Unstamped)}
    check_can_stamp(settings, records.protocol)
    urls: dict[Witness, str | None] = {
        "authority": settings.authority,
        "calendar": settings.calendar,
    }
    for witness, url in urls.items():
        if not url or (subject, witness) in tried:
            continue
        try:
            blobs, time = _obtain(witness, url, stamped_message(records, subject), settings)
        except SieveError as error:
            cause = redact(error.cause)[0]  # The address may hold a password.
            if witness == "authority" and records.protocol.time.require_stamp:
                raise UnavailableError(
                    f"The protocol requires an RFC 3161 stamp, and none could be had. {cause}"
                ) from error
            audited.append(Unstamped(of=subject, by=witness, reason=cause))
        else:
            audited.append(Stamped(of=subject, by=witness, time=time), blobs)


def recheck_stamp(
    records: RoundRecords, entry: Recorded[Stamped], *, roots: bytes | None, own_ledger: bool
) -> str | None:
    """Check an authority's stamp. Return a caveat if it has one, or raise a VerificationError.

    A kept root stands in only for the public roots, and only in the household's own ledger, whose
    keeper chooses the trusted roots anyway. For anybody else it is named, and the stamp fails.
    """
    from sieve.sealing.timestamps import check_stamp, describe_roots

    proof = records.stored(entry.blobs["proof"]).data
    message, caveat = stamped_message(records, entry.body.of), None
    try:
        time = check_stamp(proof, message, roots=roots)
    except VerificationError as error:
        if not (kept := _kept_root(records, entry)):
            raise
        time = check_stamp(proof, message, roots=kept)
        caveat = (
            f"has a timestamp in entry {entry.seq} that has no trusted root. It is intact, but "
            f"rests on {describe_roots(kept)}, which the keeper stored with it, so its time is "
            "only the keeper's word. If the authority confirms each fingerprint, give --roots the "
            "file *.root.pem that is written beside a bundle."
        )
        if roots or not own_ledger:
            raise VerificationError(f"It {caveat}") from error
    if time != entry.body.time:
        raise VerificationError(f"Entry {entry.seq} gives another time than its stamp.")
    return caveat


def stamped_message(records: RoundRecords, subject: Statement) -> bytes:
    """Return the bytes that a stamp on the preregistration or on the capture covers."""
    entry = records.state.need(Planned) if subject == "planned" else records.state.need(Captured)
    return payload_of(entry.body.statement)


def stamp_files(records: RoundRecords) -> dict[str, bytes]:
    """Return each stamp and the bytes that it stamps, by file name, for other programs to check."""
    files = {}
    for entry in records.state.all(Stamped):
        name = f"{STATEMENTS[entry.body.of]}.json"
        files[name] = stamped_message(records, entry.body.of)
        files[f"{name}.{_SUFFIXES[entry.body.by]}"] = records.stored(entry.blobs["proof"]).data
        if root := _kept_root(records, entry):
            files[f"{name}.root.pem"] = root
    return files


def trusted_roots(settings: TimestampSettings) -> bytes | None:
    """Return the roots that the keeper has named; None means the public ones."""
    return Path(settings.roots).read_bytes() if settings.roots else None


def _kept_root(records: RoundRecords, entry: Recorded[Stamped]) -> bytes | None:
    blob = records.blob(entry.blobs["root"]) if "root" in entry.blobs else None
    return blob.data if blob else None


def _obtain(
    witness: Witness, url: str, message: bytes, settings: TimestampSettings
) -> tuple[dict[str, Blob], datetime | None]:
    # Imported here because most households use neither, and hooks must start quickly.
    if witness == "calendar":
        from sieve.sealing import opentimestamps

        return {"proof": Blob.of(opentimestamps.stamp(message, url))}, None
    from sieve.sealing import timestamps

    proof, roots = timestamps.stamp(message, url), trusted_roots(settings)
    time = timestamps.check_stamp(proof, message, roots=roots)
    root = timestamps.roots_behind(proof, roots=roots)
    return {"proof": Blob.of(proof), "root": Blob.of(root)}, time
