"""The science tools beside the offline packages, with the reading of files included."""

from collections.abc import Iterator

from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    from benchmarks.science import bursts, cherenkov, pipeline

    yield from cherenkov.run()
    yield from bursts.run()
    yield from pipeline.run()
