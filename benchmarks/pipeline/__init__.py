"""The whole pipeline. The peer's interpreter imports this package too, so it loads nothing."""

from collections.abc import Iterator

from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    from benchmarks.pipeline import suite

    return suite.run()
