import pytest

from sieve.ledger.store import Ledger
from sieve.sealing.keys import Identity
from tests.support.databases import database  # noqa: F401


@pytest.fixture
def identity():
    return Identity(bytes(32))


@pytest.fixture
def ledger(database, identity):  # noqa: F811
    with Ledger(database, identity) as opened:
        yield opened


@pytest.fixture
def sqlite_ledger(tmp_path, identity):
    with Ledger(tmp_path / "home" / "ledger.db", identity) as opened:
        yield opened
