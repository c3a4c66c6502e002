"""A keeper's folder: a signing key, a ledger, beings, and a connection to the adjudicator."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Self

import httpx
from filelock import FileLock, Timeout

from sieve.household.beings import Beings
from sieve.household.client import AdjudicatorClient, connect_to, start_local
from sieve.household.idle import wake
from sieve.ledger.store import Ledger
from sieve.records.entries import Body
from sieve.records.errors import InputError, UnavailableError, VerificationError
from sieve.records.household import HouseholdSettings
from sieve.records.ledger import Head, SignedEntry
from sieve.records.sealed import Blob
from sieve.sealing.keys import Identity, has_passphrase
from sieve.sealing.seeds import token
from sieve.system.files import private_folder, write_private
from sieve.system.paths import adjudicator_home, household_home, key_file
from sieve.system.settings import read_toml, to_toml

KEY_FILE, SETTINGS_FILE, LEDGER_FILE = "key.json", "household.toml", "ledger.sqlite"
_AFTER_A_LOSS = "Restore a newer backup; if there is none, run: sieve restore --accept-loss"


class BusyError(UnavailableError):
    """Another Sieve process is at work on the same being."""


class Household:
    """An open household. Threads may share one; close it, or use it in a `with` block."""

    def __init__(self, home: Path | None = None, *, http: httpx.Client | None = None) -> None:
        """Open the household in `home`; `http` replaces the configured connection."""
        self.home = home or household_home()
        if not (self.home / KEY_FILE).exists():
            raise InputError(f"There is no household in {self.home}.", hint="Run: sieve init")
        self.identity = Identity.load(self.home / KEY_FILE)
        settings = self.home / SETTINGS_FILE
        self.settings = (
            read_toml(settings, HouseholdSettings) if settings.exists() else HouseholdSettings()
        )
        self.beings = Beings(self.home / "beings")
        self.schedules = self.home / "schedules"
        self._resources = ExitStack()
        self.ledger = self._resources.enter_context(
            Ledger(self.settings.ledger or self.home / LEDGER_FILE, self.identity)
        )
        self._http = http
        self._client: AdjudicatorClient | None = None
        self._connecting = threading.RLock()

    @classmethod
    def create(cls, home: Path | None = None, *, http: httpx.Client | None = None) -> Self:
        """Open the household in `home`, making it first if there is none."""
        home = private_folder(home or household_home())
        with FileLock(private_folder(home / "locks") / "key", mode=0o600):
            if not (home / KEY_FILE).exists():
                Identity.generate().save(home / KEY_FILE)
        return cls(home, http=http)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the ledger, and stop the adjudicator if it was started for this household."""
        self._resources.close()

    def configure(self, settings: HouseholdSettings) -> None:
        """Write new settings; a new ledger or adjudicator takes effect at the next opening."""
        write_private(self.home / SETTINGS_FILE, to_toml(settings))
        self.settings = settings

    @property
    def self_witnessed(self) -> bool:
        """Whether the keeper or the being controls the adjudicator."""
        return self.settings.adjudicator is None or self.settings.adjudicator.self_witnessed

    def connect(self) -> AdjudicatorClient:
        """Reach the adjudicator, whatever state the ledger is in."""
        paired = self.settings.adjudicator
        with self._connecting:
            if self._http is None:
                self._http = self._resources.enter_context(
                    connect_to(paired.url, paired.certificate)
                    if paired
                    else start_local(self.identity.public, self._adjudicator_home())
                )
        key = paired.key if paired else None
        return AdjudicatorClient(self._http, self.identity, self.ledger.head, key)

    @property
    def adjudicator(self) -> AdjudicatorClient:
        """The adjudicator, once the ledger is known to hold all that it has countersigned."""
        with self._connecting:
            if self._client is None:
                client = self.connect()
                if fault := self.missing_tail(client.standing().head):
                    raise VerificationError(fault, hint=_AFTER_A_LOSS)
                self._client = client
            return self._client

    def adjudicator_key(self) -> str | None:
        """Return the present adjudicator's key, if there is one yet, without starting it."""
        if self.settings.adjudicator:
            return self.settings.adjudicator.key
        file = key_file(adjudicator_home())
        if self._http or (file.exists() and has_passphrase(file)):
            return self.connect().key
        return Identity.load(file).public if file.exists() else None

    def missing_tail(self, witnessed: Head) -> str | None:
        """Say what is wrong if the ledger lacks a head that the adjudicator has seen."""
        entry = self.ledger.at(witnessed.seq)
        if witnessed.seq == 0 or (entry and entry.digest == witnessed.digest):
            return None
        if entry:
            return f"Entry {witnessed.seq} is not the one that the adjudicator countersigned."
        return (
            f"The ledger's tail is cut off: it ends at entry {self.ledger.head().seq}, "
            f"but the adjudicator countersigned entry {witnessed.seq}."
        )

    def record(
        self,
        body: Body,
        *,
        being: str | None = None,
        round_id: str | None = None,
        blobs: Mapping[str, Blob] = MappingProxyType({}),
    ) -> SignedEntry:
        """Sign an entry into the ledger."""
        if being:
            wake(self.home, being)
        return self.ledger.append(body.KIND, being=being, round=round_id, body=body, blobs=blobs)

    def log_of(self, being: str) -> Path:
        """Return the file to which a being's scheduled runs print, reports and all."""
        return self.schedules / f"{being}.log"

    def token(self, text: str) -> str:
        """Return a token for a text that only this household can make, so it confirms no guess."""
        return token(self.identity.seed(b"sieve tokens"), text)

    @contextmanager
    def lock(self, being: str, work: str = "memory", *, wait: float = 60) -> Iterator[None]:
        """Keep other processes from the same work on a being. The holder may take it again."""
        path = private_folder(self.home / "locks") / f"{being}.{work}"
        lock = FileLock(path, mode=0o600, is_singleton=True)
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise BusyError(
                f"Another Sieve process is at work on {being}.", hint="Try again when it is done."
            ) from None
        try:
            yield
        finally:
            lock.release()

    def _adjudicator_home(self) -> Path:
        if adjudicator_home().resolve().is_relative_to(self.home.resolve()):
            raise InputError(
                "The adjudicator's folder is inside the household's, with its secrets in reach.",
                hint="Point SIEVE_ADJUDICATOR_HOME at a folder outside SIEVE_HOME.",
            )
        return adjudicator_home()
