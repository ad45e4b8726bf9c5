"""FITS binary tables, mapped into memory, with their times on rtapipe's clock.

A job reads a few columns of a few rows, so it pays for those alone: no verification pass, no
copy of the table, and no import of astropy.
"""

import bisect
import functools
import math
import mmap
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtapipe import intervals, times
from rtapipe.errors import InputError
from rtapipe.intervals import Span
from rtapipe.science.files import open_binary

MAGIC = b"SIMPLE  ="
Header = dict[str, Any]

_BLOCK, _CARD = 2880, 80
EVERY_ROW = slice(None)
_STRING = re.compile(r"\s*'((?:[^']|'')*)'")
_FORM = re.compile(r"(\d*)([LXBIJKAEDCMPQ])")
_NUMBERS = {"B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}
_OTHER_BITS = {"L": 8, "X": 1, "A": 8, "C": 64, "M": 128, "P": 64, "Q": 128}
_SECONDS_IN = {"s": 1, "sec": 1, "min": 60, "h": 3600, "d": 86_400}
_AHEAD_OF_TAI = {"TAI": 0, "TT": 32_184_000, "TDT": 32_184_000, "GPS": -19_000_000}
_ROWS_AT_ONCE = 1 << 17

Rows = slice | NDArray[np.intp]

times.leap_seconds()  # now, or every forked job would spend 20 ms on importing their table


@dataclass(frozen=True, slots=True)
class Clock:
    """A time column's scale: `zero` is on TAI, or on UTC for a clock with no leap seconds."""

    zero: int
    unit: int = times.SECOND
    counts_leaps: bool = True

    @classmethod
    def named(cls, name: str) -> "Clock":
        """One of the numeric clocks of `rtapipe.times`, for whole columns."""
        zero = times.from_clock(0, name)
        if name in ("gps", "met"):
            return cls(times.utc_to_tai(zero))
        return cls(zero, times.DAY if name == "mjd" else times.SECOND, counts_leaps=False)

    @classmethod
    def of(cls, header: Header) -> "Clock":
        """From MJDREFI and MJDREFF (or MJDREF), TIMESYS, TIMEUNIT and TIMEZERO."""
        if header.get("TELESCOP") == "AGILE":  # says TT, but counts calendar seconds
            return cls.named("tt")
        if "MJDREFI" not in header and "MJDREF" not in header:
            raise InputError("the header has no MJDREFI or MJDREF to say where time starts")
        day = _real(header.get("MJDREFI", header.get("MJDREF")))
        fraction = _real(header.get("MJDREFF", 0)) if "MJDREFI" in header else 0
        zero = times.from_clock(day, "mjd") + round(fraction * times.DAY)
        system = str(header.get("TIMESYS", "UTC")).upper()
        if system != "UTC" and system not in _AHEAD_OF_TAI:
            raise InputError(f"TIMESYS is {system}; it must be UTC, TT, TAI or GPS")
        zero = times.utc_to_tai(zero) if system == "UTC" else zero - _AHEAD_OF_TAI[system]
        unit_name = str(header.get("TIMEUNIT", "s")).lower()
        if unit_name not in _SECONDS_IN:
            raise InputError(f"TIMEUNIT is {unit_name}; it must be s, min, h or d")
        unit = _SECONDS_IN[unit_name] * times.SECOND
        return cls(zero + round(_real(header.get("TIMEZERO", 0)) * unit), unit)

    def instant(self, reading: float) -> int:
        """One reading, in Unix microseconds."""
        return int(self.instants([reading])[0])

    def reading(self, instant: int) -> float:
        """The lowest reading that rounds to an instant."""
        counted = times.utc_to_tai(instant) if self.counts_leaps else instant
        return (counted - self.zero - 0.5) / self.unit

    def instants(self, readings: ArrayLike) -> NDArray[np.int64]:
        """Readings in Unix microseconds. A leap second collapses onto its end."""
        elapsed = np.multiply(readings, self.unit, dtype=np.float64)
        if not elapsed.size:
            return elapsed.astype(np.int64)
        first, last = (self.zero + float(end) for end in (elapsed.min(), elapsed.max()))
        if not -25_000 * times.DAY < first <= last < 200_000 * times.DAY:
            raise InputError("a time is not a number, or lies centuries from now")
        counted: NDArray[np.int64] = np.rint(elapsed, out=elapsed).astype(np.int64)
        counted += self.zero
        if not self.counts_leaps:
            return counted
        early, late = round(first) - times.SECOND, round(last) + times.SECOND
        offset = early - times.tai_to_utc(early)
        if late - times.tai_to_utc(late) == offset:
            counted -= offset
            return counted
        changes, offsets = map(np.array, times.leap_seconds())
        era = np.maximum(np.searchsorted(changes + offsets, counted, "right") - 1, 0)
        return np.minimum(counted - offsets[era], np.r_[changes[1:], late][era])  # type: ignore[no-any-return]


class Table:
    """One binary table. `table["RA"]` is a column, scaled and in native byte order."""

    def __init__(self, path: Path, header: Header, data: memoryview, others: list[Header]) -> None:
        """`others` are the file's headers. With no link back to it, a file closes once unused."""
        self._path, self.header, self._data, self._others = path, header, data, others
        self.name = str(header.get("EXTNAME", "")).upper()

    def __len__(self) -> int:
        return int(self.header["NAXIS2"])

    def __contains__(self, column: str) -> bool:
        return column.upper() in self.columns

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.column(column)

    @functools.cached_property
    def columns(self) -> dict[str, tuple[int, int, int, str]]:
        """By name: the column's number, its offset in a row, its repeat count and type code."""
        columns, offset = {}, 0
        for number in range(1, self.keyword("TFIELDS") + 1):
            if not (form := _FORM.match(str(self.keyword(f"TFORM{number}")))):
                raise self.error(f"has an unknown TFORM{number}")
            repeat, code = int(form[1] or 1), form[2]
            name = str(self.header.get(f"TTYPE{number}", number)).upper()
            columns[name] = number, offset, repeat, code
            bits = _OTHER_BITS.get(code) or 8 * np.dtype(_NUMBERS[code]).itemsize
            offset += math.ceil(repeat * bits / 8)
        if offset != self.header["NAXIS1"]:
            raise self.error("is damaged: its columns do not fill its rows")
        return columns

    def column(self, name: str, rows: Rows = EVERY_ROW) -> NDArray[Any]:
        """Some rows of a numeric column, with the shape that TDIM gives, in NumPy order."""
        stored = self._stored(name)[rows]
        scale, zero = self._scaling(name)
        if scale == 1 and zero == 0:
            return stored.astype(stored.dtype.newbyteorder("="))
        whole = stored.dtype.kind in "iu" and stored.itemsize < 8 and scale == 1 and zero % 1 == 0
        if whole:
            return stored.astype(np.int64) + int(zero)
        values = stored.astype(np.float64)
        values *= scale
        values += zero
        return values

    def unit(self, name: str) -> str:
        return str(self.header.get(f"TUNIT{self._layout(name)[0]}", ""))

    def keyword(self, name: str) -> Any:
        """A header value that must be there."""
        if (value := self.header.get(name)) is None:
            raise self.error(f"has no {name} in its header")
        return value

    @functools.cached_property
    def clock(self) -> Clock:
        """The table's own clock or, if it names none, the first that the file does."""
        headers = [self.header, *self._others]
        header = next((h for h in headers if "MJDREFI" in h or "MJDREF" in h), self.header)
        try:
            return Clock.of(self._others[0] | header)
        except ValueError as error:
            raise self.error(f"has no usable clock: {error}") from None

    def times(self, name: str = "TIME", rows: Rows = EVERY_ROW) -> NDArray[np.int64]:
        """A time column in Unix microseconds."""
        clock, readings = self.clock, self.column(name, rows)
        try:
            return clock.instants(readings)
        except InputError as error:
            raise self.error(f"is damaged: {error}") from None

    def first_row_at(self, instant: int, name: str = "TIME") -> int:
        """The first row at or after an instant, in a table that is sorted by time."""
        scale, zero = self._scaling(name)
        return bisect.bisect_left(self._stored(name), (self.clock.reading(instant) - zero) / scale)

    def rows_near(self, span: Span, name: str = "TIME") -> Rows:
        """The rows within a second of a span, in any order. Memory follows them, not the table."""
        low, high = map(self.clock.reading, (span[0] - times.SECOND, span[1] + times.SECOND))
        found = [np.empty(0, np.intp)]
        for first in range(0, len(self), _ROWS_AT_ONCE):
            readings = self.column(name, slice(first, first + _ROWS_AT_ONCE))
            # What is no time at all is kept, for `times` to refuse.
            far = ((readings < low) | (readings > high)) & np.isfinite(readings)
            found.append(first + np.flatnonzero(~far))
        rows = np.concatenate(found)
        return EVERY_ROW if len(rows) == len(self) else rows

    def error(self, complaint: str) -> InputError:
        return InputError(f"{self._path}: table {self.name} {complaint}")

    def _layout(self, name: str) -> tuple[int, int, int, str]:
        if name not in self:
            raise self.error(f"has no column {name}, only {', '.join(self.columns)}")
        return self.columns[name.upper()]

    def _scaling(self, name: str) -> tuple[float, float]:
        number = self._layout(name)[0]
        return self.header.get(f"TSCAL{number}") or 1, self.header.get(f"TZERO{number}") or 0

    def _stored(self, name: str) -> NDArray[Any]:
        number, offset, repeat, code = self._layout(name)
        if code not in _NUMBERS:
            raise self.error(f"has a column {name} that is not plain numbers")
        dimensions = re.findall(r"\d+", str(self.header.get(f"TDIM{number}", "")))
        shape = tuple(map(int, reversed(dimensions))) or ((repeat,) if repeat != 1 else ())
        if math.prod(shape) > repeat:
            raise self.error(f"is damaged: TDIM{number} does not fit its column")
        row = np.dtype(
            {
                "names": ["value"],
                "formats": [(_NUMBERS[code], shape)],
                "offsets": [offset],
                "itemsize": self.header["NAXIS1"],
            }
        )
        return np.frombuffer(self._data, row, len(self))["value"]


class File:
    """A whole FITS file: its primary `header` and its binary `tables`."""

    def __init__(self, path: str | Path, opened: BinaryIO) -> None:
        self.path = Path(path)
        contents = memoryview(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ))
        if contents[: len(MAGIC)] != MAGIC:
            raise InputError(f"{path} is not a FITS file")
        (self.header, _), *extensions = _units(self.path, contents)
        tables = [unit for unit in extensions if unit[0]["XTENSION"] == "BINTABLE"]
        headers = [self.header, *(header for header, _ in tables)]
        self.tables = [Table(self.path, *unit, headers) for unit in tables]

    def find(self, *names: str) -> Table | None:
        """The first table whose EXTNAME, or else HDUCLAS2 or HDUCLAS1, is one of these."""
        wanted = {name.upper() for name in names}
        for key in ("EXTNAME", "HDUCLAS2", "HDUCLAS1"):
            for table in self.tables:
                if str(table.header.get(key, "")).upper() in wanted:
                    return table
        return None

    def table(self, *names: str) -> Table:
        """As `find`, for a table that must be there."""
        if (table := self.find(*names)) is None:
            held = ", ".join(table.name for table in self.tables) or "none"
            raise InputError(
                f"{self.path} has no {names[0]} table (it has {held}): "
                "it is truncated, or another kind of file"
            )
        return table

    def good_time(self) -> list[Span]:
        """The GTI table, as an interval set."""
        table = self.table("GTI", "STDGTI")
        starts, stops = table.times("START").tolist(), table.times("STOP").tolist()
        return intervals.merge(zip(starts, stops, strict=True))

    def span(self) -> Span:
        """From the start of the first good time to the end of the last."""
        if not (good := self.good_time()):
            raise InputError(f"{self.path} has no good time")
        return good[0][0], good[-1][1]


def read(path: str | Path) -> File:
    """Open a plain or gzipped FITS file. One that is missing or cut short is an `InputError`."""
    with open_binary(path) as opened:
        return File(path, opened)


def write_images(
    path: Path, images: Mapping[str, NDArray[Any]], header: Mapping[str, str | float]
) -> None:
    """Write named images in single precision, each with these short, plain keywords.

    astropy would take as long over this as a search takes over the map.
    """
    with path.open("wb") as file:
        for number, (name, image) in enumerate(images.items()):
            shape = {"BITPIX": -32, "NAXIS": 2, "NAXIS1": image.shape[1], "NAXIS2": len(image)}
            cards = (
                {"XTENSION": "IMAGE", **shape, "PCOUNT": 0, "GCOUNT": 1}
                if number
                else {"SIMPLE": True, **shape, "EXTEND": True}
            )
            text = "".join(starmap(_card, {**cards, "EXTNAME": name, **header}.items())) + "END"
            for part, fill in (
                (text.encode("ascii"), b" "),
                (image.astype(">f4").tobytes(), b"\0"),
            ):
                file.writelines((part, fill * (-len(part) % _BLOCK)))


def _card(key: str, value: Any) -> str:
    if isinstance(value, str):
        return f"{key:8}= '{value:8}'".ljust(_CARD)
    text = "FT"[value] if isinstance(value, bool) else str(value).upper()
    return f"{key:8}= {text:>20}".ljust(_CARD)


def _units(path: Path, contents: memoryview) -> Iterator[tuple[Header, memoryview]]:
    position = 0
    while position < len(contents):
        if position and not b"XTENSION=".startswith(contents[position : position + 9]):
            return  # the standard allows other records after the last unit
        header, position = _header(path, contents, position)
        try:
            axes = [header[f"NAXIS{axis}"] for axis in range(1, header["NAXIS"] + 1)]
            values = header.get("GCOUNT", 1) * (header.get("PCOUNT", 0) + math.prod(axes))
            size = int(abs(header["BITPIX"]) // 8 * values) if axes else 0
            if size < 0 or (header.get("XTENSION") == "BINTABLE" and len(axes) != 2):
                raise ValueError
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged: a header does not give its size") from None
        if (lacking := position + size - len(contents)) > 0:
            name = header.get("EXTNAME", "its last part")
            raise InputError(f"{path} is truncated: {name} lacks {lacking} bytes")
        yield header, contents[position : position + size]
        position += -(-size // _BLOCK) * _BLOCK


def _header(path: Path, contents: memoryview, position: int) -> tuple[Header, int]:
    header: Header = {}
    while position + _BLOCK <= len(contents):
        block = str(contents[position : position + _BLOCK], "latin-1")
        position += _BLOCK
        for card in range(0, _BLOCK, _CARD):
            if block[card + 8] == "=":
                header[block[card : card + 8].rstrip()] = _value(block[card + 9 : card + _CARD])
            elif block.startswith("END     ", card):
                return header, position
    raise InputError(f"{path} is truncated: it ends inside a header")


def _value(text: str) -> Any:
    if string := _STRING.match(text):
        return string[1].replace("''", "'").rstrip()
    text = text.partition("/")[0].strip()
    if text in ("T", "F"):
        return text == "T"
    try:
        return int(text) if text.lstrip("+-").isdecimal() else _real(text)
    except ValueError:
        return text or None


def _real(value: Any) -> float:
    """FITS allows a Fortran exponent, and some writers quote their numbers."""
    return float(str(value).replace("D", "E"))
