import pytest

from qd_arena.errors import UnavailableError


@pytest.fixture(autouse=True)
def _no_embedding_model(monkeypatch):
    """It is slow to load, and none of these results may depend on it."""

    def refuse(model):
        raise UnavailableError("No model is loaded in these tests.")

    monkeypatch.setattr("qd_arena.providers.embeddings._load", refuse)
