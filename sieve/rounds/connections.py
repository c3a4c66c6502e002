"""Reaching the adjudicator: the paired one, or one started on loopback for the occasion."""

import ssl
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ipaddress import ip_address
from pathlib import Path

import httpx

from sieve.records.errors import InputError, UnavailableError
from sieve.rounds.client import TIMEOUT


def remote(url: str, certificate: str | None) -> httpx.Client:
    """Return a line to an adjudicator that is already running. Beyond loopback it needs TLS."""
    try:
        address = httpx.URL(url)
        near = _is_loopback(address.host)
        if address.scheme != "https" and not (address.scheme == "http" and near):
            raise InputError(
                f"{url} is not an https:// address, and a memory leaves this machine only by TLS."
            )
        trust = ssl.create_default_context(cafile=certificate) if certificate else True
        return httpx.Client(base_url=url, verify=trust, timeout=TIMEOUT, trust_env=not near)
    except OSError as error:
        raise InputError(f"The certificate {certificate} cannot be used: {error}") from error
    except httpx.InvalidURL as error:
        raise InputError(f"{url} is not an adjudicator's address: {error}") from error


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


@contextmanager
def local(household: str, home: Path) -> Iterator[httpx.Client]:
    """Start the adjudicator whose folder is `home` as a process, and stop it afterwards."""
    # -P: the working folder may be the being's, and nothing there may stand in for a module.
    command = [sys.executable, "-P", "-m", "sieve.adjudication", str(home), household]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        assert process.stdout is not None
        try:
            address = process.stdout.readline().strip()
            if not address.startswith("http://"):
                raise UnavailableError(f"The adjudicator did not start. {address}".strip())
            # No proxy may see this traffic, and plain HTTP needs no certificates loaded.
            with httpx.Client(
                base_url=address, timeout=TIMEOUT, trust_env=False, verify=False
            ) as http:
                yield http
        finally:
            process.terminate()
