"""Scripted people, and a real `sieve adjudicator serve` process on loopback."""

import os
import subprocess
import sys
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from sieve.records.panels import Move
from sieve.records.protocol import JudgeSettings
from sieve.rounds.invitations import SeatClient, invite
from sieve.rounds.round import Round
from sieve.rounds.run import close_rounds
from sieve.text.sentences import wording

PASSPHRASE = "seven geese on the weir"


def panel(keeper, **settings):
    """The keeper's protocol under another [judge] table."""
    return keeper.protocol.replace(judge=JudgeSettings(**{"name": "lexical", **settings}))


def literal(claim, passages):
    """A person who accepts only the very words."""
    said = {wording(each) for each in passages}
    return "present" if all(wording(part) in said for part in claim.split("; ")) else "absent"


def take_seat(keeper, name="scout-1", **options):
    _, invitation = invite(Round(keeper.household, name), **options)
    return SeatClient(keeper.http, invitation.secret)


def judge_all(sitting, person=literal):
    """Answer what is left of a packet and hand it in; return the packet."""
    packet = sitting.packet()
    for done in range(sitting.position().done, len(packet.items)):
        item = packet.items[done]
        passages = [each.text for each in packet.texts[item.text].passages]
        sitting.make(Move(done=done, action=person(item.claim.text, passages)))
    assert sitting.make(Move(done=len(packet.items), action="hand in")).handed_in
    return packet


def close(keeper):
    return close_rounds(keeper.household, keeper.being)[-1]


def write_certificate(folder):
    """Write a self-signed certificate for 127.0.0.1 and its key, and return both paths."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=adjudicator")
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(hosts, critical=False)
        .sign(key, hashes.SHA256())
    )
    paths = folder / "tls.pem", folder / "tls.key"
    paths[0].write_bytes(certificate.public_bytes(Encoding.PEM))
    paths[1].write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    return paths


def write_passphrase(folder):
    (folder / "passphrase").write_text(f"{PASSPHRASE}\n")
    return folder / "passphrase"


@contextmanager
def served(*arguments, first="", **environment):
    """Run `sieve adjudicator serve`, after the Python code in `first`; yield it and its URL."""
    code = f"{first}\nfrom sieve.cli import main\nmain()"
    command = [sys.executable, "-c", code, "adjudicator", "serve", "--port", "0"]
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    ) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()
