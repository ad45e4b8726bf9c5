"""Opening data files, plain or gzipped."""

import gzip
import stat
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rtapipe.errors import InputError

MAX_UNPACKED_BYTES = 8 << 30


@contextmanager
def open_binary(path: str | Path) -> Iterator[BinaryIO]:
    """A real, seekable file. A gzipped one is unpacked to disk, so that it costs no memory."""
    try:
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise InputError(f"{path} is a folder, a pipe or a device, not a file")
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    with file:
        magic = file.read(2)
        file.seek(0)
        if not magic:
            raise InputError(f"{path} is empty")
        if magic != b"\x1f\x8b":
            yield file
            return
        with tempfile.TemporaryFile() as unpacked:
            _unpack(path, file, unpacked)
            yield unpacked


def _unpack(path: str | Path, packed: BinaryIO, unpacked: BinaryIO) -> None:
    try:
        with gzip.open(packed) as source:
            while block := source.read(1 << 18):
                unpacked.write(block)
                if unpacked.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB")
    except EOFError:
        raise InputError(f"{path} is truncated: its gzip stream ends early") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file: {error}") from None
    if not unpacked.tell():
        raise InputError(f"{path} is empty")
    unpacked.seek(0)
