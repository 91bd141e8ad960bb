import pytest

from tests.providers.loopback import KEY


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("QD_ARENA_API_KEY", KEY)
