import pytest

from rtapipe import alerts


@pytest.fixture
def real(data):
    """Parse a real notice, named by its stem, after replacing each old text by the next."""

    def parse(stem, *edits):
        (path,) = (data / "alerts").glob(f"*/{stem}" if "." in stem else f"*/{stem}.*")
        raw = path.read_bytes()
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old.encode() in raw, old
            raw = raw.replace(old.encode(), new.encode())
        return alerts.parse(raw)

    return parse
