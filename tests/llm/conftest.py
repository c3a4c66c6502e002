import pytest

from sieve.llm.budget import Budget
from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        yield running.configure(monkeypatch)


@pytest.fixture
def said():
    return []


@pytest.fixture
def budget(said):
    return Budget(say=said.append)
