"""Photons gathered into short FITS event lists, which the built-in tools read."""

import asyncio
import io
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from astropy.io import fits as astropy_fits

from rtapipe import fits, intervals, times
from rtapipe.client import files
from rtapipe.intervals import Span

Columns = dict[str, Any]
"""Arrays of equal length, among them `time` and `energy_kev`."""

_MOST_CHUNKS = 2000
_MOST_PHOTONS = 8_000_000
_GLANCE_S = 0.1
_FITS_NAMES = {"energy_kev": "ENERGY"}
_UNITS = {"time": "s", "start": "s", "stop": "s", "energy_kev": "keV"}


class Packet(NamedTuple):
    """The sender observed from `start` to `stop`. Photons before `start` are late."""

    start: int
    stop: int
    columns: Columns
    observation: str | None = None


@dataclass
class Chunk:
    start: int
    is_late: bool
    opened: float = field(default_factory=time.monotonic)
    good: list[Span] = field(default_factory=list)
    parts: list[Columns] = field(default_factory=list)
    observation: str | None = None


class Chunker:
    """A buffer that sorts packets into chunks on a fixed grid, each of one observation.

    A chunk leaves `wait_s` after the sender has passed its end. One that holds late photons, or
    whose sender has gone, leaves by this host's clock.
    """

    def __init__(self, chunk_s: float, wait_s: float) -> None:
        self._width, self._wait = times.micros(chunk_s), times.micros(wait_s)
        self._patience_s = chunk_s + wait_s + 1
        self._chunks: dict[tuple[int, str | None], Chunk] = {}
        self._reached = self._held = 0
        self._news, self._room = asyncio.Event(), asyncio.Event()

    async def put(self, packet: Packet) -> None:
        while self._is_full():
            self._room.clear()
            await self._room.wait()
        first = packet.start - packet.start % self._width
        for start in range(first, packet.stop, self._width):
            chunk = self._chunk(start, packet.observation)
            chunk.good += intervals.clip([packet[:2]], start, start + self._width)
            chunk.parts = chunk.parts or [_rows(packet.columns, [])]
        for start, part in self._split(packet.columns):
            self._chunk(start, packet.observation).parts.append(part)
        self._held += len(packet.columns["time"])
        self._reached = max(self._reached, packet.stop)
        if self._due():
            self._news.set()

    def _split(self, columns: Columns) -> Iterator[tuple[int, Columns]]:
        numbers = columns["time"] // self._width
        if len(numbers) and numbers.min() == numbers.max():
            yield int(numbers[0]) * self._width, columns
            return
        order = numbers.argsort(kind="stable")
        distinct, firsts = np.unique(numbers[order], return_index=True)
        for number, rows in zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False):
            yield number * self._width, _rows(columns, rows)

    def _chunk(self, start: int, observation: str | None) -> Chunk:
        if (key := (start, observation)) not in self._chunks:
            self._chunks[key] = Chunk(start, self._is_passed(start), observation=observation)
        return self._chunks[key]

    def _is_passed(self, start: int) -> bool:
        return self._reached >= start + self._width + self._wait

    def _is_full(self) -> bool:
        return len(self._chunks) > _MOST_CHUNKS or self._held > _MOST_PHOTONS

    def _due(self) -> Chunk | None:
        overdue = float("inf") if self._is_full() else time.monotonic() - self._patience_s
        for chunk in self._chunks.values():
            if chunk.opened < overdue or (not chunk.is_late and self._is_passed(chunk.start)):
                return chunk
        return None

    async def get(self) -> Chunk:
        while not (chunk := self._due()):
            self._news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_GLANCE_S):
                    await self._news.wait()
        self._held -= sum(len(part["time"]) for part in chunk.parts)
        self._room.set()
        return self._chunks.pop((chunk.start, chunk.observation))

    def drain(self) -> list[Chunk]:
        return list(self._chunks.values())


def _rows(columns: Columns, rows: Any) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


class Written(NamedTuple):
    path: str
    version: int
    good: list[Span]
    observation: str | None = None


def write(chunk: Chunk, folder: Path, detector: str) -> Written:
    """Write a chunk to disk. If it has a file already, the next version holds that and more."""
    folder /= (chunk.observation or "").lower()
    stem = f"{times.to_datetime(chunk.start):%Y%m%d/%H/%Y%m%dT%H%M%S.%f}"
    version = next(n for n in count() if not (folder / f"{stem}_v{n}.fits").exists())
    parts, good = chunk.parts, chunk.good
    if version:
        earlier = fits.read(folder / f"{stem}_v{version - 1}.fits")
        stored = _columns_of(earlier.table("EVENTS"), parts[0])
        twice = intervals.intersect(intervals.merge(good), intervals.merge(earlier.good_time()))
        parts = [stored, *(_without_repeats(part, stored, twice) for part in parts)]
        good = [*earlier.good_time(), *good]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    columns, good = _rows(columns, columns["time"].argsort(kind="stable")), intervals.merge(good)
    path = folder / f"{stem}_v{version}.fits"
    files.write(path, _event_list(columns, good, chunk.start - chunk.start % times.DAY, detector))
    return Written(str(path), version, good, chunk.observation)


def _without_repeats(part: Columns, stored: Columns, twice: list[Span]) -> Columns:
    """A feed that has restarted no longer knows the packets that its sender repeats."""
    if not twice:
        return part
    is_inside = np.searchsorted(np.ravel(twice), part["time"], side="right") % 2 == 1
    new, old = (each["time"] + 1j * each["energy_kev"] for each in (part, stored))
    return _rows(part, ~(is_inside & np.isin(new, old)))


def _columns_of(table: fits.Table, like: Columns) -> Columns:
    stored = {name: _FITS_NAMES.get(name, name) for name in like}
    blank = np.full(len(table), np.nan)  # for a column that the settings have gained since
    columns = {name: table[key] for name, key in stored.items() if key in table}
    return dict.fromkeys(like, blank) | columns | {"time": table.times()}


def _event_list(columns: Columns, good: list[Span], midnight: int, detector: str) -> bytes:
    """Times count from the day's start, so that a float holds each microsecond exactly."""
    clock = {"MJDREFI": round(times.to_clock(midnight, "mjd")), "MJDREFF": 0.0, "TIMESYS": "UTC"}

    def table(extension: str, arrays: Columns) -> Any:
        made = [
            astropy_fits.Column(
                _FITS_NAMES.get(name, name.upper()), "D", _UNITS.get(name), array=array
            )
            for name, array in arrays.items()
        ]
        header = astropy_fits.Header(clock | {"TIMEUNIT": "s"})
        return astropy_fits.BinTableHDU.from_columns(made, header, name=extension)

    edges = (np.array(good, np.int64).reshape(-1, 2) - midnight) / times.SECOND
    units = [
        # Tools take files with one DETNAM for one stream.
        astropy_fits.PrimaryHDU(header=astropy_fits.Header({"DETNAM": quote(detector.lower())})),
        table("EVENTS", columns | {"time": (columns["time"] - midnight) / times.SECOND}),
        table("GTI", {"start": edges[:, 0], "stop": edges[:, 1]}),
    ]
    content = io.BytesIO()
    astropy_fits.HDUList(units).writeto(content, output_verify="ignore")
    return content.getvalue()
