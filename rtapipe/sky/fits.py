"""The HEALPix table of a FITS file, read block by block so that it is never in memory whole."""

import re
from collections.abc import Iterator
from io import BufferedIOBase

import numpy as np
from isal import igzip, isal_zlib  # inflates several times as fast as zlib

from rtapipe.errors import InputError

MAX_MAP_BYTES = 2 * 2**30
"""A map's size once decompressed. LVK's largest flat maps (nside 2048) take 1.5 GiB."""

_MAX_HEADER_BYTES = 2**21
_MAX_ROW_BYTES = 2**28
_RECORD = 2880
_READ_BYTES = 2**19
_GZIP, _FITS = b"\x1f\x8b", b"SIMPLE  ="
_CARD = re.compile(r"([A-Z0-9_-]+) *= *(?:'([^']*)'|([^/]*))")
_WIDTHS = dict(L=1, B=1, A=1, I=2, J=4, K=8, E=4, D=8, C=8, M=16, P=8, Q=16)  # noqa: C408
_NUMBERS = {"B": "u1", "I": ">i2", "J": ">i4", "K": ">i8", "E": ">f4", "D": ">f8"}


class Table:
    """The first extension of a FITS file, gzipped or not. Names are in upper case."""

    def __init__(self, file: BufferedIOBase) -> None:
        file.seek(0)
        gzipped = file.read(2) == _GZIP
        file.seek(0)
        self._file = igzip.open(file) if gzipped else file  # type: ignore[no-untyped-call]
        if self._read(len(_FITS), exactly=False) != _FITS:
            raise InputError("the sky map is not a FITS file")
        self._file.seek(0)
        if self._header().get("NAXIS", "0") != "0":
            raise InputError("the FITS file holds an image, not a HEALPix table")
        self.header = self._header()
        if self.header.get("XTENSION") != "BINTABLE":
            raise InputError("the FITS file's first extension is not a HEALPix table")
        self._row_bytes, self._rows = self.integer("NAXIS1"), self.integer("NAXIS2")
        if self._row_bytes * self._rows > MAX_MAP_BYTES or self._row_bytes > _MAX_ROW_BYTES:
            raise InputError(
                f"the sky map unpacks to {self._rows:,} rows of {self._row_bytes:,} bytes; the "
                f"limit is {MAX_MAP_BYTES >> 30} GiB in all, and {_MAX_ROW_BYTES >> 20} MiB a row"
            )
        self.columns = self._columns()

    def integer(self, key: str) -> int:
        if not (text := self.header.get(key, "")).isdecimal():
            raise InputError(f"the sky map's header has no whole number for {key}")
        return int(text)

    def length(self, column: str) -> int:
        """How many values a column holds, rows of many values flattened."""
        return self._rows * self.columns[column][2]

    def blocks(self, *columns: str) -> Iterator[list[np.ndarray]]:
        """Successive flat pieces of these columns, in the machine's byte order."""
        step = max(1, _READ_BYTES // self._row_bytes)
        for done in range(0, self._rows, step):
            rows = min(step, self._rows - done)
            data = self._read(rows * self._row_bytes)
            yield [self._values(data, rows, *self.columns[name]) for name in columns]
        self._read(_RECORD + 1, exactly=False)  # reaching the end makes gzip test its checksum

    def _values(self, data: bytes, rows: int, offset: int, kind: str, repeat: int) -> np.ndarray:
        dtype = np.dtype(kind)
        view = np.ndarray((rows, repeat), dtype, data, offset, (self._row_bytes, dtype.itemsize))
        return view.astype(dtype.newbyteorder("=")).ravel()

    def _read(self, size: int, exactly: bool = True) -> bytes:
        try:
            data = self._file.read(size)
        except (EOFError, isal_zlib.IsalError, igzip.BadGzipFile) as error:  # type: ignore[misc]
            raise InputError(f"the gzipped sky map is truncated or damaged: {error}") from None
        if exactly and len(data) < size:
            raise InputError("the sky map is truncated, or has no table")
        return data

    def _header(self) -> dict[str, str]:
        header: dict[str, str] = {}
        for _ in range(_MAX_HEADER_BYTES // _RECORD):
            record = self._read(_RECORD).decode("latin-1").upper()
            for start in range(0, _RECORD, 80):
                if record.startswith("END     ", start):
                    return header
                if card := _CARD.match(record, start, start + 80):
                    header[card[1]] = (card[2] or card[3] or "").strip()
        raise InputError(f"the sky map's header is over the limit of {_MAX_HEADER_BYTES >> 20} MiB")

    def _columns(self) -> dict[str, tuple[int, str, int]]:
        """Offset in the row, type and values per row of each column of numbers."""
        columns, offset = {}, 0
        for number in range(1, self.integer("TFIELDS") + 1):
            form = re.match(r"(\d*)([LBAIJKEDCMPQ])", self.header.get(f"TFORM{number}", ""))
            if not form:
                raise InputError(f"the sky map's column {number} has no usable TFORM")
            repeat = int(form[1] or 1)
            if repeat and form[2] in _NUMBERS:
                name = self.header.get(f"TTYPE{number}", str(number))
                columns[name] = (offset, _NUMBERS[form[2]], repeat)
            offset += repeat * _WIDTHS[form[2]]
        if offset != self._row_bytes or not columns or not self._rows:
            raise InputError("the sky map's table is empty, or its columns do not fill its rows")
        return columns
