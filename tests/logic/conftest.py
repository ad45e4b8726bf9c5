import pytest

from tests.logic.driver import Driver


@pytest.fixture
def rta(sqlite_pipeline):
    return Driver(sqlite_pipeline)


@pytest.fixture
def everywhere(pipeline):
    """A driver on each kind of database."""
    return Driver(pipeline)
