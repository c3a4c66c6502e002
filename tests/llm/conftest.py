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


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Keep requests and replies out of the user's own journal."""
    monkeypatch.setenv("SIEVE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    monkeypatch.delenv("OLLAMA_CONTEXT_LENGTH", raising=False)
    return tmp_path / "cache"
