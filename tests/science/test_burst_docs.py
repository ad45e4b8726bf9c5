import doctest
import re
import shlex
from pathlib import Path

import pytest

from tests.support import rtapipe_json

DOCS = Path(__file__).parents[2] / "docs"
TOOLS, FORMATS = DOCS / "tools-bursts.md", DOCS / "data-formats.md"


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", page.read_text(), re.DOTALL)[1]


@pytest.mark.parametrize("page", [TOOLS, FORMATS], ids=["tools", "formats"])
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("curve.csv").write_text(block(FORMATS, "csv"))
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted and not failed


@pytest.mark.parametrize(("line", "folder"), [(0, "grb"), (1, "gw")])
def test_commands_detect_and_their_values_are_described(data, line, folder):
    _, *arguments = shlex.split(block(TOOLS, "sh").splitlines()[line])
    values = rtapipe_json(*arguments, cwd=data / folder)
    assert values["detected"]
    for name in values:
        assert f"`{name}`" in TOOLS.read_text()
