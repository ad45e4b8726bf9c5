"""The cost of a chain, per item, beside SNAP."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from time import perf_counter

from benchmarks.chains.workloads import build
from benchmarks.duel import duel
from benchmarks.harness import Figure
from rtapipe.chains import Chain, Node

WORKLOADS = (*(f"async_functions_{n}" for n in (1, 10, 100)), "async_generators_100")


def timed(workload: str, count: int) -> float:
    source, steps, last = build(workload, count)
    chain = Chain(workload, *steps, source=source)
    node = Node(chain)
    begun = perf_counter()
    node.run()
    seconds = perf_counter() - begun
    if chain.emitted != count or last != [count - 1]:
        raise RuntimeError("the chain lost or changed items")
    return seconds


def run() -> Iterator[Figure]:
    workloads = {name: partial(timed, name) for name in WORKLOADS}
    yield from duel(workloads, "snap-base", Path(__file__).with_name("peer.py"))
