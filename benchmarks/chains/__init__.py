"""Chains: their cost per item beside SNAP, their memory under overload, and the photon feed."""

from collections.abc import Iterator

from benchmarks.chains import memory, photons, steps
from benchmarks.harness import Figure


def run() -> Iterator[Figure]:
    yield from steps.run()
    yield from memory.run()
    yield from photons.run()
