"""Reading notices and sky maps."""

from collections.abc import Iterator

from benchmarks.alerts import reading
from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    yield from reading.run()
