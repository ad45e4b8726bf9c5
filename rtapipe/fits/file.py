"""Whole FITS files: mapped into memory, read as a stream, or written."""

import mmap
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

from numpy.typing import NDArray

from rtapipe import intervals
from rtapipe.errors import InputError
from rtapipe.files import open_binary
from rtapipe.fits.headers import BLOCK, MAGIC, Header, data_size, read_header, to_bytes
from rtapipe.fits.table import Table
from rtapipe.intervals import Span

_EXTENSION = b"XTENSION="


class File:
    """A whole FITS file: its primary `header` and its binary `tables`."""

    def __init__(self, path: str | Path, opened: BinaryIO) -> None:
        self.path = Path(path)
        contents = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
        (self.header, _), *extensions = _units(self.path, contents)
        tables = [unit for unit in extensions if unit[0]["XTENSION"] == "BINTABLE"]
        headers = [self.header, *(header for header, _ in tables)]
        self.tables = [
            Table(self.path, header, data[: header["NAXIS1"] * header["NAXIS2"]], headers)
            for header, data in tables
        ]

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


def first_table(name: str, read: Callable[[int], bytes]) -> Table:
    """The first extension of a stream, with no rows yet: `Table.blocks` goes on to read them."""
    if data_size(name, read_header(name, read)):
        raise InputError(f"{name} holds an image, not a table")
    header = read_header(name, read, _EXTENSION)
    if header["XTENSION"] != "BINTABLE":
        raise InputError(f"{name} does not have a binary table as its first extension")
    data_size(name, header)
    return Table(name, header)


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
            data = image.astype(">f4").tobytes()
            file.write(to_bytes({**cards, "EXTNAME": name, **header}))
            file.writelines((data, bytes(-len(data) % BLOCK)))


def _units(path: Path, contents: mmap.mmap) -> Iterator[tuple[Header, memoryview]]:
    start = MAGIC
    while True:
        header = read_header(path, contents.read, start)
        first, size, start = contents.tell(), data_size(path, header), _EXTENSION
        if (lacking := first + size - len(contents)) > 0:
            name = header.get("EXTNAME", "its last part")
            raise InputError(f"{path} is truncated: {name} lacks {lacking} bytes")
        yield header, memoryview(contents)[first : first + size]
        end = first + size + -size % BLOCK
        # The standard allows other records after the last unit.
        if end >= len(contents) or not start.startswith(contents[end : end + len(start)]):
            return
        contents.seek(end)
