"""Opening data files, plain or gzipped, and writing them whole."""

import stat
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from isal import igzip, isal_zlib  # inflates several times as fast as zlib

from rtapipe.errors import InputError

MAX_UNPACKED_BYTES = 8 << 30


@contextmanager
def open_binary(path: str | Path) -> Iterator[BinaryIO]:
    """A real, seekable file. A gzipped one is unpacked to disk, so that it costs no memory."""
    with open_plain(path) as file, unpacking(path, file) as source:
        if source is file:
            yield _not_empty(path, file)
            return
        with tempfile.TemporaryFile() as unpacked:
            while block := source.read(1 << 18):
                unpacked.write(block)
                if unpacked.tell() > MAX_UNPACKED_BYTES:
                    raise InputError(f"{path} unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB")
            yield _not_empty(path, unpacked)


def open_plain(path: str | Path) -> BinaryIO:
    """A file as it is. A pipe, which could block for ever, is refused."""
    try:
        if not stat.S_ISREG(Path(path).stat().st_mode):
            raise InputError(f"{path} is a folder, a pipe or a device, not a file")
        return Path(path).open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@contextmanager
def unpacking(name: str | Path, file: BinaryIO) -> Iterator[BinaryIO]:
    """A file from its start, unpacked on the way if it is gzipped."""
    file.seek(0)
    gzipped = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    try:
        yield igzip.open(file) if gzipped else file  # type: ignore[no-untyped-call]
    except EOFError:
        raise InputError(f"{name} is truncated: its gzip stream ends early") from None
    except (igzip.BadGzipFile, isal_zlib.IsalError) as error:  # type: ignore[misc]
        raise InputError(f"{name} is a damaged gzip file: {error}") from None


def publish(path: Path, contents: bytes) -> Path:
    """A file that a watcher may pick up must appear whole, even if two write it at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{uuid.uuid4().hex}.part")
    part.write_bytes(contents)
    return part.replace(path)


def _not_empty(path: str | Path, file: BinaryIO) -> BinaryIO:
    if not file.seek(0, 2):
        raise InputError(f"{path} is empty")
    file.seek(0)
    return file
