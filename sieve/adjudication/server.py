"""Opening an adjudicator, and running one for others: its key, its passphrase and its address."""

import os
import socket
import ssl
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from getpass import getpass
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from filelock import FileLock

from sieve.adjudication.app import REQUESTS_A_MINUTE, Rate, make_app
from sieve.adjudication.service import Adjudicator
from sieve.adjudication.store import Store
from sieve.adjudication.work import CountRound
from sieve.judging.judges import open_judge
from sieve.llm.names import recorded_name
from sieve.records.errors import InputError, UnavailableError, VerificationError
from sieve.records.panels import PERSON
from sieve.records.wire import Hello
from sieve.sealing.keys import Identity, has_passphrase
from sieve.system.files import private_folder
from sieve.system.paths import adjudicator_home, key_file

DEFAULT_JUDGES = ("local", "lexical", PERSON.name)
_SHORTEST_PASSPHRASE = 12
_MOST_CONNECTIONS = 512
_OWNER = "owner"


@contextmanager
def open_adjudicator(
    home: Path,
    count: CountRound,
    *,
    passphrase: str | None = None,
    judges: Collection[str] | None = None,
) -> Iterator[Adjudicator]:
    """Open the adjudicator in a folder, making its key and store on first use."""
    with FileLock(private_folder(home) / "key.lock", mode=0o600):
        if not key_file(home).exists():
            Identity.generate().save(key_file(home), passphrase)
    identity = Identity.load(key_file(home), passphrase)
    database = os.environ.get("SIEVE_ADJUDICATOR_DATABASE") or home / "store.sqlite"
    with closing(Store(database, identity, home / "locks")) as store:
        yield Adjudicator(identity, store, count, judges=judges)


@contextmanager
def unlocked(
    count: CountRound, passphrase_file: Path | None, judges: Collection[str] = ()
) -> Iterator[Adjudicator]:
    """Open this account's adjudicator. Its key has a passphrase, and is made on first use."""
    for name in set(judges) - {PERSON.name}:
        open_judge(name)
    offered = list(map(recorded_name, judges))  # Households are told these names.
    home = adjudicator_home()
    new = not key_file(home).exists()
    if not new and not has_passphrase(key_file(home)):
        raise InputError(
            f"The key in {home} has no passphrase: a household made it for its own use.",
            hint="Use another account, or point SIEVE_ADJUDICATOR_HOME at a new folder.",
        )
    passphrase = _passphrase(passphrase_file, new=new)
    if new and len(passphrase) < _SHORTEST_PASSPHRASE:
        raise InputError(f"A new key's passphrase needs {_SHORTEST_PASSPHRASE} characters or more.")
    with open_adjudicator(
        home, count, passphrase=passphrase, judges=offered or DEFAULT_JUDGES
    ) as opened:
        _claim_store(opened)
        yield opened


@contextmanager
def listening(
    host: str, port: int, certificate: Path | None, key: Path | None
) -> Iterator[tuple[str, Callable[[Adjudicator], None]]]:
    """Take an address; yield its URL, and what serves an adjudicator there until it is stopped."""
    try:
        address = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        raise InputError(
            f"{host!r} is not an IP address.", hint="To listen on all of them, give 0.0.0.0."
        ) from None
    if certificate:
        _check_certificate(certificate, key)
    elif key or not address.is_loopback:
        raise InputError(
            "A TLS key was given without its certificate."
            if address.is_loopback
            else f"Without TLS the adjudicator listens only on loopback, and {host} is beyond it.",
            hint="Give --tls-certificate and --tls-key.",
        )
    family = socket.AF_INET6 if address.version == 6 else socket.AF_INET
    try:
        listener = socket.create_server((str(address), port), family=family)
    except OSError as error:
        raise UnavailableError(
            f"Cannot listen on port {port} of {host}: {os.strerror(error.errno or 0)}.",
            hint="Give another --port or --host.",
        ) from error

    def serve(adjudicator: Adjudicator) -> None:
        settings = uvicorn.Config(
            make_app(adjudicator, Rate(REQUESTS_A_MINUTE)),
            ssl_certfile=certificate,
            ssl_keyfile=key,
            limit_concurrency=_MOST_CONNECTIONS,
            timeout_graceful_shutdown=5,
            log_level="warning",
            lifespan="off",
            server_header=False,
        )
        uvicorn.Server(settings).run(sockets=[listener])

    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{address}]" if address.version == 6 else address
        yield f"{'https' if certificate else 'http'}://{name}:{listener.getsockname()[1]}", serve


def _claim_store(adjudicator: Adjudicator) -> None:
    """Mark the store as this key's: a process with another key would spoil a shared one."""
    with adjudicator.store.writing(_OWNER) as tables:
        try:
            tables.get(_OWNER, _OWNER, "key", Hello)
        except VerificationError:
            raise InputError(
                "The store belongs to an adjudicator with another key.",
                hint=f"Put a copy of that one's key at {key_file(adjudicator_home())}.",
            ) from None
        tables.put(_OWNER, _OWNER, "key", Hello(key=adjudicator.identity.public))


def _passphrase(file: Path | None, *, new: bool) -> str:
    if file is None and (credentials := os.environ.get("CREDENTIALS_DIRECTORY")):
        file = Path(credentials, "passphrase")
    if file:
        return file.read_text(encoding="utf-8-sig", errors="surrogateescape").rstrip("\r\n")
    if not (sys.stdin.isatty() or sys.stderr.isatty()):
        raise InputError(
            "The adjudicator's key needs a passphrase, and there is no terminal to ask on.",
            hint="Give --passphrase-file, or a systemd credential called `passphrase`.",
        )
    typed = getpass("A passphrase for the new key: " if new else "The key's passphrase: ")
    if new and getpass("Once more: ") != typed:
        raise InputError("The two passphrases differ, so no key was made.")
    return typed


def _check_certificate(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(
            f"{certificate} and its key cannot be used for TLS: {error.strerror}.",
            hint="Both must be readable PEM files that belong together, the key unencrypted.",
        ) from error
