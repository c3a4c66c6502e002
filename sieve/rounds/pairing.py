"""Pairing a household with an adjudicator that someone else runs."""

import re
from pathlib import Path

from sieve.household.client import AdjudicatorClient, connect_to
from sieve.household.household import Household
from sieve.records.errors import InputError, OrderError, VerificationError
from sieve.records.household import RemoteAdjudicator
from sieve.records.sealed import Envelope
from sieve.records.wire import STANDING, Pairing, Standing
from sieve.rounds.round import open_rounds
from sieve.sealing.envelopes import open_envelope
from sieve.sealing.keys import fingerprint
from sieve.system.files import write_private

_CODE = re.compile(r"((?:[0-9a-f]{4}-){7}[0-9a-f]{4})\.([0-9a-f]{32})")
_CERTIFICATE_FILE = "adjudicator.pem"


def pair(
    household: Household, url: str, code: str, *, certificate: Path | None, outside: bool
) -> RemoteAdjudicator:
    """Pin the adjudicator that a code names, and use it from the next round on."""
    parts = _CODE.fullmatch(code.strip().lower())
    if parts is None:
        raise InputError(
            "That is not a whole pairing code.",
            hint="The adjudicator's keeper gets one from: sieve adjudicator admit NAME",
        )
    with connect_to(url, str(certificate) if certificate else None) as http:
        client = AdjudicatorClient(http, household.identity, household.ledger.head, None)
        if fingerprint(client.key) != parts[1]:
            raise VerificationError(
                f"The adjudicator at {url} has the key {fingerprint(client.key)}, and the code "
                f"is for {parts[1]}. The code was not sent.",
                hint="Check the address with its keeper.",
            )
        _check_no_round_is_stranded(household, client.key)
        call = Pairing(adjudicator=client.key, head=client.head(), secret=parts[2])
        open_envelope(
            client.post("/v1/pair", call, Envelope), Standing, STANDING, signer=client.key
        )
    paired = RemoteAdjudicator(url=url.rstrip("/"), key=client.key, self_witnessed=not outside)
    if certificate:
        write_private(
            kept := household.home.absolute() / _CERTIFICATE_FILE, certificate.read_bytes()
        )
        paired = paired.replace(certificate=str(kept))
    household.configure(household.settings.replace(adjudicator=paired))
    return paired


def _check_no_round_is_stranded(household: Household, key: str) -> None:
    for each in open_rounds(household):
        if each.records.plan.adjudicator != key:
            raise OrderError(
                f"Round {each.id} is still open with the present adjudicator.",
                hint=f"First run `sieve close {each.being}` or `sieve abandon {each.id}`.",
            )
