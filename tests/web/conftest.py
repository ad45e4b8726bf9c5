import pytest
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher

from rtapipe.client import accounts
from tests.web.support import served


@pytest.fixture
def quick_hashes(monkeypatch):
    monkeypatch.setattr(accounts, "_hasher", PasswordHash([Argon2Hasher(1, 8, 1)]))


@pytest.fixture
def web(sqlite_pipeline, quick_hashes):
    with served(sqlite_pipeline) as site:
        yield site


@pytest.fixture
def any_web(pipeline, quick_hashes):
    """Once for each kind of database."""
    with served(pipeline) as site:
        yield site
