"""Asynchronous chains: their cost per item beside SNAP, and their memory under overload."""

from collections.abc import Iterator

from benchmarks.chains import memory, steps
from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    yield from steps.run()
    yield from memory.run()
