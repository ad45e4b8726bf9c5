"""Running the examples of a page of the manual."""

import re
import shlex
from pathlib import Path

from tests.support import rtapipe

ROOT = Path(__file__).parents[2]


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def follow(page, folder):
    """Run each command of a page, and return what each printed."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    return [rtapipe(*shlex.split(line)[1:], cwd=folder).stdout for line in lines]


def events(pipeline):
    """The detections of each internal alert, earliest event first."""
    found = {}
    for row in pipeline.db.all("SELECT * FROM detection ORDER BY start_us, id"):
        found.setdefault(row.trigger_id, []).append(row)
    return list(found.values())
