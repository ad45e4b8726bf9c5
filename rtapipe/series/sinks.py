"""Sinks of time series: memory, text and plots."""

import math
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from rtapipe.errors import InputError
from rtapipe.series.arrays import is_complex, to_numpy
from rtapipe.series.clock import Regrid
from rtapipe.series.frames import Series
from rtapipe.stream import Collect, Graph, Sink


class Gather(Collect):
    """Keep frames of series, events or bins; `frame` is all of them as one."""

    @property
    def frame(self) -> Any:
        frames = self.frames
        if not frames:
            raise InputError("the stream ended before its first frame")
        return frames[0].join(frames)


def gather(*chain: Any) -> Any:
    """Run a chain to its end, and return all that it emits as one frame."""
    sink = Gather()
    Graph(*chain, sink).run(signals=False)
    return sink.frame


class WriteText(Sink):
    """Write a line for each sample: its time, exact to a nanosecond, and each channel's value.

    A gap reads `nan`. With no path, the lines go to standard output.
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self._path = path
        self._previous: Series | None = None

    def start(self) -> None:
        self._file = sys.stdout if self._path is None else Path(self._path).open("w")  # noqa: SIM115

    def process(self, frame: Series) -> None:
        if self._previous is not None:
            frame.check_follows(self._previous)
        self._previous = frame
        nanoseconds = Regrid(frame.rate, frame.epoch, 10**9, 0).floor
        values = to_numpy(frame.data).reshape(
            math.prod(frame.data.shape[:-1]), frame.stop - frame.start
        )
        cells = np.where(frame.gap_mask(), "nan", values.astype(str)).T.tolist()
        self._file.writelines(
            f"{Decimal(nanoseconds(sample)).scaleb(-9):f} {' '.join(row)}\n"
            for sample, row in enumerate(cells, frame.start)
        )
        self._file.flush()

    def close(self) -> None:
        if self._path is not None:
            self._file.close()


def plot(frame: Series, axes: Any = None) -> Any:
    """Draw each channel (a complex one's magnitude) with the gaps shaded; return the axes."""
    if axes is None:
        from matplotlib.figure import Figure

        axes = Figure(figsize=(10, 4), layout="constrained").subplots()
    data = frame.masked().reshape(-1, frame.stop - frame.start)
    period, origin = float(1 / frame.rate), math.floor(frame.start_s)
    first = float(frame.start_s - origin)
    axes.plot(
        first + period * np.arange(data.shape[1]), (abs(data) if is_complex(data) else data).T
    )
    gaps = [
        (first + (low - frame.start) * period, (high - low) * period) for low, high in frame.gaps
    ]
    axes.broken_barh(gaps, (0, 1), transform=axes.get_xaxis_transform(), color="0.9", zorder=0)
    axes.set_xlabel(f"Time after {origin} s")
    return axes


class Plot(Gather):
    """Save a plot of the stream, or of its `last` so many frames, when it ends."""

    def __init__(self, path: str | Path, last: int | None = None) -> None:
        super().__init__(last)
        self._path = path

    def flush(self) -> None:
        if self.frames:
            plot(self.frame).figure.savefig(self._path)
