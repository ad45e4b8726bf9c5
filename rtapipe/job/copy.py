"""Copying a job to a fresh folder, to run it again without touching what it recorded."""

import json
import re
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

from rtapipe.errors import InputError
from rtapipe.job import files, view


def copy_job(source: Path, target: Path) -> None:
    """Copy the files that describe a job, with its output paths pointed at the new folder."""
    if not (source / files.RUN).is_file():
        raise InputError(f"{source} is not a job folder: it has no {files.RUN}")
    if target.exists() and any(target.iterdir()):
        raise InputError(f"{target} is not empty")
    target = target.absolute()
    if (source / files.COMMAND).exists():
        command = json.loads((source / files.COMMAND).read_bytes())
        names = [files.RUN, files.COMMAND, *command["files"]]
        moves = {command["results"]: str(target / "results"), command["directory"]: str(target)}
    else:
        sections = view.parse((source / files.RUN).read_bytes(), str(source)).sections
        names = [files.RUN, *filter(None, sections["Tool"].get("files", "").split("/"))]
        old = sections["DirectoryList"].get("run", str(source.absolute()))
        moves = {old.rstrip("/"): str(target)}
    target.mkdir(parents=True, exist_ok=True)
    for name in names:
        text = (source / name).read_bytes().decode(errors="surrogateescape")
        (target / name).write_bytes(_moved(name, text, moves).encode(errors="surrogateescape"))
        shutil.copymode(source / name, target / name)


def _moved(name: str, text: str, moves: dict[str, str]) -> str:
    def spelt(path: str) -> str:
        if name == files.COMMAND:
            return json.dumps(path)[1:-1]
        return escape(path, {'"': "&quot;", "'": "&apos;"}) if text.lstrip()[:1] == "<" else path

    table = {spelt(old): spelt(new) for old, new in moves.items()}
    choices = "|".join(map(re.escape, sorted(table, key=len, reverse=True)))
    return re.sub(rf"({choices})(?![\w.-])", lambda match: table[match[1]], text)
