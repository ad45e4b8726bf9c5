# mypy: ignore-errors
"""SGN's side of `engine.py`. It runs in the peer's own environment."""

import sys
from importlib.metadata import version
from time import perf_counter

import sgn


class Numbers(sgn.SourceElement):
    number = count = 0

    def new(self, pad):
        self.number += 1
        return sgn.Frame(data=self.number, EOS=self.number == self.count)


class Relay(sgn.TransformElement):
    def pull(self, pad, frame):
        self.held = frame

    def new(self, pad):
        return self.held


class Join(sgn.TransformElement):
    total = 0

    def pull(self, pad, frame):
        self.total += frame.data
        self.last = frame.EOS

    def new(self, pad):
        frame = sgn.Frame(data=self.total, EOS=self.last)
        self.total = 0
        return frame


class Total(sgn.SinkElement):
    total = 0

    def pull(self, pad, frame):
        self.total += frame.data
        if frame.EOS:
            self.mark_eos(pad)


def timed(workload, count):
    shape, size = workload.split("_")
    pipeline, gain = sgn.Pipeline(), int(size) if shape == "fan" else 1
    tail = Numbers(source_pad_names=["n"])
    tail.count = count
    relays = [Relay(sink_pad_names=["n"], source_pad_names=["n"]) for _ in range(int(size))]
    if shape == "chain":
        for relay in relays:
            pipeline.connect(tail, relay)
            tail = relay
    else:
        pads = [f"branch{index}" for index in range(len(relays))]
        join = Join(sink_pad_names=pads, source_pad_names=["n"])
        for pad, relay in zip(pads, relays, strict=True):
            pipeline.connect(tail, relay)
            pipeline.connect(relay, join, link_map={pad: "n"})
        tail = join
    sink = Total(sink_pad_names=["n"])
    pipeline.connect(tail, sink)
    begun = perf_counter()
    pipeline.run(health=[])
    seconds = perf_counter() - begun
    assert sink.total == gain * count * (count + 1) // 2
    return seconds


print(version("sgn"), flush=True)
for workload, count in map(str.split, sys.stdin):
    print(timed(workload, int(count)), flush=True)
