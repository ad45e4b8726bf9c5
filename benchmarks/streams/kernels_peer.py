# mypy: ignore-errors
"""SGN-TS's side of `kernels.py`, with its fastest options. It runs in its own environment."""

import functools
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

import numpy as np
from sgnts import TSPipeline, base, transforms

sys.path.append(str(Path(__file__).parent))
import workloads

KERNELS = {
    "amplify": (transforms.Amplify, {"factor": 2.0}),
    "add": (transforms.Adder, {}),
    "gate": (transforms.Gate, {"control": "x1"}),
    "threshold": (transforms.Threshold, {"threshold": 3.5}),
    "resample": (transforms.Resampler, {"inrate": 16384, "outrate": 2048}),
    "correlate": (
        transforms.Correlate,
        {"filters": workloads.bank(), "sample_rate": 2048, "pad_zeros": True},
    ),
    "matmul": (transforms.Matmul, {"matrix": workloads.matrix()}),
}
OPTIONS = {
    "resample": [{}, {"use_strided_downsample": True}, {"use_simd_resample": True}],
    "correlate": [{}, {"method": "fft"}],
}


@dataclass(kw_only=True)
class Replay(base.TSSource):
    second: object
    size: int
    count: int
    half_gap: bool
    cursor: int = 0

    def new(self, pad):
        rate, start = self.second.shape[-1], self.cursor
        self.cursor += self.size
        length = self.size // 2 if self.half_gap else self.size
        data = self.second[..., start % rate : start % rate + length]
        tick = base.Offset.MAX_RATE // rate
        parts = [base.SeriesBuffer(offset=start * tick, sample_rate=rate, data=data)]
        if self.half_gap:
            offset = (start + length) * tick
            parts.append(base.SeriesBuffer(offset=offset, sample_rate=rate, shape=data.shape))
        return base.TSFrame(buffers=parts, EOS=self.cursor == self.count * self.size)


class Count(base.TSSink):
    count = 0
    kept = None

    def process(self, frames):
        ((pad, frame),) = frames.items()
        self.count += 1
        if self.kept is not None:
            self.kept.extend(frame.buffers)
        if frame.EOS:
            self.mark_eos(pad)


def timed(name, count, options, kept=None):
    kernel, inputs = workloads.kernel(name), workloads.inputs(name)
    pipeline = TSPipeline(stride=1 / workloads.frames_per_second(name))
    size = inputs[0].shape[-1] // workloads.frames_per_second(name)
    pads = [f"x{index}" for index in range(len(inputs))]
    kind, settings = KERNELS[kernel]
    element = kind(sink_pad_names=pads, source_pad_names=["y"], **settings, **options)
    for pad, second in zip(pads, inputs, strict=True):
        replay = {"second": second, "size": size, "count": count}
        half_gap = (kernel, pad) == ("gate", "x1")
        pipeline.connect(
            Replay(source_pad_names=[pad], start=0, half_gap=half_gap, **replay), element
        )
    sink = Count(sink_pad_names=["y"])
    sink.kept = kept
    pipeline.connect(element, sink)
    begun = perf_counter()
    pipeline.run(health=[])
    seconds = perf_counter() - begun
    assert sink.count == count
    return seconds


@functools.cache
def fastest(name):
    """The quickest options, once their output has been checked."""
    kernel, kept = workloads.kernel(name), []
    options = min(
        OPTIONS.get(kernel, [{}]), key=lambda each: min(timed(name, 8, each) for _ in "abc")
    )
    timed(name, 4 * workloads.frames_per_second(name), options, kept)
    parts = [np.full(part.shape, np.nan) if part.is_gap else part.data for part in kept]
    rate = kept[0].sample_rate
    # Its correlation bears the time of the oldest sample of the window, not of the newest.
    first = rate - base.Offset.tosamples(kept[0].offset, rate) - 2047 * (kernel == "correlate")
    error = workloads.error(name, np.concatenate(parts, -1)[..., first : first + rate])
    assert 1e-3 < error < 0.05 if kernel == "resample" else error < 1e-12, (name, error)
    return options


if __name__ == "__main__":
    print(version("sgn-ts"), flush=True)
    for name, count in map(str.split, sys.stdin):
        print(timed(name, int(count), fastest(name)), flush=True)
