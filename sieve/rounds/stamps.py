"""Outside time: stamps on a round's preregistration and capture."""

from datetime import datetime
from pathlib import Path

from sieve.memory.redact import redact
from sieve.records.errors import InputError, SieveError, UnavailableError
from sieve.records.household import TimestampSettings
from sieve.records.ledger import Entry
from sieve.records.protocol import Protocol
from sieve.records.sealed import Blob, payload_of
from sieve.rounds.records import PLANNED, RoundRecords, statement_of
from sieve.rounds.round import Round

STATEMENTS = {PLANNED: "preregistration", "captured": "capture"}
"""What is stamped, by the kind of entry that holds it."""
_SUFFIXES = {"authority": "tsr", "calendar": "ots"}


def check_can_stamp(settings: TimestampSettings, protocol: Protocol) -> None:
    """Refuse a protocol that requires stamps where no authority is set."""
    if protocol.time.require_stamp and not settings.authority:
        raise InputError(
            f"The protocol {protocol.name!r} requires RFC 3161 stamps, but no authority is set.",
            hint="Run: sieve init --timestamps URL",
        )


def stamp(audited: Round, subject: str) -> None:
    """Stamp the statement in the `subject` entry; a stamp that cannot be had is recorded as such.

    Where the protocol requires the stamp, that is an error instead.
    """
    settings, records = audited.household.settings.timestamps, audited.records
    tried = {e.body["by"] for e in records.of("stamped", "unstamped") if e.body["of"] == subject}
    message = payload_of(statement_of(records.need(subject)))
    check_can_stamp(settings, records.protocol)
    for witness, url in (("authority", settings.authority), ("calendar", settings.calendar)):
        if not url or witness in tried:
            continue
        body = {"of": subject, "by": witness}
        try:
            proof, time = _obtain(witness, url, message, settings)
        except SieveError as error:
            cause = redact(error.cause)[0]  # The address may hold a password.
            if witness == "authority" and records.protocol.time.require_stamp:
                raise UnavailableError(
                    f"The protocol requires an RFC 3161 stamp, and none could be had. {cause}"
                ) from error
            audited.append("unstamped", {**body, "reason": cause})
        else:
            audited.append("stamped", {**body, "time": time}, {"proof": Blob.of(proof)})


def stamped(records: RoundRecords, subject: str, by: str = "authority") -> Entry | None:
    """Return the entry that holds a stamp on the `subject` entry."""
    stamps = records.of("stamped")
    return next((e for e in stamps if (e.body["of"], e.body["by"]) == (subject, by)), None)


def stamp_files(records: RoundRecords) -> dict[str, bytes]:
    """Return each stamp and the bytes that it stamps, by file name, for other programs to check."""
    files = {}
    for entry in records.of("stamped"):
        subject, suffix = str(entry.body["of"]), _SUFFIXES[str(entry.body["by"])]
        name = f"{STATEMENTS[subject]}.json"
        files[name] = payload_of(statement_of(records.need(subject)))
        files[f"{name}.{suffix}"] = records.stored(entry.blobs["proof"]).data
    return files


def trusted_roots(settings: TimestampSettings) -> bytes | None:
    """Return the roots that the keeper has named; None means the public ones."""
    return Path(settings.roots).read_bytes() if settings.roots else None


def _obtain(
    witness: str, url: str, message: bytes, settings: TimestampSettings
) -> tuple[bytes, datetime | None]:
    # Imported here because most households use neither, and hooks must start quickly.
    if witness == "calendar":
        from sieve.sealing import opentimestamps

        return opentimestamps.stamp(message, url), None
    from sieve.sealing import timestamps

    proof = timestamps.stamp(message, url)
    return proof, timestamps.check_stamp(proof, message, roots=trusted_roots(settings))
