"""What a job left in its folder. Nothing outside that folder is ever listed or opened."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from rtapipe.web.site import Missing
from rtapipe.web.views.records import Record

IMAGES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".svg": "image/svg+xml",
}
MOST_FILES = 200
_MOST_TEXT_BYTES = 32_768


def file_in(folder: Path, name: str) -> Path:
    """A plain file inside the folder, wherever links on the way lead."""
    try:
        path = (folder / name).resolve(strict=True)
        if not folder.is_symlink() and path.is_relative_to(folder.resolve()) and path.is_file():
            return path
    except (OSError, ValueError, RuntimeError):  # a null byte; a loop of links
        pass
    raise Missing(f"the job's folder has no file {name!r}")


def listing(folder: Path) -> list[Record]:
    found = []
    for name in itertools.islice(_names(folder), MOST_FILES):
        try:
            size = file_in(folder, name).stat().st_size
        except (Missing, OSError):
            continue
        found.append({"name": name, "bytes": size, "is_image": Path(name).suffix.lower() in IMAGES})
    return found


def _names(folder: Path) -> Iterator[str]:
    for root, folders, names in itertools.islice(os.walk(folder), MOST_FILES):
        folders.sort()
        paths = (str(Path(root, name).relative_to(folder)) for name in sorted(names))
        yield from (path for path in paths if path.isprintable() and not path.startswith("."))


def text(folder: Path, name: str, *, end: bool = False) -> str | None:
    """The beginning of a file, or its end."""
    try:
        with file_in(folder, name).open("rb") as file:
            left_out = max(os.fstat(file.fileno()).st_size - _MOST_TEXT_BYTES, 0)
            file.seek(left_out if end else 0)
            content = file.read(_MOST_TEXT_BYTES).decode(errors="replace")
    except (Missing, OSError):
        return None
    return (f"…{content}" if end else f"{content}…") if left_out else content
