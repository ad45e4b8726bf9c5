"""The time-series kernels and the import, beside SGN-TS. Prints a figure a line, as JSON."""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from benchmarks.duel import duel
from benchmarks.harness import Figure, peer_python
from benchmarks.streams import workloads
from rtapipe import series
from rtapipe.series import Series, SeriesSource
from rtapipe.stream import Element, Graph, Null

PEERS = f"--requirement={Path(__file__).with_name('peers.txt')}"
KERNELS: dict[str, Callable[[], Element]] = {
    "amplify": lambda: series.Amplify(2.0),
    "add": series.Add,
    "gate": series.Gate,
    "threshold": lambda: series.Threshold(3.5),
    "resample": lambda: series.Resample(2048),
    "correlate": lambda: series.Correlate(workloads.bank()),
    "matmul": lambda: series.MatMul(workloads.matrix()),
}
NOTES = {"resample": "567 taps, error under 1e-4; the peer's 513 taps give over 1e-3"}


def replay(second: Any, size: int, count: int, half_gap: bool) -> Iterator[Series]:
    rate = second.shape[-1]
    for start in range(0, count * size, size):
        gaps = [(start + size // 2, start + size)] if half_gap else ()
        yield Series(second[..., start % rate : start % rate + size], rate, start, gaps)


def chain(name: str, count: int) -> tuple[list[Element], Element]:
    kernel, inputs = workloads.kernel(name), workloads.inputs(name)
    size = inputs[0].shape[-1] // workloads.frames_per_second(name)
    sources: list[Element] = [
        SeriesSource(replay(second, size, count, half_gap=(kernel, index) == ("gate", 1)))
        for index, second in enumerate(inputs)
    ]
    return sources, KERNELS[kernel]()


def check(name: str) -> None:
    output = series.gather(*chain(name, 3 * workloads.frames_per_second(name)))
    error = workloads.error(name, output.slice(output.rate, 2 * output.rate).filled())
    if not error < (1e-4 if workloads.kernel(name) == "resample" else 1e-12):
        raise RuntimeError(f"the output of {name} is wrong by {error:g}")


def timed(name: str, count: int) -> float:
    sink = Null()
    graph = Graph(*chain(name, count), sink)
    begun = time.perf_counter()
    graph.run()
    seconds = time.perf_counter() - begun
    if sink.count < count:
        raise RuntimeError(f"{name} emitted {sink.count} of {count} frames")
    return seconds


def import_seconds(python: Path | str, modules: str) -> float:
    code = f"from time import perf_counter as t; t0 = t(); import {modules}; print(t() - t0)"
    # Both sides have their bytecode cached after the first round, however they were installed.
    cached = {"PYTHONPYCACHEPREFIX": os.environ["XDG_CACHE_HOME"], "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([python, "-c", code], env=os.environ | cached))


def million_frames() -> Figure:
    """Stream tiny frames with gaps through the kernels that keep state, and watch the memory."""
    process, resident = psutil.Process(), []

    def frames() -> Iterator[Series]:
        for index, frame in enumerate(replay(workloads.noise((1000,), 0), 4, 1_000_000, False)):
            if index in (100_000, 999_999):
                resident.append(process.memory_info().rss)
            yield frame if index % 5000 else frame.with_gaps([(frame.start, frame.stop)])

    graph = Graph()
    source = graph.connect(SeriesSource(frames()))
    blocks = graph.connect(source, series.Align(frame_s=0.25))
    slow = graph.connect(blocks, series.Resample(300), series.IIR([1, 0, 0, 1, -0.5, 0]))
    white = graph.connect(blocks, series.Whiten(0.5))
    graph.connect([white, slow], series.Gate(), series.Peaks(3, 0.1), Null())
    begun = time.perf_counter()
    graph.run()
    growth = (resident[1] - resident[0]) / 1e6
    if growth > 1:
        raise RuntimeError(f"memory grew by {growth:.1f} MB over a million frames")
    seconds = (time.perf_counter() - begun) / 1_000_000
    return Figure("million_frames", seconds, note=f"memory grew by {growth:.2f} MB")


def figures() -> Iterator[Figure]:
    for name in workloads.NAMES:
        check(name)
    ours = {name: partial(timed, name) for name in workloads.NAMES}
    for figure in duel(ours, PEERS, Path(__file__).with_name("kernels_peer.py")):
        peer = str(figure.peer).replace(PEERS, "sgn-ts")
        note = NOTES.get(workloads.kernel(figure.workload))
        yield dataclasses.replace(figure, peer=peer, note=note)
    sides: list[tuple[Path | str, str]] = [
        (sys.executable, "rtapipe.stream, rtapipe.series"),
        (peer_python(PEERS), "sgnts.sources, sgnts.transforms, sgnts.sinks"),
    ]
    rounds = [[import_seconds(*side) for side in sides] for _ in range(6)]
    seconds, peer_seconds = map(min, zip(*rounds, strict=True))
    yield Figure("import_time", seconds, peer, peer_seconds, "the peer without PyTorch")
    yield million_frames()


def main() -> None:
    peer_python(PEERS)
    with tempfile.TemporaryDirectory() as cache:
        # Unless it finds a leap-second table that has not expired, the peer downloads one.
        Path(cache, "gpstime").mkdir()
        Path(cache, "gpstime/leap-seconds.list").write_text("#@ 9000000000\n0 10\n3692217600 37\n")
        os.environ["XDG_CACHE_HOME"] = cache
        for figure in figures():
            print(json.dumps(dataclasses.asdict(figure)), flush=True)


if __name__ == "__main__":
    main()
