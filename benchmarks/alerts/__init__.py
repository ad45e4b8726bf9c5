"""Reading notices and sky maps, and receiving notices from Kafka."""

from collections.abc import Iterator

from benchmarks.alerts import reading, receiving
from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    yield from reading.run()
    yield from receiving.run()
