"""The keys of a household or an adjudicator, their file, and encryption to oneself."""

import hashlib
import secrets
import unicodedata
from pathlib import Path
from typing import Literal, Self

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from pydantic import Field

from sieve.records.base import Record
from sieve.records.errors import InputError, VerificationError
from sieve.records.sealed import Hex32
from sieve.system.files import write_private

_NONCE = bytes(12)  # Every save draws a new salt, so each key encrypts only once.
_RESTORE = "Restore the key file from a backup."

_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
_SMALLEST = 1024
_END = b"\x80"


class _Lock(Record):
    """How a passphrase is stretched. The defaults are RFC 9106's for limited memory."""

    salt: Hex32
    iterations: int = Field(default=3, ge=1, le=16)
    lanes: int = Field(default=4, ge=1, le=16)
    memory_kib: int = Field(default=64 * 1024, ge=1024, le=2 * 1024 * 1024)

    def cipher(self, passphrase: str) -> ChaCha20Poly1305:
        stretch = Argon2id(
            salt=bytes.fromhex(self.salt),
            length=32,
            iterations=self.iterations,
            lanes=self.lanes,
            memory_cost=self.memory_kib,
        )
        # Keyboards differ in whether they compose accents.
        typed = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
        return ChaCha20Poly1305(stretch.derive(typed))


class _KeyFile(Record):
    format: Literal["sieve.key/1"] = "sieve.key/1"
    public: Hex32
    secret: str = Field(pattern=r"^([0-9a-f]{64}|[0-9a-f]{96})$")
    argon2id: _Lock | None = None


class Identity:
    """An Ed25519 signing key and an X25519 vault key, both derived from one secret."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._signing_key = Ed25519PrivateKey.from_private_bytes(self._expand("signing"))
        self.vault_key = X25519PrivateKey.from_private_bytes(self._expand("vault"))
        self.public = self._signing_key.public_key().public_bytes_raw().hex()

    @classmethod
    def generate(cls) -> Self:
        """Make a new identity."""
        return cls(secrets.token_bytes(32))

    @classmethod
    def load(cls, path: Path, passphrase: str | None = None) -> Self:
        """Read a key file. The passphrase is used only if the file has one."""
        file = _read(path)
        secret = bytes.fromhex(file.secret)
        if file.argon2id:
            if not passphrase:
                raise InputError(f"The key in {path} needs its passphrase.")
            try:
                secret = file.argon2id.cipher(passphrase).decrypt(_NONCE, secret, None)
            except InvalidTag:
                raise InputError(f"That is not the passphrase of the key in {path}.") from None
        identity = cls(secret)
        if identity.public != file.public:
            raise InputError(f"The key in {path} is damaged.", hint=_RESTORE)
        return identity

    def save(self, path: Path, passphrase: str | None = None) -> None:
        """Write a key file that only its owner can read, encrypted if there is a passphrase."""
        lock, secret = None, self._secret
        if passphrase:
            lock = _Lock(salt=secrets.token_hex(32))
            secret = lock.cipher(passphrase).encrypt(_NONCE, secret, None)
        file = _KeyFile(public=self.public, secret=secret.hex(), argon2id=lock)
        write_private(path, file.to_bytes())

    def sign(self, data: bytes) -> bytes:
        """Return an Ed25519 signature."""
        return self._signing_key.sign(data)

    def derive(self, label: str) -> Self:
        """Return the child for a label: always the same, and unlinkable without this secret."""
        return type(self)(self._expand(f"child:{label}"))

    def seed(self, purpose: bytes) -> str:
        """Return a seed that only this identity can make, and that is the same every time."""
        return hashlib.sha256(self.sign(purpose)).hexdigest()

    def _expand(self, purpose: str) -> bytes:
        return HKDF(SHA256(), 32, salt=b"sieve.key/1", info=purpose.encode()).derive(self._secret)


def seal(data: bytes, identity: Identity, *, info: str) -> bytes:
    """Encrypt data with HPKE (RFC 9180), padded so that its size tells little.

    It opens only under the same `info`, which should name its round and use.
    """
    padded = (data + _END).ljust(_padded_size(len(data) + len(_END)), b"\0")
    return _SUITE.encrypt(padded, identity.vault_key.public_key(), info.encode())


def unseal(data: bytes, identity: Identity, *, info: str) -> bytes:
    """Decrypt what `seal` gave."""
    try:
        padded = _SUITE.decrypt(data, identity.vault_key, info.encode())
    except (InvalidTag, ValueError):
        raise VerificationError(
            f"The sealed record {info!r} does not open: it was changed, or sealed with another key."
        ) from None
    return padded.rstrip(b"\0").removesuffix(_END)


def has_passphrase(path: Path) -> bool:
    """Tell whether loading this key file takes a passphrase."""
    return _read(path).argon2id is not None


def fingerprint(public: str) -> str:
    """Return the first 128 bits of a public key, grouped for reading aloud."""
    return "-".join(public[start : start + 4] for start in range(0, 32, 4))


def _read(path: Path) -> _KeyFile:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the key in {path}: {error.strerror}.") from error
    try:
        return _KeyFile.from_bytes(data, what=f"The key in {path}")
    except InputError as error:
        raise InputError(error.cause, hint=_RESTORE) from None


def _padded_size(size: int) -> int:
    """Round up to one of four sizes for each doubling; anything short comes out alike."""
    step = max(_SMALLEST, 1 << max(size.bit_length() - 3, 0))
    return -(-size // step) * step
