"""A loopback RFC 3161 authority, whose stamps `openssl ts` signs, and an OpenTimestamps calendar.

    with TimestampAuthority(tmp_path / "tsa") as authority:
        check_stamp(stamp(b"plan", authority.url), b"plan", roots=authority.root)

Set `down` to have it answer 503, or `answer` to the bytes that it should send instead of a stamp.
"""

import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from http.server import HTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.loopback import Handler, Loopback

_CONFIGURATION = """
[tsa]
default_tsa = loopback
[loopback]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha256, sha384, sha512
ess_cert_id_alg = sha256
"""
_PENDING = bytes.fromhex("0083dfe30d2ef90c8e")


class TimestampAuthority(Loopback):
    """`root` is its root certificate as PEM, which is also in the file `root_path`."""

    def __init__(self, folder):
        if not shutil.which("openssl"):
            pytest.skip("the loopback timestamp authority needs openssl")
        self.folder, self.root_path = folder, folder / "root.pem"
        self.requests, self.down, self.answer = [], False, None
        self._write_files()
        self.root = self.root_path.read_bytes()
        super().__init__(_Handler, HTTPServer)  # One request at a time: they share a query file.

    def enclose_root(self):
        """Send the root certificate along with every stamp."""
        (self.folder / "tsa.cnf").write_text(f"{_CONFIGURATION}certs = root.pem\n")

    def reply(self, path, request):
        self.requests.append(request)
        if self.answer is not None:
            return self.answer
        if path == "/digest":
            return _PENDING + bytes([len(self.url) + 1, len(self.url)]) + self.url.encode()
        (self.folder / "query.tsq").write_bytes(request)
        command = ["openssl", "ts", "-reply", "-config", "tsa.cnf", "-queryfile", "query.tsq"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout

    def _write_files(self):
        root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        is_root = x509.BasicConstraints(ca=True, path_length=None)
        stamps_only = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING])
        files = {
            "root.pem": _certificate("Loopback Root", root_key, root_key, is_root),
            "signer.pem": _certificate("Loopback Authority", key, root_key, stamps_only),
            "signer.key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
            "tsa.cnf": _CONFIGURATION.encode(),
            "serial": b"01\n",
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            (self.folder / name).write_bytes(data)


class _Handler(Handler):
    def respond(self, request):
        authority = self.server.owner
        answer = b"" if authority.down else authority.reply(self.path, request)
        self.send_response(503 if authority.down else 200)
        self.send_header("content-type", "application/timestamp-reply")
        self.send_header("content-length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)


def _certificate(name, key, root_key, extension):
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer_name=x509.Name.from_rfc4514_string("CN=Loopback Root"),
        subject_name=x509.Name.from_rfc4514_string(f"CN={name}"),
        public_key=key.public_key(),
        serial_number=x509.random_serial_number(),
        not_valid_before=now - timedelta(days=1),
        not_valid_after=now + timedelta(days=1),
    )
    certificate = builder.add_extension(extension, critical=True).sign(root_key, hashes.SHA256())
    return certificate.public_bytes(Encoding.PEM)
