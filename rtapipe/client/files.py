"""Files that a row will point to, and which must therefore be whole and on disk first."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def durably(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all, and survives a power cut."""
    _make_folder(path.parent)
    part = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with part.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
    _sync(path.parent)


def write(path: Path, content: bytes) -> None:
    with durably(path) as file:
        file.write(content)


def keep(content: bytes, folder: Path, suffix: str = "") -> Path:
    """Write a file that is named after its content, unless it is there."""
    path = folder / f"{hashlib.sha256(content).hexdigest()[:32]}{suffix}"
    if not path.is_file() or path.read_bytes() != content:
        write(path, content)
    return path


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
