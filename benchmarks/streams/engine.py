"""The cost of the graph engine, per frame, beside SGN.

A source makes a new frame for each of the integers 1..n. `chain_N` hands it through N transforms;
`fan_8` through eight side by side, and a ninth that adds theirs up. The sink sums what it gets.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.duel import duel
from benchmarks.harness import Figure
from rtapipe.stream import Element, Frame, Graph, Sink, Source, Transform


class Numbers(Source):
    def __init__(self, count: int) -> None:
        self.count = count

    def process(self) -> Iterator[Frame]:
        for number in range(1, self.count + 1):
            yield Frame(number)


class Relay(Transform):
    def process(self, frame: Frame) -> Frame:
        return frame


class Join(Transform):
    inputs = tuple("abcdefgh")

    def process(self, *frames: Frame) -> Frame:
        total = 0
        for frame in frames:
            total += frame.data
        return Frame(total)


class Total(Sink):
    total = 0

    def process(self, frame: Frame) -> None:
        self.total += frame.data


def timed(middle: Callable[[], list[Any]], gain: int, count: int) -> float:
    sink = Total()
    graph = Graph(Numbers(count), *middle(), sink)
    begun = perf_counter()
    graph.run()
    seconds = perf_counter() - begun
    if sink.total != gain * count * (count + 1) // 2:
        raise RuntimeError("the graph lost or changed frames")
    return seconds


def relays(count: int) -> list[Element]:
    return [Relay() for _ in range(count)]


def run() -> Iterator[Figure]:
    workloads = {f"chain_{n}": partial(timed, partial(relays, n), 1) for n in (1, 10, 100)}
    workloads["fan_8"] = partial(timed, lambda: [relays(8), Join()], 8)
    yield from duel(workloads, "sgn", Path(__file__).with_name("engine_peer.py"))
