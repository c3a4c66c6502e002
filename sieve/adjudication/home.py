"""The adjudicator's folder: its key and its store."""

import os
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from sieve.adjudication.service import Adjudicator
from sieve.adjudication.store import Store
from sieve.adjudication.work import Counter
from sieve.sealing.keys import Identity
from sieve.system.files import private_folder
from sieve.system.paths import key_file


@contextmanager
def open_adjudicator(
    home: Path,
    count: Counter,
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
