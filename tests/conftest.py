import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import missing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RTAPIPE_TEST_DATA", default)).resolve()
    if not folder.is_dir():
        missing(f"no real data in {folder}; set RTAPIPE_TEST_DATA to their folder")
    return folder
