"""Time series in HDF5 files."""

import glob
import math
import time
from pathlib import Path
from typing import Any

import numpy as np

from rtapipe import intervals
from rtapipe.errors import ConfigurationError, InputError
from rtapipe.series.arrays import is_inexact, to_numpy
from rtapipe.series.checks import count
from rtapipe.series.clock import exact, sample_at
from rtapipe.series.frames import Series
from rtapipe.stream import Sink

_FIELD = "{start}"


class WriteHDF5(Sink):
    """Write the datasets `data`, with NaN in the gaps, and `gaps`; `read_hdf5` reads them back.

    With `file_s`, a new file begins at each multiple of so many whole seconds, and `{start}` in
    the file's name becomes the second of its first sample. Of the files that such a name matches,
    an earlier run's too, only the newest `keep` stay, and none older than `max_age_s`.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        file_s: int | None = None,
        keep: int | None = None,
        max_age_s: float | None = None,
    ) -> None:
        self._path = Path(path)
        if (file_s is None) == (_FIELD in self._path.name):
            raise ConfigurationError(f"file_s and {_FIELD} in the file's name go together")
        if file_s is None and (keep, max_age_s) != (None, None):
            raise ConfigurationError("keep and max_age_s need file_s")
        self._file_s = None if file_s is None else count("file_s", file_s, 1)
        self._keep = None if keep is None else count("keep", keep, 1)
        self._max_age_s = math.inf if max_age_s is None else max_age_s
        self._file: Any = None
        self._previous: Series | None = None

    def process(self, frame: Series) -> None:
        if self._previous is not None:
            frame.check_follows(self._previous)
        self._previous = frame
        while frame.start < frame.stop:
            if self._file is None:
                self._open(frame)
            self._append(frame.slice(frame.start, self._file_stop))
            if frame.stop >= self._file_stop:
                self.close()
            frame = frame.slice(min(self._file_stop, frame.stop), frame.stop)

    def _open(self, frame: Series) -> None:
        import h5py

        second = math.floor(frame.start_s)
        path = self._path.with_name(self._path.name.replace(_FIELD, str(second)))
        self._file_stop: Any = math.inf
        if self._file_s:
            boundary = (second // self._file_s + 1) * self._file_s
            self._file_stop = sample_at(boundary, frame.rate, frame.epoch)
        self._file = h5py.File(path, "w")
        channels, empty = frame.data.shape[:-1], to_numpy(frame.data[..., :0])
        chunks = (*channels, max((1 << 15) // math.prod(channels), 1))
        self._data = self._file.create_dataset(
            "data", data=empty, maxshape=(*channels, None), chunks=chunks
        )
        self._data.attrs.update(rate=str(frame.rate), start=frame.start, epoch=str(frame.epoch))
        self._gaps = self._file.create_dataset("gaps", (0, 2), np.int64, maxshape=(None, 2))
        if self._file_s:
            self._prune(path)

    def _append(self, frame: Series) -> None:
        data = to_numpy(frame.filled(np.nan if is_inexact(frame.data) else 0))
        for dataset, values, axis in (self._data, data, data.ndim - 1), (self._gaps, frame.gaps, 0):
            if added := np.shape(values)[axis]:
                dataset.resize(dataset.shape[axis] + added, axis)
                dataset[(slice(None),) * axis + (slice(-added, None),)] = values
        self._file.flush()

    def _prune(self, current: Path) -> None:
        prefix, _, suffix = self._path.name.partition(_FIELD)
        found = {}
        for path in self._path.parent.glob(f"{glob.escape(prefix)}*{glob.escape(suffix)}"):
            second = path.name.removeprefix(prefix).removesuffix(suffix)
            if second.removeprefix("-").isdecimal() and path != current:
                found[path] = path.stat().st_mtime, int(second)
        for rank, path in enumerate(sorted(found, key=found.__getitem__, reverse=True), 2):
            if rank > (self._keep or rank) or time.time() - found[path][0] > self._max_age_s:
                path.unlink(missing_ok=True)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            self._file = None


def read_hdf5(path: str | Path) -> Series:
    """A file that `WriteHDF5` wrote, as one frame."""
    import h5py

    try:
        with h5py.File(path) as file:
            data, gaps = file["data"], intervals.merge(map(tuple, file["gaps"][:].tolist()))
            rate, epoch = exact(data.attrs["rate"]), exact(data.attrs["epoch"])
            return Series(data[:], rate, int(data.attrs["start"]), gaps, epoch)
    except (OSError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a series that WriteHDF5 wrote: {error}") from None
