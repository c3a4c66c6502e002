"""Sign, write and open an exported report: readable JSON, with a DSSE signature."""

import json
from typing import Any

import rfc8785

from sieve.records.errors import InputError, VerificationError
from sieve.records.exports import EXPORT, Export, Report
from sieve.records.sealed import Envelope, EnvelopeSignature, to_base64
from sieve.sealing.envelopes import open_envelope, sign
from sieve.sealing.keys import Identity


def signed(report: Report, key: Identity) -> Export:
    """Sign a report."""
    signature = sign(report, key, EXPORT).signatures[0]
    return Export(key=signature.keyid, signature=signature.sig, report=report)


def opened(text: str, path: str) -> Export:
    """Return the report in a file, if it keeps to the schema and its signature holds."""
    try:
        table = json.loads(text, object_pairs_hook=_unambiguous)
        # The file's own fields are what was signed, whatever defaults this version would add.
        payload = rfc8785.dumps(table.get("report"))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not a report: its JSON is damaged.", hint="Ask for it to be sent again."
        ) from error
    if table.get("schema") != "sieve.export/1":
        raise InputError(
            f"{path} is not a report that this version of Sieve can read.",
            hint="Reports are written by: sieve export",
        )
    export = Export.from_bytes(text.encode(), what=path)
    envelope = Envelope(
        payload=to_base64(payload),
        payload_type=EXPORT,
        signatures=(EnvelopeSignature(keyid=export.key, sig=export.signature),),
    )
    try:
        return export.replace(report=open_envelope(envelope, Report, EXPORT, signer=export.key))
    except VerificationError as error:
        raise VerificationError(
            f"{path} is not what its household signed.", hint="Ask for it to be exported again."
        ) from error


def to_text(export: Export) -> str:
    """Write a report in ASCII, which no editor, encoding or normal form can change."""
    return json.dumps(export.model_dump(mode="json"), indent=1) + "\n"


def json_schema() -> str:
    """Return the published schema of a report."""
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(schema | Export.model_json_schema(), indent=2) + "\n"


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("a key is repeated")
    return table
